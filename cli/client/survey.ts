/** What a running instance says of itself, for `status` and `doctor`. */
import { z } from 'zod';
import { apiUrl, type Environment } from '../../runtime/environment.js';
import { type Client, Forbidden, Unreachable } from './api.js';

const incidents = z.object({
  items: z.array(
    z.object({ id: z.string(), state: z.string(), text: z.string(), acknowledgedBy: z.string().nullable() }),
  ),
});

/** Why a message would not be handled now, or undefined if it would. */
export async function whyNotReady(env: Environment, timeoutMs: number): Promise<string | undefined> {
  const url = apiUrl(env);
  const answer = await fetch(`${url}/readyz`, { signal: AbortSignal.timeout(timeoutMs) })
    .then((response) => response.json())
    .catch(() => undefined);
  const { data } = z
    .union([z.object({ status: z.literal('ready') }), z.object({ detail: z.string() })])
    .safeParse(answer);
  if (!data)
    throw new Unreachable(
      `Super-agent is not answering at ${url}; start it, or check SUPER_AGENT_PORT and SUPER_AGENT_URL.`,
    );
  return 'detail' in data ? data.detail : undefined;
}

/** Null for a member, who is not told. */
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
    ifOwner(client.request(incidents, 'GET', '/incidents?state=open')),
  ]);
  return { machines: machines.items, channels: channels.items, incidents: open?.items ?? null };
}
