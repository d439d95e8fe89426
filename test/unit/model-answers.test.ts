import { describe, expect, test } from '@jest/globals';
import { REASONING } from '../support/dialects.js';
import { tool } from '../support/model.js';
import { notice, useModelClient } from '../support/model-client.js';

const client = useModelClient();
const delta = (piece: unknown, finish?: string) => ({ choices: [{ delta: piece, finish_reason: finish }] });
const answer = (...chunks: object[]) => client.call((ask) => ask.stream(chunks));
const call = (fields: object, outer: object = {}) => ({
  index: 0,
  id: 'c1',
  function: { name: 'bash', ...fields },
  ...outer,
});

test.each([
  {
    content: [
      { type: 'text', text: 'Do' },
      { type: 'text', text: 'ne.' },
    ],
  },
  { content: ['Do', 'ne.'] },
  { content: { type: 'output_text', text: 'Done.' } },
  { content: [{ type: 'thinking', thinking: [{ type: 'text', text: REASONING }] }, { text: 'Done.' }] },
  { content: [{ type: 'reasoning', text: REASONING }, { text: REASONING, thought: true }, { text: 'Done.' }] },
  {
    content: 'Done.',
    reasoning: { text: REASONING },
    reasoning_details: 'none',
    tool_calls: null,
    function_call: null,
  },
  {
    content: 'Done.',
    reasoning_content: REASONING,
    thinking: REASONING,
    tool_calls: [{ index: 0, function: { name: '' } }],
  },
  { content: `<think>${REASONING}</think>\n\nDone.` },
  { content: `<think>It's \`odd.</think><thinking>${REASONING}</thinking>Done.` },
  { content: `${REASONING}\n</think>\nDone.` },
  { content: `Done.\n<think>${REASONING}` },
  { content: `[THINK]${REASONING}[/THINK]Done.` },
  { content: `◁think▷${REASONING}◁/think▷Done.` },
  { content: `<|channel|>analysis<|message|>${REASONING}<|end|><|start|>assistant<|channel|>final<|message|>Done.` },
])('of %j a person could hear only the answer', async (piece) => {
  expect((await answer(delta(piece, 'stop'))).response).toMatchObject({ content: 'Done.', toolCalls: [] });
});

test.each(['Strip `<think>` and `</think>` first.', 'It prints a <think> tag.', '```\n<think>a</think>\n```'])(
  'text that speaks of such marks stays whole: %j',
  async (content) => expect((await answer(delta({ content }, 'stop'))).response.content).toBe(content),
);

test('reasoning that is cut off is no answer, and the model gets its own text back', async () => {
  const content = `<think>${REASONING}`;
  const { response } = await answer(delta({ content }, 'length'));
  expect(response).toMatchObject({ content: '', cutOff: true });
  await client.call((ask) => ask.reply('Hi'), { entries: [notice('Go'), response, notice('On')] });
  expect(client.lastAsk.body.messages[2]!.content).toBe(content);
});

const LS = '{"command":"ls"}';
test.each([
  [{ tool_calls: [call({ arguments: { command: 'ls' } })] }],
  [{ tool_calls: [call({ arguments: JSON.stringify(LS) })] }],
  [{ tool_calls: [call({ arguments: `\`\`\`json\n${LS}\n\`\`\`` })] }],
  [{ tool_calls: [call({ arguments: `[${LS}]` })] }],
  [{ tool_calls: [call({ arguments: '{}' }), { index: 0, function: { name: null, arguments: LS } }] }],
  [{ tool_calls: [call({ arguments: null }), call({ arguments: LS })] }],
  [{ tool_calls: [call({ arguments: LS }, { id: 7, index: '0' })] }],
  [{ tool_calls: [call({ arguments: LS, name: 'functions.bash' })] }],
  [{ tool_calls: [call({ arguments: LS, name: 'bash<|channel|>commentary' })] }],
  [{ tool_calls: call({ arguments: LS }) }],
  [{ tool_calls: [{ name: 'bash', arguments: LS }] }],
  [{ function_call: { name: 'bash', arguments: LS } }],
])('%j is one call of bash', async (piece) => {
  const { response } = await answer(delta(piece, 'stop'));
  expect(response.toolCalls).toEqual([{ id: expect.any(String), name: 'bash', arguments: LS }]);
});

