import { CancellationScope, isCancellation, log, proxyActivities } from '@temporalio/workflow';
import { type DaemonActivities, machineQueue } from '../domain/workflows.js';
import { LONGEST_JOB, RETRIED_WHILE_AWAY } from './shared.js';

/** Hundreds of Jobs may run for hours, and a heartbeat costs as much as a tenth of a step. */
const JOB_HEARTBEAT_TIMEOUT = '30s';

/** A Ticket's activities on machines. Ending one never ends a command, and another attaches to it again. */
export class Attachments {
  private readonly scopes = new Map<string, CancellationScope>();

  constructor(
    private readonly ticket: string,
    private readonly onReleased: () => void,
  ) {}

  /** Starts an activity for those of the machine's open calls that have none. */
  attach(machine: string, open: string[]): void {
    const calls = open.filter((call) => !this.scopes.has(call));
    if (calls.length === 0) return;
    const scope = new CancellationScope();
    for (const call of calls) this.scopes.set(call, scope);
    scope
      .run(() => this.follow(machine, calls, scope))
      .catch((error: unknown) => {
        if (!isCancellation(error))
          log.warn('Lost track of machine calls; the next step attaches again', { calls, error });
        this.forget(calls, scope);
      });
  }

  dropAll(): void {
    for (const scope of this.scopes.values()) scope.cancel();
    this.scopes.clear();
  }

  private async follow(machine: string, calls: string[], scope: CancellationScope): Promise<void> {
    const options = {
      ...RETRIED_WHILE_AWAY,
      taskQueue: machineQueue(machine),
      startToCloseTimeout: LONGEST_JOB,
      cancellationType: 'TRY_CANCEL',
    } as const;
    const { runCalls } = proxyActivities<DaemonActivities>(options);
    const { awaitJob } = proxyActivities<DaemonActivities>({ ...options, heartbeatTimeout: JOB_HEARTBEAT_TIMEOUT });
    const release = (ids: string[]) => {
      this.forget(ids, scope);
      this.onReleased();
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
