import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import { checkEndpoint, problemAt } from '../../activities/model/client.js';
import type { Ask } from '../support/model.js';
import { notice, useModelClient } from '../support/model-client.js';

const client = useModelClient();
const failsWith = (fault: string, words: string) => ({ fault, message: expect.stringContaining(words) });
const TOO_LARGE = 'Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 45000.';

test.each([
  [401, { message: 'Incorrect API key' }, 'setup'],
  [400, { message: 'API key not valid. Please pass a valid API key.' }, 'setup'],
  [400, { message: 'Incorrect API key provided. You can obtain one from the console' }, 'setup'],
  [404, { message: 'No such model' }, 'setup'],
  [400, { message: 'Model Not Exist' }, 'setup'],
  [400, { message: 'acme/large is not a valid model ID' }, 'setup'],
  [400, { message: 'registry.ollama.ai/library/gemma:latest does not support tools' }, 'setup'],
  [429, { message: 'Quota', type: 'insufficient_quota' }, 'setup'],
  [429, { message: 'Limit', code: 'project_spend_limit_exceeded' }, 'setup'],
  [429, { message: 'Quota exceeded for metric: free_tier_requests, limit: 0' }, 'setup'],
  [400, { message: 'Your credit balance is too low to access the Anthropic API' }, 'setup'],
  [402, { message: 'Insufficient Balance' }, 'setup'],
  [429, { message: 'Rate limit on input token count' }, 'busy'],
  [429, { message: 'Rate limit reached on tokens per min (TPM): Limit 30000, Used 25000, Requested 9000' }, 'busy'],
  [503, { message: 'Overloaded' }, 'busy'],
  [529, { message: 'Overloaded' }, 'busy'],
  [500, { message: 'Failed to parse tool call' }, 'broken'],
  [400, { message: 'request exceeds the available context size' }, 'overflow'],
  [400, { message: 'prompt is too long: 210000 tokens' }, 'overflow'],
  [400, { message: "This model's maximum prompt length is 131072 but the request contains 140000" }, 'overflow'],
  [429, { message: TOO_LARGE, code: 'rate_limit_exceeded' }, 'overflow'],
  [
    413,
    { message: 'on tokens per minute (TPM): Limit 6000, Requested 9100, please reduce your message size' },
    'overflow',
  ],
  [403, { message: 'Your input was flagged' }, 'rejected'],
  [400, { message: 'Unsupported parameter' }, 'rejected'],
  [404, { message: 'No endpoints found that support image input' }, 'rejected'],
  [500, { message: 'failed to process image' }, 'rejected'],
  [200, { message: 'Upstream is down', code: 502 }, 'busy'],
])('%i %j is a "%s" fault, and is quoted', async (status, error, fault) => {
  const words = error.message.replace(/\.$/, '');
  await expect(client.call((ask) => ask.fail(status, error))).rejects.toMatchObject(failsWith(fault, words));
});

