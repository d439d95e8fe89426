import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 90_000;
const LONGEST_PAUSE_MS = 400;

/**
 * Asking often takes the processor from what is awaited. An asynchronous condition asks another process, which costs
 * milliseconds each time, so it is asked less often than one that looks at this process's memory.
 */
const pauseMs = (waitedMs: number, isAsync: boolean) =>
  Math.min(isAsync ? 120 + waitedMs / 2 : 20 + waitedMs / 8, LONGEST_PAUSE_MS);

type Nothing = undefined | null | false | 0 | '';

/** Polls until the condition yields something, and returns it. */
export async function until<T>(
  what: string,
  condition: () => T | Nothing | Promise<T | Nothing>,
  patienceMs = PATIENCE_MS,
): Promise<T> {
  const began = Date.now();
  for (;;) {
    // The last look comes after the deadline, so a process that was held up does not give up on what has happened meanwhile.
    const waitedMs = Date.now() - began;
    const asked = condition();
    const value = await asked;
    if (value) return value;
    if (waitedMs >= patienceMs) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(pauseMs(waitedMs, value !== asked));
  }
}
