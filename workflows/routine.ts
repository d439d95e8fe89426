import { condition, setHandler } from '@temporalio/workflow';
import { server, wakeSignal } from './shared.js';

/** Waits until a one-off routine is due. For a repeating routine, this workflow only writes or deletes the Schedule. */
export async function routine(id: string): Promise<void> {
  let woken = true;
  setHandler(wakeSignal, () => {
    woken = true;
  });
  for (let waitMs: number | null = null; woken || waitMs !== null;) {
    woken = false;
    waitMs = await server.tendRoutine(id);
    if (waitMs !== null) await condition(() => woken, waitMs, { summary: 'Wait until the routine is due' });
  }
}

/** Fires a repeating routine once. The routine's Schedule starts this workflow. */
export async function occurrence(id: string): Promise<void> {
  await server.fireRoutine(id, Date.now());
}
