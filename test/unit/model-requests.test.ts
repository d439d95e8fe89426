import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { lookUp } from '../../activities/model/catalogue.js';
import { factsOf } from '../../activities/model/facts.js';
import { toOpenApi } from '../../activities/model/schemas.js';
import { checkModel } from '../../cli/setup/model.js';
import { dialectOf, PROVIDERS } from '../../domain/models/providers.js';
import { findGoogleViolation, GEMINI, ollama, OPENAI, OPENROUTER, PLAIN } from '../support/dialects.js';
import { type Ask, tool } from '../support/model.js';
import { type CallSetup, notice, useModelClient } from '../support/model-client.js';
import { answerCheck } from '../support/setup.js';
import { chatChunks } from '../support/wire.js';

const client = useModelClient();
const hi = (ask: Ask) => ask.reply('Hi');
const tools = [{ name: 'bash', description: 'Runs.', parameters: { type: 'object', properties: {} } }];

test.each([
  ['https://api.openai.com/v1', 'gpt-5.5', { api: 'responses' }],
  ['https://eu.api.openai.com/v1', 'gpt-4.1', { api: 'chat', sends: { prompt_cache_key: true, strict: true } }],
  ['https://a.openai.azure.com/openai/v1', 'gpt-35-turbo', { api: 'chat' }],
  ['https://a.cognitiveservices.azure.com/openai/v1', 'gpt-5.4-mini', { api: 'responses' }],
  ['https://a.services.ai.azure.com/openai/v1/', 'mine', { outputField: 'max_completion_tokens' }],
  ['https://a.services.ai.azure.com/anthropic', 'mine', { api: 'messages' }],
  ['https://gateway.example/v1', 'gpt-6.1-sol', { api: 'responses' }],
  ['https://gateway.example/v1', 'gpt-5.10', { api: 'responses' }],
  ['https://gateway.example/v1', 'o3', { api: 'chat', outputField: 'max_completion_tokens' }],
  ['https://gateway.example/v1', 'gpt-oss-120b', { api: 'chat', outputField: 'max_tokens' }],
  ['https://gateway.example/v1', 'claude-opus-5-5', { api: 'chat', bindsReasoning: true }],
  ['https://api.anthropic.com/v1', 'claude-opus-5-5', { api: 'messages' }],
  ['https://api.deepseek.com/anthropic', 'deepseek-flash', { api: 'messages' }],
  ['https://openrouter.ai/api/v1', 'anthropic/claude-opus-5.5', { api: 'chat', sends: { cache_control: true } }],
  ['https://openrouter.ai/api/v1', 'google/gemini-3.8-flash', { openApiSchemas: true, maxOutput: 32_000 }],
  ['https://generativelanguage.googleapis.com/v1beta/openai', 'gemma-4', { signsCalls: true }],
])('%s with %s is spoken to as %j', (baseUrl, model, dialect) => {
  expect(dialectOf(baseUrl, model)).toMatchObject(dialect);
});

test('a gateway gets strict: false, and Responses for a model that needs it', async () => {
  client.server.dialect = OPENAI;
  for (const model of ['gpt-5.1', 'gpt-5.5'])
    await client.call(hi, { tools, endpoint: { model }, profile: { maxOutput: 9000 } });
  expect(client.server.asks.map(({ raw }) => 'input' in raw)).toEqual([false, true]);
});

describe('a refusal that says how to put the request', () => {
  const has = (field: string) => (ask: Ask) => JSON.stringify(ask.raw).includes(`"${field}":`);
  test.each([
    [404, 'Not Found', has('input'), { endpoint: { model: 'gpt-5.5' } }],
    [500, 'not implemented', has('input'), { endpoint: { model: 'gpt-5.5' } }],
    [400, 'This model does not support Responses API.', has('input'), { endpoint: { model: 'gpt-5.5' } }],
    [
      400,
      'Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.',
      has('messages'),
      {},
    ],
    [
      400,
      "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
      has('max_tokens'),
      { profile: { maxOutput: 9000 } },
    ],
    [400, 'Unknown name "strict" at tools[0]', has('strict'), {}],
    [422, 'stream_options: Extra inputs are not permitted', has('stream_options'), {}],
    [
      400,
      'Unrecognized request argument supplied: prompt_cache_key',
      has('prompt_cache_key'),
      { profile: { provider: 'azure' } },
    ],
    [
      400,
      'cache_control: Extra inputs are not permitted',
      (ask) => 'cache_control' in ask.raw,
      { profile: { api: 'messages' } },
    ],
    [
      400,
      'max_tokens: 32000 > 8192, which is the maximum',
      (ask) => ask.raw.max_tokens !== 8192,
      { profile: { api: 'messages' } },
    ],
    [
      400,
      'the valid range of max_tokens is [1, 8192]',
      (ask) => ask.raw.max_tokens !== 8192,
      { profile: { provider: 'deepseek' } },
    ],
  ] as [number, string, (ask: Ask) => boolean, CallSetup][])(
    'is followed, and met once: %i %s',
    async (status, message, isWrong, setup) => {
      const answer = (ask: Ask) => (isWrong(ask) ? ask.fail(status, { message }) : hi(ask));
      for (let times = 0; times < 2; times++) await client.call(answer, { tools, ...setup });
      expect(client.server.asks.map(isWrong)).toEqual([true, false, false]);
    },
  );

  test('does not change an API that settings name', async () => {
    const failing = client.call((ask) => ask.fail(404, { message: 'Not Found' }), { profile: { api: 'responses' } });
    await expect(failing).rejects.toMatchObject({ fault: 'setup' });
    expect(client.server.asks).toHaveLength(1);
  });
});

