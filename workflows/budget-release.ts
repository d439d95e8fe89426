import { condition, continueAsNew, setHandler } from '@temporalio/workflow';
import { historyIsLong, server, wakeSignal } from './shared.js';

/**
 * Keeps a timer for midnight even while nothing waits, so a Ticket or the Router need not signal when it runs into the
 * day's budget. New settings wake this workflow, because they may bring a larger budget or another time zone.
 */
export async function budgetRelease(newDay = false): Promise<void> {
  let woken = false;
  setHandler(wakeSignal, () => {
    woken = true;
  });

  while (!historyIsLong()) {
    woken = false;
    const waitMs = await server.releaseBudgets(newDay);
    const midnight = Date.now() + waitMs;
    const timerFired = !(await condition(() => woken, waitMs, { summary: 'Wait until midnight' }));
    newDay = timerFired || Date.now() >= midnight;
  }
  await continueAsNew<typeof budgetRelease>(newDay);
}
