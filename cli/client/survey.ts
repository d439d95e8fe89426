/** What a running instance says of itself, for `status` and `doctor`. */
import { problem } from '../../domain/api/operation.js';
import { SYSTEM } from '../../domain/api/system.js';
import { apiUrl } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import { type Client, Forbidden, notAnswering, Unreachable } from './api.js';

/** Why a message would not be handled now, or undefined if it would. */
export async function whyNotReady(env: Environment, timeoutMs: number): Promise<string | undefined> {
  const url = apiUrl(env);
  const answer = await fetch(`${url}/readyz`, { signal: AbortSignal.timeout(timeoutMs) })
    .then((response) => response.json())
    .catch((cause: unknown) => {
      throw new Unreachable(notAnswering(url, cause));
    });
  const { data } = SYSTEM.getReadiness.answer.or(problem).safeParse(answer);
  if (!data) throw new Unreachable(notAnswering(url));
  return 'detail' in data ? data.detail : undefined;
}

/** Returns the answer of a request that only owners may make, or null if the caller is no owner. */
export function ifOwner<T>(asked: Promise<T>): Promise<T | null> {
  return asked.catch((error: unknown) => {
    if (error instanceof Forbidden) return null;
    throw error;
  });
}

export async function survey(client: Client) {
  const [machines, channels, open] = await Promise.all([
    client.machines(),
    client.sources(),
    ifOwner(client.incidents({ state: 'open' })),
  ]);
  return { machines: machines.items, channels: channels.items, incidents: open?.items ?? null };
}
