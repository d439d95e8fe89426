/** The product's model client against the scripted server, with no instance around it. */
import { afterEach, beforeEach, expect } from '@jest/globals';
import { callModel } from '../../activities/model/client.js';
import type { Prompt } from '../../activities/model/prompt.js';
import type { Profile } from '../../domain/settings/settings.js';
import type { Entry } from '../../domain/models/transcript.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { type Ask, MODEL_KEY, ScriptedModel } from './model.js';

export interface CallSetup extends Partial<Omit<Prompt, 'profile'>> {
  endpoint?: Partial<Endpoint>;
  profile?: Omit<Profile, 'name'>;
  idleTimeoutMs?: number;
}

export const notice = (text: string, more: object = {}): Entry => ({
  role: 'user',
  cards: [{ kind: 'notice', text, ...more }],
});

let started = 0;

/** Each test gets a server and a key of its own, since the client remembers what it learns of a provider. */
export function useModelClient() {
  let key: string;
  const client = {
    server: undefined as unknown as ScriptedModel,

    endpoint: (changes: Partial<Endpoint> = {}): Endpoint => ({
      baseUrl: client.server.url,
      apiKey: key,
      model: 'scripted',
      variables: { baseUrl: 'URL', apiKey: 'KEY', model: 'MODEL' },
      ...changes,
    }),

    call(answer: (ask: Ask) => void, { endpoint, profile, idleTimeoutMs = 60_000, ...prompt }: CallSetup = {}) {
      client.server.intercept = answer;
      return callModel(
        client.endpoint(endpoint),
        {
          conversation: 'c',
          system: 'Be brief.',
          tools: [],
          entries: [notice('Hello')],
          profile: { name: key, ...profile },
          ...prompt,
        },
        { idleTimeoutMs, signal: new AbortController().signal },
      );
    },

    get lastAsk(): Ask {
      return client.server.asks.at(-1)!;
    },
  };
  beforeEach(async () => {
    key = `${MODEL_KEY}-${++started}`;
    client.server = await ScriptedModel.start(key);
  });
  afterEach(() => {
    client.server.close();
    expect(client.server.violations).toEqual([]);
  });
  return client;
}
