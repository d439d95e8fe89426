import { condition, continueAsNew, setHandler } from '@temporalio/workflow';
import { TEAM } from '../domain/messages/contexts.js';
import { AWAITS_MODEL, historyIsLong, pauseMs, server, wakeSignal } from './shared.js';

/**
 * Judges the messages that the agent overhears. This workflow is apart from the Router's so that neither a busy
 * channel's signals nor a slow verdict ever delays a request. A person's ends when no candidate waits.
 */
export async function candidates(start: string | number = TEAM, pausesSoFar = 0): Promise<void> {
  // A run of format 8 has handed over its pauses alone.
  const context = typeof start === 'string' ? start : TEAM;
  let pauses = typeof start === 'string' ? pausesSoFar : start;
  let woken = false;
  let waitIsOver = false;
  setHandler(wakeSignal, ({ reasons }) => {
    woken = true;
    waitIsOver ||= reasons.includes('restart') || reasons.includes('midnight');
  });

  while (!historyIsLong()) {
    woken = waitIsOver = false;
    const result = await server.judge(context);
    if (result.next !== 'pause') pauses = 0;
    if (result.next === 'round') continue;
    const waitMs = result.next === 'pause' ? pauseMs(result, pauses++) : result.waitMs;
    if (waitMs === undefined && context !== TEAM && !woken) return;
    const timer = result.next === 'pause' ? AWAITS_MODEL : { summary: 'Wait for a Thread to fall quiet' };
    // A new candidate is never due before those that already wait, so it does not cut a wait short.
    await (waitMs === undefined
      ? condition(() => woken)
      : condition(() => waitIsOver || historyIsLong(), waitMs, timer));
  }
  await continueAsNew<typeof candidates>(context, pauses);
}
