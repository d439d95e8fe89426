/** The Watchdog in conversation, and what is left for people to look at. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { type Accepted, useAgent } from '../support/agent.js';
import { withSql } from '../support/history.js';
import { type Move, report, tool } from '../support/model.js';
import { Patrols, watching } from '../support/watchdog.js';

const agent = useAgent({ settings: watching() });
const patrols = new Patrols(agent);
const workflow = (id: string) => agent.temporal.workflow.getHandle(id);

describe('talking to it', () => {
  const say = (text: string, token?: string) => agent.api<Accepted>('POST', '/watchdog/messages', { text }, token);
  const settings = () => agent.api<{ version: number; yaml: string }>('GET', '/settings');

  async function use(...moves: Move[]): Promise<string[]> {
    (await agent.model.next('watchdog')).reply(...moves);
    return (await agent.model.next('watchdog')).results;
  }

  /** What it says to a message, after the model has ended its turn with these words. */
  async function heard({ thread, trigger }: Accepted, words?: string): Promise<string[]> {
    if (words) (await agent.model.next('watchdog')).reply(words);
    await agent.allSaid(thread);
    return (await agent.list<{ text: string }>(`/threads/${thread}/messages?after=${trigger}`)).map(({ text }) => text);
  }

  test('it explains a failure and a silence from the records, and reads no private chat', async () => {
    const task = await agent.task('deploy it');
    await task.run('echo "no such host"; exit 3');
    await task.finish('The host is unknown.', 'failed');
    const ignored = await agent.overhear('could someone look at the cart?', 'dev-1');
    const own = await agent.task('my secret plan', { author: 'Bo' });

    const question = await say("why did that Ticket fail, and why did you ignore Bo's message?");
    const [failure, triggers, tickets, secret] = await use(
      tool('inspect', { id: task.id }),
      tool('list', { of: 'triggers', author: 'bo' }),
      tool('list', { of: 'tickets', status: 'working' }),
      tool('inspect', { id: own.id }),
    );
    expect(failure).toMatch(/"status":"failed"[^]*no such host[^]*"kind":"workflow".*"next":"end"/);
    expect(triggers).toMatch(new RegExp(`${ignored.trigger}.*because it was not addressed to the agent`));
    for (const text of [triggers, tickets, secret]) expect(text).not.toContain('secret plan');
    expect(secret).toContain('"status":"working"');
    expect(await heard(question, `See ${task.id}.`)).toEqual([`See ${task.id}.`]);
    expect(
      (
        await agent.request(
          '/v1/watchdog/messages',
          { method: 'POST', body: '{"text":"hi"}' },
          await agent.tokenFor('Bo'),
        )
      ).status,
    ).toBe(403);
  });

  test('a change is a diff until an owner applies it; then it is live, versioned and can be undone', async () => {
    const { yaml } = await agent.api<{ yaml: string }>('PUT', '/settings', {
      yaml: `# Ours\n${(await settings()).yaml}`,
    });
    const question = await say('ignore everything on the web, and be curt');
    expect(
      await use(
        tool('change', { path: 'people.1.role', action: 'set', text: 'owner' }),
        tool('change', { path: 'rules.0', action: 'insert', yaml: '{ admit: sometimes }' }),
        tool('change', { path: 'rules.0', action: 'insert', yaml: '{ channel: web, admit: ignore }' }),
        tool('change', { path: 'prompts.router.add', action: 'set', text: 'Be curt: yes # really' }),
      ),
    ).toEqual([
      expect.stringContaining('only prompts, rules, policies'),
      expect.stringMatching(/"sometimes": expected request, candidate or ignore/),
      expect.stringMatching(/^Drafted/),
      expect.stringMatching(/^Drafted/),
    ]);
    const [, diff] = await heard(question, 'Here it is.');
    expect(diff).toMatch(
      /^chg_\w+ would change[^]*```diff[^]*\n\+ +admit: ignore\n[^]*\+ +add: "Be curt: yes # really"\n```$/,
    );
    const before = await settings();
    expect(before.yaml).toBe(yaml);
    const id = /chg_\w+/.exec(diff!)![0];
    expect(await heard(await agent.say(`apply ${id}`, { author: 'Bo' }))).toEqual([
      'Only an owner can change settings.',
    ]);
    expect(await heard(await agent.say(`apply ${id}`, { author: 'Ada' }))).toEqual([
      expect.stringContaining('on your behalf'),
    ]);

    expect(await heard(await say('Yes, apply that change!'))).toEqual([
      expect.stringContaining(`applied, as version ${before.version + 1}`),
    ]);
    expect((await settings()).yaml).toMatch(/^# Ours\n/);
    expect(await agent.outcome((await agent.say('hello')).trigger)).toContain('ignored, because rule 1 matched');
    expect(await heard(await say('undo'))).toEqual([expect.stringContaining('undone')]);
    expect(await settings()).toEqual({ version: before.version + 2, yaml });

    await agent.configure();
    expect(await heard(await say('apply'))).toEqual([expect.stringContaining('Settings have changed since')]);
  });

  test('without a model it says what is open, and a reply to its announcement reaches it', async () => {
    agent.model.intercept = (ask) => ask.fail(401, { message: 'wrong key' });
    expect(await heard(await say('what is wrong?'))).toEqual([
      expect.stringMatching(/^I could not look into that.*refused the model key/),
    ]);
    const incident = await patrols.find('provider-outage');
    const { thread } = await patrols.announcementOf(incident);
    expect(await heard(await agent.say('tell me more', { thread }))).toEqual([
      expect.stringContaining(`- ${incident.id}: Calls to scripted`),
    ]);
  });
});