test.each([
  ['null', { arguments: '{}' }],
  ['{"command":"l', { arguments: '{}', malformed: '{"command":"l' }],
  [LS + LS, { arguments: '{}', malformed: LS + LS }],
])('the arguments %s are stored as %j', async (given, stored) => {
  const { response } = await client.call((ask) => ask.reply(tool('bash', given, 'c1')));
  expect(response.toolCalls).toEqual([{ id: 'c1', name: 'bash', ...stored }]);
});

const half = delta({ content: 'Half a sen' });
test.each([
  ['broken', [half]],
  ...['network_error', 'error', 'aborted', 'insufficient_system_resource', 'something_new'].map((reason) => [
    'broken',
    [half, delta({}, reason)],
  ]),
  ['broken', [half, delta({}, 'network_error'), delta({}, 'stop')]],
  ['broken', [half, { choices: [{ finish_reason: 'stop', native_finish_reason: 'MALFORMED_FUNCTION_CALL' }] }]],
  ['broken', [delta({ tool_calls: [call({ arguments: LS })] }, 'network_error')]],
  ['broken', [half, { error: { message: 'Lost' } }]],
  ['rejected', [half, delta({}, 'content_filter: PROHIBITED_CONTENT')]],
  ['rejected', [half, delta({}, 'sensitive')]],
  ['overflow', [half, delta({}, 'model_context_window_exceeded')]],
] as [string, object[]][])('"%s" comes of %j', async (fault, chunks) => {
  await expect(answer(...chunks)).rejects.toMatchObject({ fault });
});

test.each(['STOP', 'end_turn', 'eos', 'eos_token', 'COMPLETE'])('%s ends a whole answer', async (reason) => {
  expect((await answer(delta({ content: 'Hi' }, reason))).response).not.toHaveProperty('cutOff');
});

test('what cannot be read is named in words', async () => {
  await expect(answer(delta({ tool_calls: ['bash'] }, 'stop'))).rejects.toMatchObject({
    fault: 'broken',
    message: expect.stringMatching(/^The model's answer cannot be read at choices\.0\.delta\.tool_calls\.0;[^{]*$/),
  });
});

test.each([
  ['chat', { choices: [{ message: { content: 'Hi', tool_calls: [call({ arguments: LS })] }, finish_reason: 'stop' }] }],
  ['chat', `data: ${JSON.stringify(delta({ content: 'Hi', tool_calls: [call({ arguments: LS })] }, 'stop'))}\n\n`],
  [
    'responses',
    {
      object: 'response',
      status: 'completed',
      error: null,
      output: [
        { type: 'reasoning', content: [{ type: 'reasoning_text', text: REASONING }] },
        { type: 'message', content: 'Hi' },
        { type: 'function_call', call_id: 'c1', name: 'bash', arguments: LS },
      ],
    },
  ],
  [
    'messages',
    {
      type: 'message',
      stop_reason: 'tool_use',
      content: [
        { type: 'text', text: 'Hi' },
        { type: 'tool_use', id: 'c1', name: 'bash', input: { command: 'ls' } },
      ],
    },
  ],
] as const)('by %s, an answer that is not sent as a stream is taken', async (api, body) => {
  const { response } = await client.call((ask) => ask.send(200, body), { profile: { api } });
  expect(response).toMatchObject({ content: 'Hi', toolCalls: [{ id: 'c1', name: 'bash', arguments: LS }] });
});

describe('usage', () => {
  const end = delta({ content: 'Hi' }, 'stop');
  test.each([
    [
      { prompt_tokens: 30, completion_tokens: 2, prompt_cache_hit_tokens: 20 },
      { input: 30, cached: 20, output: 2 },
    ],
    [
      { prompt_tokens: '30', completion_tokens: 2, prompt_tokens_details: [] },
      { input: 30, cached: 0, output: 2 },
    ],
    [{ prompt_tokens: 30, completion_tokens: 2, total_tokens: 90 }, { output: 60 }],
  ])("%j is the provider's count", async (usage, expected) => {
    expect((await answer(end, { choices: [], usage })).usage).toMatchObject({ ...expected, estimated: false });
  });

  test('is marked as an estimate where there is none', async () => {
    expect((await answer(end, { usage: 'unknown' })).usage).toMatchObject({ estimated: true });
  });
});