const WORDS = 'API key not valid';
describe.each(['chat', 'responses', 'messages'] as const)('by %s', (api) => {
  test.each([
    [[{ error: { code: 400, message: WORDS, status: 'INVALID_ARGUMENT' } }]],
    [{ message: WORDS }],
    [{ error: WORDS }],
    [{ detail: WORDS }],
    [{ detail: [{ msg: WORDS }] }],
    [{ errors: [{ message: WORDS }] }],
    [{ type: 'error', error: { type: 'invalid_request_error', message: WORDS } }],
    [
      {
        error: { message: 'Provider returned error', metadata: { raw: JSON.stringify({ error: { message: WORDS } }) } },
      },
    ],
    [WORDS],
  ])('the words in the body %j are found', async (body) => {
    const failing = client.call((ask) => ask.send(400, body), { profile: { api } });
    await expect(failing).rejects.toMatchObject(failsWith('setup', `${WORDS})`));
  });

  test.each([
    [{ code: 'rate_limit_exceeded', message: 'Slow down' }, 'busy'],
    [{ code: 'rate_limit_exceeded', type: 'tokens', message: TOO_LARGE.slice(0, -1) }, 'overflow'],
    [{ code: 'invalid_prompt', type: 'invalid_request_error', message: 'Your prompt was flagged' }, 'rejected'],
    [{ code: 'bio_policy', message: 'Not this' }, 'rejected'],
    [{ code: 'context_length_exceeded', type: 'invalid_request_error', message: 'Too much' }, 'overflow'],
    [{ code: 'insufficient_quota', message: 'Pay first' }, 'setup'],
    [{ type: 'overloaded_error', message: 'Overloaded' }, 'busy'],
    [{ code: 'server_error', message: 'Oops' }, 'broken'],
  ])('%j inside a stream is "%s"', async (error, fault) => {
    const failed = { type: 'response.failed', response: { error } };
    const forms = [{ type: 'error', error }, ...('code' in error ? [{ ...error, type: 'error' }] : [])];
    for (const event of api === 'responses' ? [...forms, failed] : forms) {
      const failing = client.call((ask) => ask.stream([event]), { profile: { api } });
      await expect(failing).rejects.toMatchObject(failsWith(fault, error.message));
    }
  });

  test.each([
    ['before its headers', () => {}],
    ['after its headers', (ask: Ask) => ask.stream([{ type: 'ping' }], { end: false })],
  ])('silence %s ends at the idle deadline', async (_when, answer) => {
    const failing = client.call(answer, { profile: { api }, idleTimeoutMs: 100 });
    await expect(failing).rejects.toMatchObject(failsWith('stalled', 'models.idleTimeout'));
  });
});

test.each([
  [[{ error: { code: 503, message: 'Busy', status: 'UNAVAILABLE' } }]],
  [{ object: 'error', message: 'Busy', code: 503 }],
  [{ choices: [{ delta: {}, finish_reason: 'error', error: { code: 502, message: 'Busy' } }] }],
])('the chunk %j is a failure', async (chunk) => {
  await expect(client.call((ask) => ask.stream([chunk]))).rejects.toMatchObject(failsWith('busy', 'Busy'));
});

test.each([
  [402, 'In flight', { 'retry-after': '7' }, 7000],
  [429, 'Slow down', { 'retry-after-ms': '250' }, 250],
  [429, 'Quota exceeded. Please retry in 12.5s.', {}, 12_500],
])('%i "%s" with %j is a wait', async (status, message, headers, retryAfterMs) => {
  const failing = client.call((ask) => ask.fail(status, { message }, headers));
  await expect(failing).rejects.toMatchObject({ fault: 'busy', retryAfterMs });
});

test.each([
  [429, TOO_LARGE, 30_000],
  [400, 'prompt is too long: 210000 tokens > 200000 maximum', 200_000],
  [400, "This model's maximum context length is 32,768 tokens.", 32_768],
])('an overflow tells its limit: %i %s', async (status, message, limitTokens) => {
  await expect(client.call((ask) => ask.fail(status, { message }))).rejects.toMatchObject({ limitTokens });
});

describe("OpenRouter's credit", () => {
  const affords = (tokens: number) => (ask: Ask) =>
    (ask.body.max_tokens as number) > tokens
      ? ask.fail(402, {
          message: `You requested up to ${String(ask.body.max_tokens)} tokens, but can only afford ${tokens}.`,
        })
      : ask.reply('Hi');
  const setup = { profile: { provider: 'openrouter' as const } };

  test('gets a cap, and a lower one while credit is short', async () => {
    await client.call(affords(10_000), setup);
    await client.call(affords(100_000), setup);
    expect(client.server.asks.map(({ body }) => body.max_tokens)).toEqual([32_000, 9000, 32_000]);
  });

  test.each([
    [300, 'too little credit'],
    [0, 'no credit left'],
  ])('for %i tokens is "%s"', async (tokens, words) => {
    await expect(client.call(affords(tokens), setup)).rejects.toMatchObject(failsWith('setup', words));
  });
});

