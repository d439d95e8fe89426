import { condition, continueAsNew, setHandler } from '@temporalio/workflow';
import { historyIsLong, server, wakeSignal } from './shared.js';

/** Keeps a timer for the pending approval that expires first, and ends when no approval is pending. */
export async function approvalExpiry(): Promise<void> {
  let woken = true;
  setHandler(wakeSignal, () => {
    woken = true;
  });

  for (let waitMs: number | null = null; woken || waitMs !== null;) {
    if (historyIsLong()) await continueAsNew<typeof approvalExpiry>();
    woken = false;
    waitMs = await server.expireApprovals();
    if (waitMs !== null) await condition(() => woken, waitMs, { summary: 'Wait until the next approval expires' });
  }
}
