/** Set-ups that are made for Chat Completions work, whatever a model's name or an address suggests. */
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { factsOf } from '../../activities/model/facts.js';
import { ANTHROPIC_URL } from '../../domain/models/providers.js';
import { PLAIN } from '../support/dialects.js';
import type { Ask } from '../support/model.js';
import { type CallSetup, useModelClient } from '../support/model-client.js';

const client = useModelClient();
const hi = (ask: Ask) => ask.reply('Hi');
const routeOf = (ask: Ask) => ask.http.req.url!.split('/').at(-1);
const routes = () => client.server.asks.map(routeOf);
const onlyChat = (status: number, message: string) => (ask: Ask) =>
  routeOf(ask) === 'completions' ? hi(ask) : ask.fail(status, { message });

/** Every request goes to the scripted server, whichever host it names. */
function answerForEveryHost(): void {
  const { fetch } = globalThis;
  jest.spyOn(globalThis, 'fetch').mockImplementation((url, init) => {
    const { pathname, search } = new URL(url);
    return fetch(new URL(pathname + search, client.server.url), init);
  });
}

afterEach(() => void jest.restoreAllMocks());

describe('a model that needs Responses, behind a gateway', () => {
  const setup = { endpoint: { model: 'gpt-5.5' } };

  test.each([
    [400, "'messages' is a required property"],
    [400, "Unknown parameter: 'frequency_penalty'."],
    [401, 'Missing scopes: api.responses.write'],
    [403, 'This key is not allowed to call this route'],
    [422, 'Field required'],
  ])('stays with Chat Completions after %i %s', async (status, message) => {
    for (let times = 0; times < 2; times++) await client.call(onlyChat(status, message), setup);
    expect(routes()).toEqual(['responses', 'completions', 'completions']);
  });

  test("gets its answer despite the gateway's failure, and Responses again at the next call", async () => {
    await client.call(onlyChat(502, 'Bad Gateway'), setup);
    await client.call(hi, setup);
    expect(routes()).toEqual(['responses', 'completions', 'responses']);
  });

  test('keeps Responses once that has worked', async () => {
    await client.call(hi, setup);
    await expect(client.call(onlyChat(400, 'Flagged'), setup)).rejects.toThrow('Flagged');
    expect(routes()).toEqual(['responses', 'responses']);
  });

  test('is told the first refusal if there is no Chat Completions', async () => {
    const refuse = (ask: Ask) =>
      routeOf(ask) === 'responses' ? ask.fail(400, { message: 'Flagged' }) : ask.fail(404, { message: 'Not Found' });
    await expect(client.call(refuse, setup)).rejects.toMatchObject({ fault: 'rejected' });
  });
});

describe("Anthropic's compatible endpoint", () => {
  const endpoint = { baseUrl: `${ANTHROPIC_URL}/v1`, model: 'claude-haiku-4-5' };

  test.each<[CallSetup['profile'], string]>([
    [{ extra: { tool_choice: 'auto' } }, 'tool_choice: Input should be a valid dictionary'],
    [{ reasoning: 'medium' }, 'adaptive thinking is not supported on this model'],
  ])('serves a profile with %j, which the Messages API refuses', async (profile, message) => {
    answerForEveryHost();
    // The refusal is scripted here, so the server's own check of the fields must not come first.
    client.server.anthropic.findViolation = () => undefined;
    for (let times = 0; times < 2; times++) await client.call(onlyChat(400, message), { endpoint, profile });
    expect(routes()).toEqual(['messages', 'completions', 'completions']);
  });

  test.each<CallSetup['profile']>([{}, { api: 'messages', reasoning: 'medium' }])(
    'is not tried for %j',
    async (profile) => {
      answerForEveryHost();
      await expect(client.call(onlyChat(400, 'Refused'), { endpoint, profile })).rejects.toThrow('Refused');
      expect(routes()).toEqual(['messages']);
    },
  );
});

test('the headers that the environment holds for one gateway go to no other address', async () => {
  const headersWith = async (ANTHROPIC_BASE_URL: string) => {
    const ANTHROPIC_CUSTOM_HEADERS = 'X-Gateway-Key: foreign\nAuthorization: Bearer foreign';
    jest.replaceProperty(process, 'env', { ...process.env, ANTHROPIC_CUSTOM_HEADERS, ANTHROPIC_BASE_URL });
    await client.call(hi, { profile: { api: 'messages' } });
    return client.lastAsk.http.req.headers;
  };
  expect(JSON.stringify(await headersWith('https://gateway.example'))).not.toContain('foreign');
  expect(await headersWith(client.server.url)).toMatchObject({ 'x-gateway-key': 'foreign' });
});

test('a server that only stands where Ollama would is not asked to load a model', async () => {
  const asked: string[] = [];
  client.server.dialect = { ...PLAIN, native: (path) => ({ asked: asked.push(path) }) };
  await client.call(hi, { profile: { provider: 'ollama' } });
  expect(asked).toEqual(['/api/ps']);
});

test('an output limit among the extra fields holds under either of its names', async () => {
  const profile = { name: 'scripted', provider: 'openrouter', extra: { max_completion_tokens: 5000 } } as const;
  expect((await factsOf(client.endpoint(), profile)).maxOutput).toBe(5000);
});
