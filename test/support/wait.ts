import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 60_000;
const POLL_MS = 25;

type Nothing = undefined | null | false | 0 | '';

/** Polls until the condition yields something, and returns it. */
export async function until<T>(what: string, condition: () => T | Nothing | Promise<T | Nothing>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
