import pRetry from 'p-retry';
import { messageOf, Refusal } from '../domain/errors.js';
import { log } from './log.js';

const TIMEOUT_MS = 60_000;

/** Parts start in any order, so each waits a while for what it needs. A Refusal is final and ends the wait. */
export async function waitFor<T>(
  what: string,
  remedy: string,
  connect: () => Promise<T>,
  timeoutMs = TIMEOUT_MS,
): Promise<T> {
  try {
    return await pRetry(connect, {
      forever: true,
      minTimeout: 100,
      maxTimeout: 1000,
      factor: 1.15,
      maxRetryTime: timeoutMs,
      shouldRetry: (error) => !(error instanceof Refusal),
      onFailedAttempt: (error) => {
        if (error.attemptNumber % 20 === 0) log.warn({ problem: error.message }, `Waiting for ${what}`);
      },
    });
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(`Cannot reach ${what} (${messageOf(error)}); ${remedy}.`);
  }
}
