import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { useAgent, useAgents } from '../support/agent.js';
import { ScriptedModel, tool } from '../support/model.js';
import type { Item } from '../support/wire.js';

const look = tool('recall', { list: 'memories' });

describe('a second provider', () => {
  const newAgent = useAgents();
  let other: ScriptedModel;
  beforeEach(async () => void (other = await ScriptedModel.start('other-key')));
  afterEach(() => other.close());

  const start = async (name: string, key: string | null = 'other-key') => {
    const env = {
      [`SUPER_AGENT_${name}_MODEL`]: 'other',
      [`SUPER_AGENT_${name}_BASE_URL`]: other.url,
      [`SUPER_AGENT_${name}_API_KEY`]: key ?? undefined,
    };
    return (await newAgent({ env })).start();
  };

  test('can serve one role', async () => {
    const agent = await start('WORKER');
    const task = await agent.task('elsewhere');
    expect((await other.next(task.id)).body.model).toBe('other');
    expect(agent.model.asks.map(({ speaker }) => speaker)).toEqual(['router']);
  });

  test("never gets the first one's key, and its own variable is named", async () => {
    const agent = await start('WORKER', null);
    await agent.process.printed('set a valid SUPER_AGENT_WORKER_API_KEY');
    expect(other.keysSeen).toEqual(['Bearer none']);
  });

  test('takes over after bounded retries, and nobody notices', async () => {
    const agent = await start('FALLBACK');
    const task = await agent.task('carry on');
    const first = await task.next();
    agent.model.intercept = (ask) => ask.fail(429, { message: 'Slow down' }, { 'retry-after': '0.05' });
    first.reply(look);

    (await other.next(task.id)).reply(look);
    (await other.next(task.id)).reply(tool('report', { status: 'done', text: 'Done.' }));
    await task.becomes('done');
    expect(await agent.allSaid(task.thread)).toEqual(['Done.']);
    expect(agent.model.asksOf(task.id)).toHaveLength(1 + 4);
    expect(other.violations).toEqual([]);
  });

  test('what only the fallback refuses does not fail the Ticket', async () => {
    const agent = await start('WORKER_FALLBACK');
    other.intercept = (ask) => ask.fail(400, { message: 'Unsupported' });
    const task = await agent.task('patient');
    (await task.next()).fail(402, { message: 'Insufficient Balance' });
    await agent.hears(task.thread, 'no credit left');
    expect((await task.finish()).at(-1)).toBe('Done.');
  });
});

describe('the Responses API', () => {
  const agent = useAgent({
    settings: { models: { profiles: [{ name: 'scripted', api: 'responses', reasoning: 'high' }] } },
  });

  test('carries the Router and a Worker, whose reasoning is replayed and not kept at the provider', async () => {
    const task = await agent.task('think hard');
    const { body } = await task.step('Let me look.', tool('recall', { list: 'memories' }, 'call_look'));
    expect(body).toMatchObject({
      store: false,
      reasoning: { effort: 'high' },
      include: ['reasoning.encrypted_content'],
    });
    expect((body.input as Item[]).slice(1)).toEqual([
      { type: 'reasoning', summary: [], encrypted_content: 'sealed' },
      { role: 'assistant', content: 'Let me look.', phase: 'commentary' },
      { type: 'function_call', call_id: 'call_look', name: 'recall', arguments: '{"list":"memories"}' },
      { type: 'function_call_output', call_id: 'call_look', output: 'Nothing was found.' },
    ]);
    expect(await task.finish()).toEqual(['Done.']);
    expect((await task.view()).usage).toMatchObject({ input: 200, cached: 80, output: 20 });
  });

  test('a transcript goes on when the API changes under it', async () => {
    const task = await agent.task('switch');
    await task.step(look);
    await agent.configure({ models: {} });
    const { body } = await task.step(look);
    expect(body.input).toBeUndefined();
    expect(JSON.stringify(body)).not.toContain('sealed');
  });

  test.each(['responses', 'chat'])("a profile's extra fields go out by %s, and replace none of ours", async (api) => {
    const extra = { temperature: 0.6, provider: { only: ['one'] }, model: 'another', stream: false };
    await agent.configure({ models: { profiles: [{ name: 'scripted', api, extra }] } });
    const { body } = await (await agent.task(`tuned by ${api}`)).next();
    expect(body).toMatchObject({ ...extra, model: 'scripted', stream: true });
  });

  test('a stream that fails or breaks off is tried again', async () => {
    const task = await agent.task('flaky');
    (await task.next()).stream([
      { type: 'response.failed', response: { error: { code: 'server_error', message: 'Oops' } } },
    ]);
    (await task.next()).stream([{ type: 'response.created', response: {} }]);
    expect(await task.finish()).toEqual(['Done.']);
  });
});