describe('advice', () => {
  async function withSite(listener: RequestListener, use: (baseUrl: string) => Promise<void>): Promise<void> {
    const site = createServer(listener).listen(0, '127.0.0.1');
    await once(site, 'listening');
    await use(`http://127.0.0.1:${(site.address() as AddressInfo).port}`).finally(() =>
      site.close().closeAllConnections(),
    );
  }
  const page =
    (status: number): RequestListener =>
    (_request, response) =>
      response
        .writeHead(status, { 'content-type': 'text/html' })
        .end('<!doctype html><title>Chat with AI</title><script>x</script>');
  const callAt = (baseUrl: string, api?: 'messages') =>
    client.call(() => {}, { endpoint: { baseUrl }, profile: { api } });

  test.each([
    [undefined, /set a valid KEY in \.env or the environment, then restart/],
    ['saved', /^(?!.*(KEY|restart)).*run "super-agent init"/],
    ['typed', /^(?!.*(KEY|restart|init)).*refused that key/],
  ] as const)('for a refused key from %s names what would change it, and not the key', async (source, advice) => {
    const endpoint = { apiKey: 'sk-mistyped', source };
    const message = await client.call(() => {}, { endpoint }).catch((error: Error) => error.message);
    expect(message).toMatch(advice);
    expect(message).toContain('Wrong key: Bearer [key]');
    expect(await checkEndpoint(client.endpoint(endpoint))).toBe(message);
  });

  test.each([200, 401, 404, 405])('names a web page that comes with the status %i', (status) =>
    withSite(page(status), async (baseUrl) => {
      const message = expect.stringMatching(/web page \(.*Chat with AI\).*set URL.*:\d+\/v1/);
      await expect(callAt(baseUrl)).rejects.toMatchObject({ fault: 'setup', message });
      await expect(callAt(baseUrl, 'messages')).rejects.toMatchObject(failsWith('setup', 'web page'));
      if (status === 200) expect(await problemAt(client.endpoint({ baseUrl }), 60_000)).toEqual(message);
    }),
  );

  test("takes a gateway's error page as an outage", () =>
    withSite(page(502), (baseUrl) =>
      expect(callAt(baseUrl)).rejects.toMatchObject(failsWith('busy', '502 Chat with AI')),
    ));

  test('names a missing /v1, and the address that is meant', async () => {
    const baseUrl = client.server.url.replace('/v1', '');
    const advice = `lack /v1: set URL to ${client.server.url} `;
    await expect(callAt(baseUrl)).rejects.toMatchObject(failsWith('setup', advice));
    expect(await problemAt(client.endpoint({ baseUrl }), 60_000)).toContain(advice);
    expect(await problemAt(client.endpoint(), 60_000)).toBeUndefined();
  });

  test("a redirect does not take Anthropic's key to another host", () =>
    withSite(
      (request, response) => response.writeHead(307, { location: new URL(request.url!, client.server.url).href }).end(),
      async (baseUrl) => {
        await expect(callAt(baseUrl, 'messages')).rejects.toMatchObject(failsWith('setup', 'redirects elsewhere'));
        expect(client.server.keysSeen).toEqual([]);
      },
    ));

  test('says why an address cannot be reached', async () => {
    let closed = '';
    await withSite(page(200), (baseUrl) => Promise.resolve(void (closed = baseUrl)));
    await expect(callAt(closed)).rejects.toMatchObject(failsWith('busy', 'ECONNREFUSED'));
  });
});

test.each([
  [400, 'Invalid content: "my salary is 91400"', '400 Invalid content: "…"'],
  [503, "Upstream failed. Messages: [{'text': 'MY SALA", "503 Upstream failed. Messages: [{'…': '…"],
  [500, 'Bad token 离婚, or \\u79bb\\u5a5a', '500 Bad token …, or …'],
])('what a %i quotes of the conversation is told only to those who asked', async (status, message, rest) => {
  const entries = [notice('my salary is 91400, 离婚 500')];
  const failing = client.call((ask) => ask.fail(status, { message }), { entries, system: 'Be brief, or be quiet.' });
  await expect(failing).rejects.toMatchObject({
    message: expect.stringContaining(`(${rest})`),
    inFull: expect.stringContaining(message),
  });
});
