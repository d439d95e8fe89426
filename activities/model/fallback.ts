import type { Endpoint } from '../../runtime/endpoints.js';
import { log } from '../../runtime/log.js';
import { isFinal, ModelError, retryDelayMs } from './errors.js';

const COOLDOWN_MS = 60_000;

/** The models that this process has found to be down. This only saves each step from retrying them itself. */
const outages = new WeakMap<Endpoint, { error: ModelError; until: number }>();

/** Calls the fallback once the retries on a model are spent, and tries that model again once a minute. */
export async function withFallback<T>(
  first: Endpoint,
  attempt: number,
  call: (to: Endpoint) => Promise<T>,
): Promise<T> {
  if (!first.fallback) return call(first);

  let outage = outages.get(first);
  if (!outage || outage.until <= Date.now()) {
    try {
      const result = await call(first);
      outages.delete(first);
      return result;
    } catch (error) {
      if (!(error instanceof ModelError) || isFinal(error)) throw error;
      if (!outage && retryDelayMs(error, attempt) !== undefined) throw error;
      log.warn({ model: first.model, fallback: first.fallback.model }, `Using the fallback. ${error.message}`);
      outage = { error, until: Date.now() + Math.max(COOLDOWN_MS, error.retryAfterMs ?? 0) };
      outages.set(first, outage);
    }
  }

  try {
    return await call(first.fallback);
  } catch (error) {
    if (error instanceof ModelError) {
      error.inPlaceOf = outage.error;
      // With both down, whichever is back first should be used.
      outage.until = 0;
    }
    throw error;
  }
}
