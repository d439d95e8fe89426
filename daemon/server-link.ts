import { z } from 'zod';
import { type CallResult, type ClaimedCall, claimResponse, type Workspace } from '../domain/calls.js';
import { Refusal } from '../domain/errors.js';
import { oneLine } from '../domain/text.js';

const TIMEOUT_MS = 30_000;

/** The daemon's routes on the API. Commands, file contents and output go this way, and so stay out of histories. */
export interface ServerLink {
  announce(workspaces: Workspace[]): Promise<void>;
  /** Null if the call is settled: it has been answered, or was cancelled before it began. */
  claim(id: string, disk: string): Promise<ClaimedCall | null>;
  answer(id: string, result: CallResult): Promise<void>;
  keepImage: (bytes: Buffer) => Promise<string>;
}

export function createServerLink(url: string, token: string): ServerLink {
  async function send(method: string, path: string, body: unknown): Promise<string> {
    const response = await fetch(`${url}/daemon/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${token}` },
      body: Buffer.isBuffer(body) ? new Uint8Array(body) : JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = await response.text();
    if (response.ok) return text;
    if (response.status === 401) {
      throw new Refusal(
        `The API at ${url} refused this daemon; give both the same SUPER_AGENT_MACHINE_TOKEN, or the same home.`,
      );
    }
    throw new Error(`The API answered ${response.status}: ${oneLine(text, 300)}`);
  }

  return {
    announce: async (workspaces) => void (await send('PUT', '/presence', { workspaces })),
    claim: async (id, disk) =>
      claimResponse.parse(JSON.parse(await send('POST', `/calls/${encodeURIComponent(id)}/claim`, { disk }))).call,
    answer: async (id, result) => void (await send('PUT', `/calls/${encodeURIComponent(id)}/result`, result)),
    keepImage: async (bytes) => z.object({ id: z.string() }).parse(JSON.parse(await send('POST', '/images', bytes))).id,
  };
}