test("a provider's usual output limit does not replace one among the extra fields", async () => {
  await client.call(hi, { profile: { provider: 'openrouter', extra: { max_tokens: 5000 } } });
  expect(client.lastAsk.body.max_tokens).toBe(5000);
});

test("Claude's reasoning through OpenRouter is bound to the prompt too", async () => {
  client.server.dialect = OPENROUTER;
  const setup = { endpoint: { model: 'anthropic/claude-opus-5.5' }, profile: { provider: 'openrouter' as const } };
  const { response } = await client.call(hi, setup);
  const entries = [notice('Hello'), response, notice('More')];
  for (const system of ['Be brief.', 'Changed.']) await client.call(hi, { ...setup, entries, system });
  expect(client.server.asks.slice(1).map(({ body }) => 'reasoning_details' in body.messages[2]!)).toEqual([
    true,
    false,
  ]);
});

describe("Gemini's schemas", () => {
  const convert = (value: object, more: object = {}) =>
    (toOpenApi({ type: 'object', properties: { value }, ...more }).properties as { value: object }).value;

  test.each([
    [
      { type: 'integer', exclusiveMinimum: 0 },
      { type: 'integer', minimum: 1 },
    ],
    [
      { type: 'number', exclusiveMinimum: 0, description: 'Seconds.' },
      { type: 'number', description: 'Seconds. (exclusiveMinimum: 0)' },
    ],
    [{ const: 'a' }, { type: 'string', enum: ['a'] }],
    [
      { type: 'integer', enum: [1, 2] },
      { type: 'integer', description: '(enum: [1,2])' },
    ],
    [
      { type: ['string', 'null'], format: 'uri' },
      { type: 'string', nullable: true, description: '(format: "uri")' },
    ],
    [
      { oneOf: [{ type: 'string' }, { type: 'boolean' }], title: 'A' },
      {
        anyOf: [
          { type: 'string', title: 'A' },
          { type: 'boolean', title: 'A' },
        ],
      },
    ],
    [
      { type: 'array', uniqueItems: true },
      { type: 'array', items: { type: 'string' }, description: '(uniqueItems: true)' },
    ],
    [
      {
        allOf: [{ properties: { const: { type: 'string' } }, required: ['const', 'gone'] }],
        additionalProperties: false,
      },
      { type: 'object', properties: { const: { type: 'string' } }, required: ['const'] },
    ],
  ])('%j becomes %j', (given, expected) => expect(convert(given)).toEqual(expected));

  test('a reference is followed until it comes round', () => {
    const $defs = { node: { type: 'object', properties: { next: { $ref: '#/$defs/node' } } } };
    expect(convert({ $ref: '#/$defs/node' }, { $defs })).toEqual({
      type: 'object',
      properties: { next: { type: 'object' } },
    });
  });

  test('whatever the keywords, the result is accepted', () => {
    const type = fc.constantFrom('string', 'integer', 'number', 'boolean', 'array', 'object', 'null');
    const { schema } = fc.letrec<{ schema: object; inner: object }>((tie) => {
      const some = fc.array(tie('inner'), { minLength: 1, maxLength: 2 });
      const keywords = {
        type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 3 })),
        enum: fc.subarray(['a', '', 1, null], { minLength: 1 }),
        const: fc.constantFrom('a', 1),
        format: fc.constantFrom('uri', 'date-time', 'int32'),
        exclusiveMinimum: fc.constantFrom(0, true),
        required: fc.subarray(['a', 'b']),
        $ref: fc.constantFrom('#', '#/properties/value', '#/missing'),
        properties: fc.record({ a: tie('inner') }),
        items: fc.oneof(tie('inner'), some),
        anyOf: some,
        allOf: some,
      };
      const few = fc
        .subarray(Object.entries(keywords), { maxLength: 4 })
        .chain((chosen) => fc.record(Object.fromEntries(chosen)));
      return { schema: few, inner: fc.oneof({ maxDepth: 3, depthSize: 'xsmall' }, fc.record({ type }), few) };
    });
    for (const value of fc.sample(schema, { seed: 1, numRuns: 300 }))
      expect([value, findGoogleViolation(toOpenApi({ type: 'object', properties: { value } }))]).toEqual([
        value,
        undefined,
      ]);
  });

  test('a tool without arguments has no parameters', async () => {
    client.server.dialect = GEMINI;
    await client.call(hi, { tools, endpoint: { model: 'gemini-3.8-flash' } });
    expect(client.lastAsk.body.tools).toEqual([{ type: 'function', function: { name: 'bash', description: 'Runs.' } }]);
  });
});

