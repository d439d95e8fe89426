import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { useAgent, useAgents } from '../support/agent.js';
import { DEEPSEEK, GEMINI, MISTRAL, ollama, OPENAI, OPENROUTER, PLAIN, REASONING } from '../support/dialects.js';
import { git, PIXEL, repository } from '../support/files.js';
import { withSql } from '../support/history.js';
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

describe('one instance', () => {
  const repo = repository({ 'a.txt': 'broken\n' });
  const agent = useAgent({
    workspaces: [repo],
    settings: { models: { profiles: [{ name: 'scripted', api: 'responses', reasoning: 'high' }] } },
  });

  afterEach(() => void (agent.model.dialect = PLAIN));

  const DIALECTS = [
    ['Anthropic', PLAIN, { api: 'messages', reasoning: 'high' }],
    ["OpenAI's Responses", OPENAI, { provider: 'openai', api: 'responses', reasoning: 'high' }],
    ["Azure's Chat Completions", OPENAI, { provider: 'azure', maxOutput: 9000 }],
    ['Gemini', GEMINI, { provider: 'gemini' }],
    ['DeepSeek', DEEPSEEK, { provider: 'deepseek' }],
    ['OpenRouter', OPENROUTER, { provider: 'openrouter' }],
    ['Mistral', MISTRAL, { provider: 'mistral' }],
    ['Ollama', ollama('scripted', 32_768), { provider: 'ollama' }],
  ] as const;
  const profiled = (profile: object) => ({ models: { profiles: [{ name: 'scripted', ...profile }] } });
  const upload = async () =>
    ((await (await agent.request('/v1/images', { method: 'POST', body: PIXEL })).json()) as { id: string }).id;

  // The Router's one transcript goes through them all, and the server refuses whatever its provider would.
  test.each(DIALECTS)('takes a request to a branch through %s', async (name, dialect, profile) => {
    agent.model.dialect = dialect;
    await agent.configure(profiled(profile));
    const task = await agent.task(`fix a.txt with ${name}`);
    expect((await task.step('Looking.', look, look)).results).toHaveLength(2);
    expect(await task.run(`echo "${name}" > a.txt; git commit -qam Fix; cat a.txt`)).toBe(`Exit code 0.\n${name}\n`);
    await task.step('That should do.');
    const said = await task.finish('Fixed.');
    const { branch, usage } = await task.view();
    expect(said).toEqual([`Fixed.\n\nBranch: \`${branch}\``]);
    expect(git(repo, 'show', `${branch}:a.txt`)).toBe(name);
    const timeline = JSON.stringify(await agent.list(`/tickets/${task.id}/timeline`));
    expect(timeline).toContain('That should do.');
    expect(timeline).not.toContain(REASONING);
    expect((usage as { cost: number }).cost > 0).toBe(name === 'OpenRouter');
    expect(await agent.allSaid((await agent.say(`thanks, ${name}`)).thread)).toEqual(['ok']);
  });

  test("keeps Claude's cache warm, and its thinking valid through a new prompt and an overflow", async () => {
    const settings = profiled({ api: 'messages' });
    const thoughts = async () => JSON.stringify((await task.next()).raw).split(REASONING).length - 1;
    await agent.configure(settings);
    const task = await agent.task('think on', { images: [await upload()] });
    for (let step = 0; step < 3; step++) await task.step(look);
    expect(await thoughts()).toBe(3);
    const { input, cached } = (await task.view()).usage as { input: number; cached: number };
    expect(cached / input).toBeGreaterThan(0.6);

    await agent.configure({ ...settings, prompts: { worker: 'Be thorough.' } });
    await task.step(look);
    expect(await thoughts()).toBe(0);
    await task.run('seq 3000');
    await task.step(look);
    expect(await thoughts()).toBeGreaterThanOrEqual(2);

    const long = await task.next();
    long.fail(429, { message: 'Request too large on tokens per min (TPM): Limit 8000, Requested 12000.' });
    const short = await task.next();
    expect(JSON.stringify(short.raw).length).toBeLessThan(JSON.stringify(long.raw).length - 5000);
    expect([await thoughts(), short.images.length]).toEqual([0, 1]);
    await task.step(look);
    expect(await thoughts()).toBe(1);
    expect(await task.finish()).toEqual(['Done.']);
    expect(JSON.stringify(await agent.list(`/tickets/${task.id}/transcript`))).not.toContain(REASONING);
  });

  test("a passing failure costs no image, and a refused prompt ends the Ticket in the provider's words", async () => {
    const task = await agent.task('see this', { images: [await upload()] });
    for (const code of ['rate_limit_exceeded', 'server_error'])
      (await task.next()).stream([{ type: 'error', error: { code, message: 'Try again in 10ms.' } }]);
    expect((await task.step(look)).images).toHaveLength(1);

    const refusal = { type: 'error', error: { code: 'invalid_prompt', message: 'Your prompt was flagged.' } };
    agent.model.intercept = (ask) => void (ask.speaker === task.id && ask.stream([refusal]));
    (await task.next()).stream([refusal]);
    await task.becomes('failed');
    expect(await agent.allSaid(task.thread)).toEqual([expect.stringContaining('Your prompt was flagged')]);
  });

  test('the Responses API carries the Router and a Worker, whose reasoning is replayed and not kept at the provider', async () => {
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

  test('nothing is called before Retry-After, a stop works meanwhile, and the work goes on when it is over', async () => {
    const task = await agent.task('in the way');
    await task.next();
    agent.model.intercept = (ask) => ask.fail(429, { message: 'Slow down' }, { 'retry-after': '3000' });
    const calls = agent.model.asks.length;
    const threads = [];
    for (const text of ['one', 'two', 'three']) {
      const { thread } = await agent.say(text);
      await agent.hears(thread, 'Slow down');
      threads.push(thread);
    }
    await task.say('stop');
    await task.becomes('stopped');
    expect(agent.model.asks).toHaveLength(calls + 1);

    agent.model.intercept = undefined;
    await withSql(agent, `UPDATE outages SET "lapsesAt" = now(), "failedAt" = "failedAt" - interval '3000 s'`);
    for (const thread of threads)
      expect(await agent.allSaid(thread)).toEqual([expect.stringContaining('Your message is saved'), 'ok']);
  });

  test('stored settings with a circular alias open and can be mended, and new ones are refused', async () => {
    const { yaml: present } = await agent.api<{ yaml: string }>('GET', '/settings');
    const yaml = present.replace('reasoning: high', 'extra: &x { seed: 7, self: *x }');
    await expect(agent.api('PUT', '/settings', { yaml })).rejects.toThrow(/400.*line \d+: \*x is inside the value/);

    await withSql(agent, `INSERT INTO settings (yaml, source) VALUES ($$${yaml}$$, 'an earlier version')`);
    const profile = { name: 'scripted', api: 'responses', extra: { seed: 7 } };
    expect(await agent.api('GET', '/settings/document')).toMatchObject({
      yaml,
      values: { models: { profiles: [profile] } },
    });
    expect((await agent.cli(['config', 'get', '--json'])).output).toContain('"extra":{"seed":7}');
    expect((await (await agent.task('circular')).next()).raw).toMatchObject({ seed: 7 });
    const edit = { op: 'set', path: ['name'], value: 'Robin' };
    expect((await agent.api<{ yaml: string }>('PATCH', '/settings', edit)).yaml).toContain('extra: &x { seed: 7 }');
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
