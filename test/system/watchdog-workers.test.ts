/** The Watchdog on Workers that loop or drift, on those that only look like it, and in conversation. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { useAgent, type Accepted, type Said } from '../support/agent.js';
import { Gate } from '../support/files.js';
import { handIn, openPull } from '../support/forge.js';
import { FakeGitHub, LISTED, REPO } from '../support/github.js';
import { withSql } from '../support/history.js';
import { bash, report, tool, type Ask, type Move } from '../support/model.js';
import type { Task } from '../support/task.js';
import { until } from '../support/wait.js';
import { answerReview, Patrols, rungs, watching } from '../support/watchdog.js';

const github = await FakeGitHub.start();
const agent = (github.agent = useAgent({ env: github.env, settings: { ...LISTED, ...watching() } }));
const patrols = new Patrols(agent);
const workflow = (id: string) => agent.temporal.workflow.getHandle(id);

const lookUp = (query: string) => tool('recall', { query });

async function steps(task: Task, times: number, move: (n: number) => Move): Promise<Ask> {
  for (let n = 0; n < times; n++) await task.reply(move(n));
  return task.next();
}

/** The Worker's request with the Watchdog's notice, once the one that this has cut short is gone. */
const interrupted = (task: Task) =>
  until('a notice from the Watchdog', () => {
    const ask = agent.model.asksOf(task.id).find(({ open }) => open);
    return ask?.cards.some(({ from }) => from === 'watchdog') && ask;
  });

async function reviewed(task: Task, verdict: string, reason?: string): Promise<Ask> {
  const ask = await agent.model.next('review');
  answerReview(ask, verdict, reason);
  await workflow(`review-${task.id}`).result();
  return ask;
}

const announcementOf = ({ id }: { id: string }) =>
  until('the announcement', async () =>
    (await agent.list<Said>('/chat/messages?last=20')).find(({ text }) => text.includes(`${id} needs you`)),
  );

