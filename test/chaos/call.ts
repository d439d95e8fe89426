import { SPACE_HEADER } from '../../domain/api/spaces.js';
import { TOKEN } from '../support/agent.js';
import type { Space } from './organisation.js';
import type { Random } from './random.js';
import type { Stage } from './stage.js';

const ANSWER_PATIENCE_MS = 10_000;

/** Calls one of the APIs. There is no result if it is down, or says that something behind it is. */
export function callerOf(ports: number[], stage: Stage, random: Random) {
  return async <T>(path: string, init: RequestInit = {}): Promise<T | undefined> => {
    const answer = await fetch(`http://127.0.0.1:${random.pick(ports)}${path}`, {
      headers: { authorization: `Bearer ${TOKEN}` },
      signal: AbortSignal.timeout(ANSWER_PATIENCE_MS),
      ...init,
    })
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch(() => undefined);
    if (!answer || answer.status === 503) return undefined;
    if (answer.status < 300) return JSON.parse(answer.text) as T;
    stage.surprises.add(`${path} answered ${answer.status}: ${answer.text}`);
    return undefined;
  };
}

/** The same, with a person's token and in one of their spaces. */
export function callerAs(call: Call, token: string, space: Space): Call {
  const headers = { authorization: `Bearer ${token}`, [SPACE_HEADER]: space };
  return (path, init) => call(path, { headers, ...init });
}

export type Call = ReturnType<typeof callerOf>;
