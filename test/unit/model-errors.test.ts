import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { callModel } from '../../activities/model/client.js';
import { type Ask, MODEL_KEY, ScriptedModel } from '../support/model.js';

let model: ScriptedModel;
beforeAll(async () => void (model = await ScriptedModel.start()));
afterAll(() => model.close());

function call(answer: (ask: Ask) => void, name = 'scripted') {
  model.intercept = answer;
  return callModel(
    {
      baseUrl: model.url,
      apiKey: MODEL_KEY,
      model: name,
      variables: { baseUrl: 'URL', apiKey: 'KEY', model: 'MODEL' },
    },
    { conversation: 'c', system: 'Be brief.', tools: [], entries: [{ role: 'user', cards: [{ kind: 'notice' }] }] },
    { idleTimeoutMs: 30_000, signal: new AbortController().signal },
  );
}

test.each([
  [401, { message: 'Incorrect API key' }, 'setup'],
  [400, { message: 'API key not valid. Please pass a valid API key.' }, 'setup'],
  [404, { message: 'No such model' }, 'setup'],
  [429, { message: 'Quota', type: 'insufficient_quota' }, 'setup'],
  [429, { message: 'Limit', code: 'project_spend_limit_exceeded' }, 'setup'],
  [402, { message: 'Insufficient Balance' }, 'setup'],
  [429, { message: 'Rate limit on input token count' }, 'busy'],
  [503, { message: 'Overloaded' }, 'busy'],
  [500, { message: 'Failed to parse tool call' }, 'broken'],
  [400, { message: 'request exceeds the available context size' }, 'overflow'],
  [400, { message: 'prompt is too long: 210000 tokens' }, 'overflow'],
  [403, { message: 'Your input was flagged' }, 'rejected'],
  [400, { message: 'Unsupported parameter' }, 'rejected'],
  [404, { message: 'No endpoints found that support image input' }, 'rejected'],
  [200, { message: 'Upstream is down', code: 502 }, 'busy'],
])('%i %j is a "%s" fault', async (status, error, fault) => {
  await expect(call((ask) => ask.fail(status, error))).rejects.toMatchObject({ fault });
});

test('Retry-After is honoured, and turns a 402 into a wait', async () => {
  const failing = call((ask) => ask.fail(402, { message: 'In flight' }, { 'retry-after': '7' }));
  await expect(failing).rejects.toMatchObject({ fault: 'busy', retryAfterMs: 7000 });
});

test.each([
  ['no finish reason', [{ choices: [{ delta: { content: 'Hal' } }] }]],
  ['a failed finish', [{ choices: [{ delta: {}, finish_reason: 'insufficient_system_resource' }] }]],
  ['an error in mid-stream', [{ choices: [{ delta: { content: 'Hal' } }] }, { error: { message: 'Lost' } }]],
])('a stream with %s is broken', async (_name, chunks) => {
  await expect(call((ask) => ask.stream(chunks))).rejects.toMatchObject({ fault: 'broken' });
});

test("usage is the provider's count where there is one, and marked as an estimate otherwise", async () => {
  const end = { choices: [{ delta: { content: 'Hi' }, finish_reason: 'stop' }] };
  const usage = { prompt_tokens: 30, completion_tokens: 2, prompt_cache_hit_tokens: 20 };
  const counted = await call((ask) => ask.stream([end, { choices: [], usage }]));
  expect(counted.usage).toMatchObject({ input: 30, cached: 20, output: 2, estimated: false });
  expect((await call((ask) => ask.stream([end]))).usage).toMatchObject({ estimated: true });
});
