import { condition, continueAsNew, setHandler } from '@temporalio/workflow';
import { historyIsLong, pauseMs, server, wakeSignal } from './shared.js';

/**
 * The Router's second lane, for what it overhears. It is a workflow of its own so that neither a busy channel's signals
 * nor a slow verdict ever stands before a request.
 */
export async function candidates(pauses = 0): Promise<void> {
  let woken = false;
  let restarted = false;
  setHandler(wakeSignal, ({ reasons }) => {
    woken = true;
    restarted ||= reasons.includes('restart');
  });

  while (!historyIsLong()) {
    woken = restarted = false;
    const result = await server.judge();
    if (result.next !== 'pause') pauses = 0;
    if (result.next === 'round') continue;
    const waitMs = result.next === 'pause' ? pauseMs(result, pauses++) : result.waitMs;
    // A new candidate is never due before those that already wait, so it does not cut a wait short.
    await (waitMs === undefined ? condition(() => woken) : condition(() => restarted || historyIsLong(), waitMs));
  }
  await continueAsNew<typeof candidates>(pauses);
}
