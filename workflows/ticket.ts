import {
  CancellationScope,
  condition,
  continueAsNew,
  isCancellation,
  log,
  proxyActivities,
  setHandler,
} from '@temporalio/workflow';
import { machineQueue, type DaemonActivities, type StepResult } from '../domain/workflows.js';
import { launch } from './launch.js';
import {
  AWAITS_MODEL,
  historyIsLong,
  isNews,
  LONGEST_JOB,
  pauseMs,
  RETRIED_WHILE_AWAY,
  server,
  wakeSignal,
} from './shared.js';

/**
 * Carries one Ticket or subagent. It never waits for a command: machine calls run beside the loop, and their end wakes
 * it just as a message does. A new run learns of the open calls from its first step and attaches to them again.
 */
export async function ticket(id: string, pauses = 0): Promise<void> {
  const attached = new Set<string>();
  const launched = new Set<string>();
  let woken = false;
  let news = false;
  let stepInFlight: CancellationScope | undefined;

  setHandler(wakeSignal, (wake) => {
    woken = true;
    news ||= isNews(wake);
    // Subagents pause while their Ticket has no slot, so they are woken when it gets one.
    if (wake.reasons.includes('slots')) launched.clear();
    if (wake.reasons.includes('stop')) stepInFlight?.cancel();
  });

  /** Undefined if a stop cut the step short. */
  async function step(): Promise<StepResult | undefined> {
    stepInFlight = new CancellationScope();
    try {
      return await stepInFlight.run(() => server.step(id));
    } catch (error) {
      if (isCancellation(error) && !CancellationScope.current().consideredCancelled) return undefined;
      throw error;
    }
  }

  async function attach(machine: string, calls: string[]): Promise<void> {
    const daemon = proxyActivities<DaemonActivities>({
      ...RETRIED_WHILE_AWAY,
      taskQueue: machineQueue(machine),
      startToCloseTimeout: LONGEST_JOB,
    });
    const release = (ids: string[]) => {
      ids.forEach((call) => attached.delete(call));
      woken = true;
    };
    calls.forEach((call) => attached.add(call));
    const running = await daemon.runCalls(id, calls);
    // A call that awaits approval is open again later.
    release(calls.filter((call) => !running.includes(call)));
    const jobs = calls.filter((call) => running.includes(call));
    await Promise.all(jobs.map((job) => daemon.awaitJob(id, job).then(() => release([job]))));
  }

  while (!historyIsLong()) {
    woken = news = false;
    const result = await step();
    if (!result) continue;
    if (result.next === 'pause') {
      await condition(() => news, pauseMs(result, pauses++), AWAITS_MODEL);
      continue;
    }
    pauses = 0;

    for (const [machine, open] of Object.entries(result.open)) {
      const fresh = open.filter((call) => !attached.has(call));
      if (fresh.length === 0) continue;
      attach(machine, fresh).catch((error: unknown) => {
        log.warn('Lost track of machine calls; the next step attaches again', { calls: fresh, error });
        fresh.forEach((call) => attached.delete(call));
      });
    }

    for (const subagent of result.subagents) {
      if (!launched.has(subagent) && (await launch(subagent))) launched.add(subagent);
    }

    if (result.next === 'end' && !woken) return;
    if (result.next === 'wait') {
      await (result.waitMs === undefined
        ? condition(() => woken)
        : condition(() => woken, result.waitMs, { summary: 'Check in on the Jobs' }));
    }
  }
  await continueAsNew<typeof ticket>(id, pauses);
}