describe('Workers', () => {
  test('one that repeats itself is nudged, restarted in its folder, and paused, with no model to judge it', async () => {
    await agent.configure(watching({ reviewSteps: 3 }));
    agent.model.intercept = (ask) => ask.speaker === 'review' && ask.fail(400, { message: 'no' });
    const task = await agent.task('make it pass', { thread: 'loops', author: 'Bo' });
    await task.run('echo kept > work.txt');
    await task.say('and never touch the lock file');
    await task.waitFor(({ kind }) => kind === 'request');
    const loop = async () => {
      for (let n = 0; n < 5; n++) await task.run('echo "failed after $RANDOM ms"; exit 1');
    };

    await loop();
    const incident = await patrols.find('looping', task.id);
    expect(incident.evidence).toEqual([expect.stringMatching(/^Step \d+: bash .*Exit code 1/)]);
    await interrupted(task);
    await patrols.run();
    expect(await patrols.incident(incident)).toMatchObject({ state: 'repairing', repairs: [{ rung: 'nudge' }] });

    await loop();
    await patrols.run();
    const { body, allCards } = await interrupted(task);
    expect(body.messages.map(({ role }) => role)).toEqual(['system', 'user', 'user']);
    expect(allCards.map(({ kind }) => kind)).toEqual(['workspace', 'mandate', 'request', 'earlier', 'notice']);
    expect(allCards[3]).toMatchObject({ messages: [{ text: 'and never touch the lock file' }] });
    expect(JSON.stringify(allCards[3]).split('$RANDOM')).toHaveLength(2);
    expect(await task.run('cat work.txt')).toContain('kept');

    await loop();
    await patrols.run();
    await patrols.run();
    await patrols.run();
    expect(await patrols.incident(incident)).toMatchObject({ state: 'escalated' });
    expect(rungs(await patrols.incident(incident))).toEqual(['nudge', 'restart', 'pause']);
    expect(await task.view()).toMatchObject({ status: 'waiting', waitsFor: 'resume', pausedBy: 'watchdog' });
    expect(await agent.allSaid(task.thread)).toEqual([expect.stringMatching(/^I have paused this work.*inc_/)]);
    await patrols.find('failing-review');
    const needsOf = async (name: string) =>
      (await agent.api<{ items: object[] }>('GET', '/needs', undefined, await agent.tokenFor(name))).items;
    expect([await needsOf('Ada'), await needsOf('Bo')]).toMatchObject([
      [
        { text: expect.stringContaining('no usable verdict') },
        { id: incident.id, remedy: expect.stringContaining(`continue ${task.id}`) },
      ],
      [{ id: task.id, kind: 'paused' }],
    ]);

    // An answer resumes it. If it loops again, the ladder begins again.
    await task.say('try the other branch', { author: 'Bo' });
    await task.becomes('working');
    expect((await task.next()).cards.at(-1)).toMatchObject({ text: 'try the other branch' });
    await loop();
    await agent.configure(watching({ ladder: ['pause'] }));
    await patrols.run();
    expect(rungs(await patrols.incident(incident))).toEqual(['nudge', 'restart', 'pause', 'pause']);
    const { thread } = await announcementOf(incident);
    await agent.say('continue', { thread });
    await task.becomes('working');
    await task.say('stop');
    await withSql(agent, `UPDATE reviews SET at = at - interval '1 day'`);
    for (const each of await patrols.incidents('state=open')) await patrols.until(each, 'closed');
  });

  test('one that drifts is found in its turn, by a verdict whose evidence holds, and the nudge is checked', async () => {
    await agent.configure(watching({ reviewSteps: 10 }));
    const task = await agent.task('fix the typo');
    await steps(task, 9, (n) => lookUp(`rewrite in Rust ${n}`));
    await patrols.run();
    expect(agent.model.asksOf('review').filter(({ open }) => open)).toEqual([]);
    await task.step(lookUp('rewrite in Go'));
    await patrols.run();

    const first = await agent.model.next('review');
    expect(first.tools).toEqual(['verdict']);
    expect(first.cards[0]).toMatchObject({ kind: 'mandate', asked: { author: 'Ada', text: 'fix the typo' } });
    const { step } = first.cards.at(-1)!;
    const verdict = (quote: string) =>
      tool('verdict', { verdict: 'drifting', reason: 'It is rewriting everything.', evidence: [{ step, quote }] });
    first.reply(verdict('rm -rf /'));
    const second = await agent.model.next('review');
    expect(second.results).toEqual([expect.stringContaining('does not hold "rm -rf /"')]);
    second.reply(verdict('{"query": "rewrite in Go"}'));
    await workflow(`review-${task.id}`).result();
    await patrols.run();
    const [incident] = await patrols.incidents('state=open');
    expect(incident).toMatchObject({
      kind: 'drifting',
      evidence: ['It is rewriting everything.', expect.stringContaining('in Go')],
    });

    expect((await interrupted(task)).cards[0]).toMatchObject({ evidence: incident!.evidence });
    await steps(task, 8, (n) => lookUp(`typo ${n}`));
    await patrols.run();
    await reviewed(task, 'progressing');
    expect(rungs(await patrols.until(incident!, 'closed'))).toEqual(['nudge']);
  });

  test('a verdict does not count against what a person has asked for since', async () => {
    await agent.configure(watching({ reviewSteps: 2 }));
    const task = await agent.task('tidy up');
    await steps(task, 2, (n) => lookUp(`mess ${n}`));
    await patrols.run();
    await agent.model.next('review');
    await task.say('and rewrite it all, too');
    await reviewed(task, 'drifting');
    await patrols.run();
    expect(await patrols.incidents('state=open')).toEqual([]);
  });

  test('polling that the model finds to be the task goes no further than one nudge', async () => {
    const task = await agent.task('watch the deployment', { author: 'Bo' });
    await steps(task, 5, () => lookUp('xyzzy'));
    const incident = await patrols.find('looping', task.id);
    expect(incident.evidence).toEqual([]);
    await reviewed(task, 'progressing');
    await interrupted(task);
    await steps(task, 6, () => lookUp('xyzzy'));
    expect(rungs(await patrols.until(incident, 'closed'))).toEqual(['nudge']);
  });

  test('healthy look-alikes raise nothing', async () => {
    const before = await patrols.incidents();
    await agent.configure({ limits: { checkIn: '1s' } });
    const inReview = await agent.task('open a pull request', {}, { workspace: REPO });
    await openPull(inReview);
    await handIn(inReview);
    const asking = await agent.task('ask me something');
    await asking.reply(report('question', 'Which one?'));
    const paused = await agent.task('hold on');
    await agent.api('POST', `/tickets/${paused.id}/pause`);
    await paused.say('unread while it is paused');

    const building = await agent.task('a long, quiet build');
    const job = /job_\w+/.exec(await building.use(bash(new Gate().command)))![0];
    for (let checkIns = 0; checkIns < 2; checkIns++) {
      await building.step('Waiting.');
      await building.step(tool('job', { job, action: 'output' }));
    }
    await agent.configure();
    await building.reply('Waiting.');

    const advancing = await agent.task('edit and test');
    for (let left = 7; left > 0; left--) {
      await advancing.reply(
        tool('write', { path: 'failing', content: String(left) }),
        bash('echo "$(cat failing) tests fail"; exit 1'),
      );
    }
    await advancing.step(lookUp('the last test'));
    await withSql(
      agent,
      `INSERT INTO machines (name, owner, state, seen_at) VALUES ('asleep', 'Bo', 'offline', now() - interval '9 hours')`,
    );
    agent.model.holdRouter = true;
    await agent.say('the model is taking its time');
    await agent.model.next('router');
    await withSql(
      agent,
      `UPDATE deliveries SET at = at - interval '1 hour'; UPDATE tickets SET updated_at = updated_at - interval '30 s'`,
    );

    await patrols.run();
    expect((await reviewed(advancing, 'progressing')).cards[0]).toMatchObject({
      whyNow: 'Most of its recent steps have failed.',
    });
    const calls = agent.model.asks.length;
    await patrols.run();
    await patrols.run();
    expect(await patrols.incidents()).toEqual(before);
    expect(agent.model.asks).toHaveLength(calls);

    expect(await agent.said(paused.thread)).toEqual([expect.stringMatching(/^Saved\. Ada has paused/)]);
    await paused.say('continue');
    await paused.becomes('working');
    expect((await paused.next()).cards.at(-1)).toMatchObject({ text: 'unread while it is paused' });
  });
});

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
      expect.stringMatching(/"sometimes".*"request"/),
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
    const { thread } = await announcementOf(incident);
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
    ).toEqual([1, 2, 2, 1, 1]);
    expect(grown('tokens_total{role="worker",type="input"}')).toBe(
      ((await task.view()).usage as { input: number }).input,
    );

    const logged = (part: string) =>
      readFileSync(join(agent.home, 'logs', `${part}.log`), 'utf8')
        .split('\n')
        .filter((line) => line.startsWith('{'))
        .map((line) => JSON.parse(line) as object);
    expect(logged('api')).toContainEqual(expect.objectContaining({ trigger: task.trigger, thread: task.thread }));
    expect(logged('worker')).toContainEqual(expect.objectContaining({ workflow: 'router', triggers: [task.trigger] }));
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
    expect(summaries).toEqual(expect.arrayContaining([`Next step of ${task.id}`, `Run ${job}`]));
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
      incidents: '"closedAt"',
      measures: 'hour',
    };
    await withSql(
      agent,
      Object.entries(ages)
        .map(([table, at]) => `UPDATE ${table} SET ${at} = ${at} - interval '400 days'`)
        .join(';'),
    );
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
    expect(await patrols.incidents('state=closed')).toEqual([]);
    expect(await agent.outcome(remembered.trigger)).toContain('mem_');
    expect(await metrics()).toContain(counted.find((line) => line.includes('tokens_total')));
    expect(await entries()).toBeLessThan(uncut);

    await open.say('yes');
    await open.becomes('working');
    expect(JSON.stringify((await open.next()).body)).toContain('wait for a year');
    expect(await open.finish()).toEqual(['Done.']);
  });
});
