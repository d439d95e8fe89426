import { CancellationScope, condition, continueAsNew, isCancellation, setHandler } from '@temporalio/workflow';
import type { StepResult } from '../domain/workflows.js';
import { Attachments } from './attachments.js';
import { launch } from './launch.js';
import { AWAITS_MODEL, historyIsLong, isNews, pauseMs, server, wakeSignal } from './shared.js';

/**
 * Carries one Ticket or subagent. It never waits for a command: machine calls run beside the loop, and their end wakes
 * it just as a message does. A new run learns of the open calls from its first step and attaches to them again.
 */
export async function ticket(id: string, pauses = 0): Promise<void> {
  const attachments = new Attachments(id, () => (woken = true));
  const launched = new Set<string>();
  let woken = false;
  let news = false;
  let stepInFlight: CancellationScope | undefined;

  setHandler(wakeSignal, (wake) => {
    woken = true;
    news ||= isNews(wake);
    // Subagents pause while their Ticket has no slot, so they are woken when it gets one.
    if (wake.reasons.includes('slots')) launched.clear();
    if (wake.reasons.includes('reattach')) attachments.dropAll();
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

  while (!historyIsLong()) {
    woken = news = false;
    const result = await step();
    if (!result) continue;
    if (result.next === 'pause') {
      await condition(() => news, pauseMs(result, pauses++), AWAITS_MODEL);
      continue;
    }
    pauses = 0;

    for (const [machine, open] of Object.entries(result.open)) attachments.attach(machine, open);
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