describe('context size and prices', () => {
  const listing = (model: object) =>
    void (client.server.dialect = { ...PLAIN, models: [{ id: 'scripted', ...model }] });

  test.each([
    { max_model_len: 40_000 },
    { context_window: 40_000 },
    { max_context_length: 40_000 },
    { meta: { n_ctx: 40_000 } },
  ])('a provider that lists %j has that window', async (model) => {
    listing(model);
    expect(await factsOf(client.endpoint())).toMatchObject({ window: 40_000, price: undefined });
  });

  test("come from the provider's list, its bill wins over that, and settings over both", async () => {
    listing({ context_length: 50_000, pricing: { prompt: '0.01', completion: '0.1', input_cache_read: '0.005' } });
    expect((await client.call(hi)).usage.cost).toBeCloseTo(60 * 0.01 + 40 * 0.005 + 10 * 0.1);
    const billed = (ask: Ask) => ask.stream(OPENROUTER.reply(['Hi'], [], ask.raw));
    expect((await client.call(billed)).usage.cost).toBe(0.0025);
    const profile = { window: 9000, price: { input: 1e6, output: 0 } };
    expect((await client.call(billed, { profile })).usage.cost).toBe(100);
    expect((await factsOf(client.endpoint(), { name: 'scripted', ...profile })).window).toBe(9000);
    expect(await factsOf(client.endpoint(), { name: 'scripted', provider: 'openrouter' })).toMatchObject({
      window: 50_000,
      maxOutput: 10_000,
    });
  });

  test('come from the catalogue where the provider tells nothing', async () => {
    const endpoint = { model: 'gpt-4o' };
    expect((await client.call(hi, { endpoint })).usage.cost).toBeCloseTo((60 * 2.5 + 40 * 1.25 + 10 * 10) / 1e6, 9);
    expect((await factsOf(client.endpoint({ model: 'claude-haiku-4-5-20251001' }))).window).toBe(200_000);
  });

  test.each(PROVIDERS.filter(({ model }) => model))(
    "are known for $name's suggested model",
    async ({ baseUrl, model }) => {
      const { window, price } = (await lookUp(baseUrl, model!))!;
      expect(Math.min(window!, price!.input, price!.output)).toBeGreaterThan(0);
    },
  );

  test.each(['scripted', 'deepseek-r1:8b', 'deepseek-v3.2-q4.gguf'])(
    'are unknown for %s on a local server',
    async (model) => {
      expect((await client.call(hi, { endpoint: { model } })).usage.cost).toBeUndefined();
      expect((await factsOf(client.endpoint({ model }))).window).toBe(128_000);
    },
  );
});

describe('a server that cuts prompts', () => {
  const check = () => checkModel({ baseUrl: client.server.url, key: client.endpoint().apiKey, model: 'scripted' });
  const long = (tokens: number) => ({ entries: [notice('word'.repeat(tokens))] });

  test('fails the first run if it is Ollama at its default, and passes once that is raised', async () => {
    client.server.intercept = answerCheck;
    client.server.dialect = ollama('scripted', 4096);
    await expect(check()).rejects.toThrow(/4,096 tokens.*OLLAMA_CONTEXT_LENGTH=32768/);
    client.server.dialect = ollama('scripted', 32_768);
    await check();
    expect(client.server.asks).toHaveLength(1);
  });

  test('is never sent what it would cut, whatever settings say', async () => {
    client.server.dialect = ollama('scripted', 4096);
    await expect(client.call(hi, long(5000))).rejects.toMatchObject({
      fault: 'setup',
      message: expect.stringContaining('OLLAMA_CONTEXT_LENGTH'),
    });
    client.server.dialect = ollama('scripted', 20_000);
    await client.call(hi, long(5000));
    await expect(client.call(hi, long(21_000))).rejects.toMatchObject({ fault: 'overflow', limitTokens: 20_000 });
    expect((await factsOf(client.endpoint(), { name: 'scripted', window: 128_000 })).window).toBe(20_000);
  });

  test.each([
    [
      'by its count',
      (ask: Ask) => ask.stream([...chatChunks(['Eh?'], []).slice(0, -1), { usage: { prompt_tokens: 4096 } }]),
      '4,096 tokens',
    ],
    ['by its answer', (ask: Ask) => ask.reply(tool('confirm', { number: 1 })), 'seems to cut prompts'],
  ])('is found out at the first run %s, if it does not tell its size', async (_how, cut, words) => {
    client.server.intercept = (ask) => (JSON.stringify(ask.raw).length > 4096 * 4 ? cut(ask) : answerCheck(ask));
    await expect(check()).rejects.toThrow(words);
  });
});
