import { condition, setHandler } from '@temporalio/workflow';
import { server, wakeSignal } from './shared.js';

/** Waits for a one-off's time. For a repeating routine it only writes or deletes the Schedule. */
export async function routine(id: string): Promise<void> {
  let woken = true;
  setHandler(wakeSignal, () => {
    woken = true;
  });
  for (let waitMs: number | null = null; woken || waitMs !== null;) {
    woken = false;
    waitMs = await server.tendRoutine(id);
    if (waitMs !== null) await condition(() => woken, waitMs);
  }
}

/** What a routine's Schedule starts. */
export async function occurrence(id: string): Promise<void> {
  await server.fireRoutine(id, Date.now());
}
