/** The scripted server checks every signature, and each test fails on a request that it had to refuse. */
import { beforeEach, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { compact } from '../../domain/models/compaction.js';
import type { Entry } from '../../domain/models/transcript.js';
import { asMessages } from '../support/anthropic.js';
import { GEMINI, REASONING } from '../support/dialects.js';
import { bash, tool } from '../support/model.js';
import { type CallSetup, notice, useModelClient } from '../support/model-client.js';

const client = useModelClient();
const profile = { api: 'messages' } as const;
const toolNamed = (name: string) => ({
  name,
  description: name,
  parameters: { type: 'object', properties: { a: { type: 'string' } } },
});
const IMAGE = new Map([['img_1', 'data:image/png;base64,AAAA']]);

let entries: Entry[];
beforeEach(() => void (entries = [notice('Begin')]));
const sent = () => asMessages(client.lastAsk.raw);

/** Takes a step with two calls, and says for each earlier step whether its thinking was sent back. */
async function step(changes: CallSetup = {}): Promise<boolean[]> {
  const setup = { profile, tools: [toolNamed('bash')], entries, ...changes };
  const { response } = await client.call((ask) => ask.reply('Looking.', bash('ls'), bash('pwd')), setup);
  const results = response.toolCalls.map(({ id }): Entry => ({ role: 'tool', toolCall: id, content: 'ok' }));
  entries = JSON.parse(JSON.stringify([...entries, response, ...results, notice('Go on')])) as Entry[];
  return sent()
    .messages.filter(({ role }) => role === 'assistant')
    .map(({ content }) => JSON.stringify(content).includes(REASONING));
}

test.each(['', '/', '/v1', '/v1/'])('the base address may end in "%s"', async (end) => {
  const endpoint = { baseUrl: client.server.url.replace('/v1', end) };
  const { response } = await client.call((ask) => ask.reply('Hi'), { profile, endpoint });
  expect(response.content).toBe('Hi');
});

test('each step reads all of the last from the cache, and is priced so', async () => {
  const price = { input: 1e6, output: 5e6 };
  const usageNow = async () =>
    (await client.call((ask) => ask.reply('Hi'), { profile: { ...profile, price }, entries })).usage;
  const first = await usageNow();
  expect(first).toMatchObject({ cached: 0, written: first.input, cost: first.input * 1.25 + 50 });
  entries.push(notice('More'));
  const second = await usageNow();
  expect(second).toMatchObject({ cached: first.input, written: second.input - first.input });
  expect(second.cost).toBeCloseTo(first.input * 0.1 + second.written! * 1.25 + 50);

  entries = [notice('Another Ticket')];
  expect((await usageNow()).cached).toBeGreaterThan(0);
});

describe('thinking', () => {
  beforeEach(async () => {
    await step();
    await step();
  });

  test('goes back whole and in its place', async () => {
    expect(await step()).toEqual([true, true]);
    expect(
      sent()
        .messages.slice(1, 3)
        .map(({ content }) => content.map(({ type }) => type)),
    ).toEqual([
      ['thinking', 'text', 'tool_use', 'tool_use'],
      ['tool_result', 'tool_result', 'text'],
    ]);
  });

  test.each([
    ['the system prompt', { system: 'Be thorough.' }],
    ['the tools', { tools: [toolNamed('bash'), toolNamed('search')] }],
    ['the model', { endpoint: { model: 'other' } }],
  ])('from before a change of %s is left out, and is valid again once that is undone', async (_what, change) => {
    expect(await step(change)).toEqual([false, false]);
    expect(await step(change)).toEqual([false, false, true]);
    expect(await step()).toEqual([true, true, false, false]);
    expect(await step()).toEqual([true, true, false, false, true]);
  });

  test('in the tail that a compaction keeps is left out', async () => {
    const { summary, tailStart } = compact(entries, { limitTokens: 10_000, keepFrom: 5, tail: false });
    entries = [summary, ...entries.slice(tailStart)];
    expect(await step()).toEqual([false]);
    expect(await step()).toEqual([false, true]);
  });

  test('that followed an image goes when the image does', async () => {
    entries.push(notice('See', { images: ['img_1'] }));
    await step({ images: IMAGE });
    expect(client.lastAsk.images).toEqual([...IMAGE.values()]);
    expect(await step({ images: IMAGE })).toEqual([true, true, true]);
    expect(await step()).toEqual([true, true, false, false]);
  });

  test('reaches no fallback at another provider, and outlasts it', async () => {
    client.server.dialect = GEMINI;
    await step({ profile: { provider: 'gemini' } });
    expect(JSON.stringify(client.lastAsk.raw)).not.toContain(REASONING);
    expect(await step()).toEqual([true, true, false]);
  });

  test("that the provider refuses all the same, as another account's, is left out for good", async () => {
    client.server.anthropic.account = 'second';
    expect(await step()).toEqual([false, false]);
    expect(await step()).toEqual([false, false, true]);
    expect(client.server.violations.splice(0)).toEqual([expect.stringContaining('Invalid `signature`')]);
  });

  test('is never refused, whatever changes between steps', async () => {
    const change = fc.record({
      system: fc.constantFrom('Be brief.', 'Be thorough.'),
      endpoint: fc.constantFrom({}, { model: 'other' }),
      images: fc.constantFrom(undefined, IMAGE),
    });
    entries.push(notice('See', { images: ['img_1'] }));
    const kept = [];
    for (const each of fc.sample(change, { seed: 1, numRuns: 40 })) kept.push(...(await step(each)));
    expect(client.server.violations).toEqual([]);
    expect(new Set(kept)).toEqual(new Set([true, false]));
  });
});

test("blank answers, and other providers' ids, can be sent back", async () => {
  const { response: blank } = await client.call((ask) => ask.reply(' \n'), { profile, entries });
  const { response: foreign } = await client.call((ask) => ask.reply(tool('bash', {}, 'functions.bash:0')));
  entries.push(blank, notice('Well?'), foreign, { role: 'tool', toolCall: 'functions.bash:0', content: 'ok' });
  expect(await step({ tools: [] })).toEqual([true, false]);
});

test.each([
  [{}, { max_tokens: 32_000 }],
  [
    { reasoning: 'high', maxOutput: 9000 },
    { thinking: { type: 'adaptive' }, output_config: { effort: 'high' }, max_tokens: 9000 },
  ],
  [{ reasoning: 'none' }, { thinking: { type: 'disabled' } }],
  [{ extra: { metadata: { user_id: 'a' }, model: 'another' } }, { metadata: { user_id: 'a' }, model: 'scripted' }],
])('the profile %j is sent as %j', async (own, expected) => {
  await step({ profile: { ...profile, ...own } });
  expect(sent()).toMatchObject(expected);
});

describe('a stop', () => {
  const stopping = (delta: object) =>
    client.call(
      (ask) =>
        ask.stream([
          { type: 'content_block_start', index: 0, content_block: { type: 'redacted_thinking', data: 'sealed' } },
          {
            type: 'content_block_start',
            index: 1,
            content_block: { type: 'tool_use', id: 't1', name: 'bash', input: {} },
          },
          {
            type: 'content_block_delta',
            index: 1,
            delta: { type: 'input_json_delta', partial_json: '{"command":"rm -r /tm' },
          },
          { type: 'message_delta', delta },
        ]),
      { profile },
    );

  test.each([
    ['refusal', 'rejected'],
    ['model_context_window_exceeded', 'overflow'],
    ['schema_enforcement_failed', 'broken'],
    ['pause_turn', 'broken'],
  ])('for %s is a "%s" fault, and runs nothing', async (reason, fault) => {
    const message = expect.stringContaining(`${reason}: Because`);
    const stopped = stopping({ stop_reason: reason, stop_details: { explanation: 'Because' } });
    await expect(stopped).rejects.toMatchObject({ fault, message });
  });

  test('at the output limit does not complete half a command', async () => {
    expect((await stopping({ stop_reason: 'max_tokens' })).response).toMatchObject({
      cutOff: true,
      toolCalls: [{ arguments: '{}', malformed: '{"command":"rm -r /tm' }],
      blocks: [{ type: 'redacted_thinking', data: 'sealed' }, { type: 'tool_use' }],
    });
  });

  test('without a reason is a broken stream', () => expect(stopping({})).rejects.toMatchObject({ fault: 'broken' }));
});
