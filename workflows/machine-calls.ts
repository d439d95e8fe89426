import { CancellationScope, isCancellation, log, proxyActivities } from '@temporalio/workflow';
import { callsSummary } from '../domain/summaries.js';
import { type DaemonActivities, type DescribedStep, machineQueue } from '../domain/workflows.js';
import { LONGEST_JOB, ownSpace, RETRIED_WHILE_AWAY } from './shared.js';

/** Hundreds of Jobs may run for hours, and a heartbeat costs as much as a tenth of a step. */
const JOB_HEARTBEAT_TIMEOUT = '30s';

/** A Ticket's activities on machines. Ending an activity never ends its command, and a later one attaches to it again. */
export class MachineCalls {
  private readonly scopes = new Map<string, CancellationScope>();

  constructor(
    private readonly ticket: string,
    private readonly onAnswered: () => void,
  ) {}

  /** Starts an activity for the machine's open calls that have no activity yet. */
  attach(machine: string, open: string[], kinds: DescribedStep['kinds']): void {
    const calls = open.filter((call) => !this.scopes.has(call));
    if (calls.length === 0) return;
    const scope = new CancellationScope();
    for (const call of calls) this.scopes.set(call, scope);
    scope
      .run(() => this.follow(machine, calls, callsSummary(calls, kinds), scope))
      .catch((error: unknown) => {
        if (!isCancellation(error))
          log.warn('Lost track of machine calls; the next step attaches again', { calls, error });
        this.forget(calls, scope);
      });
  }

  cancelAll(): void {
    for (const scope of this.scopes.values()) scope.cancel();
    this.scopes.clear();
  }

  /** The calls that an activity is following. */
  get open(): string[] {
    return [...this.scopes.keys()];
  }

  private async follow(machine: string, calls: string[], summary: string, scope: CancellationScope): Promise<void> {
    const options = {
      ...RETRIED_WHILE_AWAY,
      taskQueue: machineQueue(machine, ownSpace()),
      startToCloseTimeout: LONGEST_JOB,
      cancellationType: 'TRY_CANCEL',
    } as const;
    const { runCalls } = proxyActivities<DaemonActivities>({ ...options, summary });
    const { awaitJob } = proxyActivities<DaemonActivities>({ ...options, heartbeatTimeout: JOB_HEARTBEAT_TIMEOUT });
    const release = (ids: string[]) => {
      this.forget(ids, scope);
      this.onAnswered();
    };

    const running = await runCalls(this.ticket, calls);
    // A call that awaits approval is open again later.
    release(calls.filter((call) => !running.includes(call)));
    const jobs = calls.filter((call) => running.includes(call));
    await Promise.all(jobs.map((job) => awaitJob(this.ticket, job).then(() => release([job]))));
  }

  private forget(calls: string[], scope: CancellationScope): void {
    for (const call of calls) if (this.scopes.get(call) === scope) this.scopes.delete(call);
  }
}
