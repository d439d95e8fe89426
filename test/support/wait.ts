import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 90_000;
/** Asking often for long would take the processor from what is awaited. */
const pollMs = (waitedMs: number) => Math.min(25 + waitedMs / 5, 250);

type Nothing = undefined | null | false | 0 | '';

/** Polls until the condition yields something, and returns it. */
export async function until<T>(
  what: string,
  condition: () => T | Nothing | Promise<T | Nothing>,
  patienceMs = PATIENCE_MS,
): Promise<T> {
  for (const began = Date.now(); Date.now() - began < patienceMs; await sleep(pollMs(Date.now() - began))) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