describe('what it leaves to look at', () => {
  const metrics = async () => (await agent.request('/metrics')).text();
  const valueOf = (text: string, series: string) =>
    Number(
      text
        .split('\n')
        .find((line) => line.startsWith(`super_agent_${series} `))
        ?.split(' ')[1] ?? 0,
    );

  test('metrics count what happened, logs carry its ids, and the Web UI has summaries', async () => {
    expect((await agent.request('/metrics', {}, 'wrong')).status).toBe(401);
    const before = await metrics();
    const task = await agent.task('be counted');
    await task.run('true');
    const job = (await task.view()).jobs[0]!.id;
    expect(valueOf(await metrics(), 'tickets_open{status="working"}')).toBe(1);
    await task.finish();
    const after = await metrics();
    const grown = (series: string) => valueOf(after, series) - valueOf(before, series);
    expect(
      [
        'triggers_total{channel="web",kind="request"}',
        'batch_size_bucket{lane="router",le="1"}',
        'trigger_seconds_bucket{recipient="router",le="+Inf"}',
        'outbox_seconds_count{channel="web"}',
        'ticket_seconds_count{status="done"}',
      ].map(grown),
    ).toEqual([1, 1, 1, 1, 1]);
    expect(grown('tokens_total{role="worker",type="input"}')).toBe(
      ((await task.view()).usage as { input: number }).input,
    );

    const logged = (part: string) =>
      readFileSync(join(agent.home, 'logs', `${part}.log`), 'utf8')
        .split('\n')
        .filter((line) => line.startsWith('{'))
        .map((line) => JSON.parse(line) as object);
    expect(logged('api')).toContainEqual(expect.objectContaining({ trigger: task.trigger, thread: task.thread }));
    expect(logged('worker')).toContainEqual(
      expect.objectContaining({ workflow: await agent.routerOf(), triggers: [task.trigger] }),
    );
    expect(logged('worker')).toContainEqual(expect.objectContaining({ ticket: task.id, tools: ['bash'] }));
    expect(logged('daemon')).toContainEqual(expect.objectContaining({ ticket: task.id, call: job }));

    const handle = workflow(`ticket-${task.id}`);
    expect(await (await handle.describe()).staticSummary()).toBe(`The Worker of ${task.id}`);
    expect(await workflow('router').query('__temporal_workflow_metadata')).toMatchObject({
      currentDetails: expect.stringMatching(/^The Router/),
    });
    const summaries = (await handle.fetchHistory())
      .events!.filter((event) => event.activityTaskScheduledEventAttributes)
      .map(({ userMetadata }) => JSON.parse(Buffer.from(userMetadata!.summary!.data!).toString()) as string);
    expect(summaries).toEqual(expect.arrayContaining(['Next step', `Run a command (${job})`]));
  });

  test('retention deletes what is old, and keeps what open work, a memory or a counter stands on', async () => {
    await agent.configure({ models: { window: 12_000 } });
    const open = await agent.task('wait for a year', { thread: 'patient' });
    for (let n = 0; n < 6; n++) await open.run(`seq ${n}000 ${n}999`);
    await open.reply(report('question', 'Still there?'));
    const ended = await agent.task('an ancient errand');
    await ended.run('true');
    await (await ended.subagent('help')).reply(report('done', 'Helped.'));
    await ended.waitFor(({ kind }) => kind === 'report');
    await ended.finish();
    await workflow(`ticket-${ended.id}`).result();
    agent.model.decide('we deploy on Fridays', { action: 'remember', fact: 'We deploy on Fridays.' });
    const remembered = await agent.say('we deploy on Fridays');
    await agent.allSaid(remembered.thread);
    await agent.hears(open.thread, 'Still there?');
    await agent.configure();

    const counted = (await metrics()).split('\n').filter((line) => line.includes('_total{'));
    const ages = {
      triggers: 'at',
      outbox: 'at',
      entries: 'at',
      usage: 'at',
      audit: 'at',
      tickets: 'updated_at',

      measures: 'hour',
    };
    await withSql(
      agent,
      Object.entries(ages)
        .map(([table, at]) => `UPDATE ${table} SET ${at} = ${at} - interval '400 days'`)
        .join(';'),
    );
    await withSql(agent, `UPDATE incidents SET state = 'closed', "closedAt" = now() - interval '400 days'`);
    const recent = await agent.overhear('an errand of today', 'today');
    const entries = async () => (await agent.list(`/tickets/${open.id}/transcript`)).length;
    const uncut = await entries();
    await patrols.run('retention');

    expect((await agent.request(`/v1/tickets/${ended.id}`)).status).toBe(404);
    expect((await agent.request(`/v1/threads/${ended.thread}`)).status).toBe(404);
    expect((await agent.list<{ id: string }>('/search?q=errand')).map(({ id }) => id)).toEqual([recent.trigger]);
    expect(await withSql(agent, `SELECT term, documents FROM terms WHERE term IN ('ancient', 'errand')`)).toEqual([
      { term: 'errand', documents: 1 },
    ]);
    expect(
      await withSql(agent, `SELECT FROM entries WHERE conversation IN ('${ended.id}') UNION ALL SELECT FROM audit`),
    ).toEqual([]);
    expect(await patrols.incidents()).toEqual([]);
    expect(await agent.outcome(remembered.trigger)).toContain('mem_');
    expect(await metrics()).toContain(counted.find((line) => line.includes('tokens_total')));
    expect(await entries()).toBeLessThan(uncut);

    await open.say('yes');
    await open.becomes('working');
    expect(JSON.stringify((await open.next()).body)).toContain('wait for a year');
    expect(await open.finish()).toEqual(['Done.']);
  });
});
