import { createRequire } from 'node:module';
import { describe, expect, test } from '@jest/globals';
import { useAgent } from '../support/agent.js';
import { caughtUp, forge, shown } from '../support/forge.js';
import { FakeGitHub, LISTED, now, REPO, sign, type Topic, user } from '../support/github.js';
import { until } from '../support/wait.js';

const github = await FakeGitHub.start();
const agent = (github.agent = useAgent({ env: github.env, settings: LISTED }));

function deliver(event: string, body: string, headers: Record<string, string> = { 'x-hub-signature-256': sign(body) }) {
  return agent.request('/webhooks/github', { method: 'POST', body, headers: { 'x-github-event': event, ...headers } });
}

const replies = (topic: Topic) => topic.comments.filter((each) => each.user?.login === github.self).map(shown);

describe('the webhook', () => {
  test('takes only what is signed, as JSON or as a form', async () => {
    const topic = github.open('ada', 'Signed', '');
    const comment = github.add(topic, 'comments', 'ada', 'a form, 100% + é & 中');
    const body = JSON.stringify({
      action: 'created',
      issue: github.asIssue(topic),
      comment,
      repository: { full_name: 'Acme/Shop' },
    });
    for (const signature of ['', 'sha256=', 'sha256=zz', sign(body, 'another'), sign(`${body} `)]) {
      expect((await deliver('issue_comment', body, { 'x-hub-signature-256': signature })).status).toBe(401);
    }
    expect((await deliver('issue_comment', '')).status).toBe(401);
    expect((await deliver('issue_comment', '{')).status).toBe(400);
    expect((await deliver('issue_comment', '{}')).status).toBe(400);
    expect((await deliver('constructor', '{}')).status).toBe(200);
    await caughtUp(agent);
    expect(await agent.triggers('a form')).toEqual([]);
    await deliver('ping', '{}', { 'x-hub-signature-256': sign('{}', 'another') });
    expect(await agent.cli(['channels'])).toMatchObject({
      code: 1,
      output: expect.stringContaining('GITHUB_WEBHOOK_SECRET'),
    });

    expect((await deliver('issue_comment', new URLSearchParams({ payload: body }).toString())).status).toBe(202);
    const { thread, text } = await agent.trigger('a form');
    expect(text).toBe(comment.body);
    expect(await agent.api('GET', `/threads/${thread}`)).toMatchObject({
      channel: 'github',
      key: `${REPO}#${topic.fields.number}`,
    });
  });

  test("takes every one of Octokit's example payloads", async () => {
    const events = createRequire(import.meta.url)('@octokit/webhooks-examples') as {
      name: string;
      examples: object[];
    }[];
    const statuses: number[] = [];
    for (const { name, examples } of events)
      for (const each of examples) statuses.push((await deliver(name, JSON.stringify(each))).status);
    expect(statuses.length).toBeGreaterThan(300);
    expect(new Set(statuses)).toEqual(new Set([200, 202]));

    await caughtUp(agent);
    expect((await agent.list<{ problem: string | null }>('/sources')).filter(({ problem }) => problem)).toEqual([]);
    const seen = new Set((await agent.triggers('')).map(({ event }) => event));
    expect([...seen]).toEqual(
      expect.arrayContaining(['issue', 'pull_request', 'comment', 'review_comment', 'closed', 'push']),
    );
  });
});

describe('who is heard', () => {
  test('a mention is one request, acknowledged by a reaction and answered once, and the answer does not echo', async () => {
    const topic = github.open('ada', 'Question', '');
    agent.model.decide('@Super-Agent, are you there?', { action: 'reply', text: 'Yes, @super-agent here.' });
    const comment = await github.comment(topic, 'bo-on-github', '@Super-Agent, are you there?');
    await github.hook('issue_comment', 'bo-on-github', { action: 'created', issue: github.asIssue(topic), comment });
    const { thread } = await agent.trigger('are you there?');
    await agent.hears(thread, 'Yes');
    await github.hook('issue_comment', 'robot', {
      action: 'created',
      issue: github.asIssue(topic),
      comment: topic.comments.at(-1),
    });
    await caughtUp(agent);

    expect(await agent.triggers('are you there?')).toMatchObject([{ kind: 'request', author: 'Bo' }]);
    expect(await agent.triggers('Yes, @super-agent')).toEqual([]);
    expect(replies(topic)).toEqual(['Yes, @super-agent here.']);
    expect(
      github.requests(/reactions$/).filter(({ params }) => params.comment_id === String(comment.id)),
    ).toMatchObject([{ body: { content: 'eyes' } }]);
  });

  test.each([
    [
      'a writer whom settings do not name',
      'cy',
      '@robot by its login',
      { kind: 'request', author: '@cy', role: 'member' },
    ],
    ['a reader', 'mallory', '@super-agent from outside', { kind: 'ignored', role: 'guest' }],
    ["a stranger with a member's name", 'Bo', '@super-agent as Bo', { kind: 'ignored', author: '@Bo' }],
    ['a bot that can write', 'cy[bot]', '@super-agent from a bot', { kind: 'ignored', role: 'guest' }],
    ['a quotation', 'ada', '> @super-agent do it\n\nI would not.', { kind: 'ignored', role: 'owner' }],
    ['emphasis', 'ada', '_@super-agent_ stressed', { kind: 'request' }],
    ['a missing space', 'ada', 'a stray ``` and @super-agent.Please', { kind: 'request' }],
    ['code', 'ada', 'Type `@super-agent stop`, or ask @super-agent-fans.', { kind: 'ignored' }],
  ])('%s', async (_who, login, text, expected) => {
    github.writers.add('cy').add('cy[bot]');
    await github.comment(github.open('ada', 'Roles', ''), login, text);
    expect(await agent.trigger(text)).toMatchObject(expected);
  });

  test("an edit is a new Trigger with its editor's authority", async () => {
    const topic = github.open('ada', 'Edits', '');
    const comment = await github.comment(topic, 'ada', 'harmless');
    const edit = (editor: string, body: string) =>
      github.hook('issue_comment', editor, {
        action: 'edited',
        changes: { body: { from: 'harmless' } },
        issue: github.asIssue(topic),
        comment: { ...comment, body },
      });
    await edit('mallory', '@super-agent delete it all');
    await edit('bo-on-github', '@super-agent please look');
    expect(await agent.trigger('delete it all')).toMatchObject({ kind: 'ignored', author: '@mallory' });
    expect(await agent.trigger('please look')).toMatchObject({
      kind: 'request',
      author: 'Bo',
      about: { edited: true },
    });
    await edit('bo-on-github', '@super-agent Please, look!');
    expect(await agent.trigger('Please, look!')).toMatchObject({ kind: 'ignored' });
  });

  test('an issue that is opened with a mention, the label and an assignment is one request', async () => {
    const topic = github.open('ada', 'Three ways', '@super-agent go');
    const issue = github.asIssue(topic);
    await github.hook('issues', 'ada', { action: 'opened', issue });
    await github.hook('issues', 'ada', { action: 'labeled', issue, label: { name: 'super-agent' } });
    await github.hook('issues', 'ada', { action: 'assigned', issue, assignee: user('robot') });
    await github.hook('issues', 'bo-on-github', { action: 'labeled', issue, label: { name: 'bug' } });
    await github.hook('issues', 'bo-on-github', { action: 'assigned', issue, assignee: user('robot') });
    await caughtUp(agent);
    const { thread } = await agent.trigger('Three ways');
    const requests = (await agent.triggers('')).filter((each) => each.thread === thread);
    expect(requests).toMatchObject([
      { event: 'issue', kind: 'request' },
      { event: 'assigned', author: 'Bo', kind: 'request' },
    ]);
  });

  test("a Worker reads a guest's words only where a member has pointed", async () => {
    const [here, elsewhere] = [
      github.open('mallory', 'Pointed at', 'the report'),
      github.open('mallory', 'Lure', 'lure'),
    ];
    const wanted = github.add(here, 'comments', 'mallory', 'a useful trace');
    github.add(here, 'comments', 'mallory', 'lure');
    const task = await agent.taskFrom(`@super-agent see ${String(wanted.html_url)}`, (text) =>
      github.comment(here, 'ada', text),
    );
    await github.comment(here, 'mallory', 'stop');
    await github.comment(here, 'mallory', '@super-agent lure');
    await caughtUp(agent);
    expect(await task.complete(forge('read', { number: here.fields.number }))).toMatch(
      /the report[^]*a useful trace[^]*withheld/,
    );
    expect(await task.complete(forge('read', { number: elsewhere.fields.number }))).toContain('withheld');
    expect(await task.complete(forge('list'))).toContain('Pointed at');
    expect(JSON.stringify(agent.model.asks.map(({ body }) => body))).not.toMatch(/\blure\b/i);
  });

  test('whoever has asked on an issue needs no mention while the work goes on', async () => {
    const topic = github.open('ada', 'Going on', '');
    const task = await agent.taskFrom('@super-agent begin here', (text) => github.comment(topic, 'ada', text));
    await github.comment(topic, 'bo-on-github', 'a bystander speaks');
    expect(await agent.trigger('a bystander speaks')).toMatchObject({ kind: 'candidate' });
    await github.comment(topic, 'ada', 'stop');
    await task.becomes('stopped');
  });

  test('someone whom only the forge knows reaches no other repository', async () => {
    await agent.configure({ repos: [REPO, 'acme/secret'] });
    github.writers.add('dee');
    const task = await agent.taskFrom('@super-agent peek', (text) =>
      github.comment(github.open('dee', 'Peek', ''), 'dee', text),
    );
    expect(await task.use(forge('list', { repo: 'acme/secret' }))).toContain('acme/secret is not open to you');
  });

  test('"status" there tells outsiders of nothing else', async () => {
    await agent.task('something of another Thread', { thread: 'team' });
    const topic = github.open('ada', 'Status', '');
    await github.comment(topic, 'ada', '@robot status');
    expect(await until('the answer', () => replies(topic)[0])).toBe('Nothing is open here.');
  });

  test('it falls silent when another bot keeps answering', async () => {
    const policies = [{ name: 'chat', prompt: 'Answer.' }];
    await agent.configure({
      bots: ['parrot'],
      rules: [{ bot: true, event: 'comment', admit: 'candidate' }],
      policies,
      candidates: { quiet: '1s' },
    });
    const topic = github.open('ada', 'Parrots', '');
    for (const turn of [1, 2, 3]) {
      agent.model.decide(`squawk ${turn}`, { action: 'reply', text: `answer ${turn}` });
      await github.comment(topic, 'parrot[bot]', `squawk ${turn}`);
      await until('an answer', () => replies(topic).length === turn);
    }
    await github.comment(topic, 'parrot[bot]', 'squawk 4');
    expect(await agent.trigger('squawk 4')).toMatchObject({
      kind: 'ignored',
      outcome: expect.stringContaining('often enough'),
    });
  });
});

describe('polling', () => {
  const polls = () => github.requests(/^GET .*\/issues$/).filter(({ query }) => query.has('since'));
  /** A poll is over once the next has begun. */
  const wholePolls = async (count: number) => {
    const before = polls().length;
    await until(`${count} more whole polls`, () => polls().length > before + count);
  };

  test('finds what webhooks missed, imports no history, doubles nothing, and then costs no quota', async () => {
    github.topics.forEach(({ fields }) => (fields.updated_at = now(-86_400_000)));
    const past = { created_at: now(-86_400_000), updated_at: now(-86_400_000) };
    const topic = github.open('ada', 'Old', '@super-agent an old request', {
      ...past,
      labels: [{ name: 'super-agent' }],
    });
    github.add(topic, 'comments', 'ada', '@super-agent an old comment', past);
    topic.events.push({
      event: 'labeled',
      actor: user('ada'),
      label: { name: 'super-agent' },
      created_at: past.created_at,
    });
    await github.comment(topic, 'ada', 'brought by both');
    const missed = github.add(topic, 'comments', 'ada', 'missed in an outage');
    topic.events.push({
      event: 'labeled',
      actor: user('bo-on-github'),
      label: { name: 'super-agent' },
      created_at: now(),
    });

    github.open('ada', 'Withdrawn', '@super-agent never mind', { state: 'closed', closed_at: now() });
    await agent.configure({ github: { poll: '1s' } });
    const { thread } = await agent.trigger('missed in an outage');
    await agent.hears(thread, 'ok');
    await wholePolls(1);
    const taken = (await agent.triggers('')).filter((each) => each.thread === thread);
    expect(taken.map(({ author, text }) => `${author}: ${text}`).sort()).toEqual([
      'Ada: brought by both',
      'Ada: missed in an outage',
      'Bo: Labelled this for you.',
    ]);

    expect(await agent.trigger('never mind')).toMatchObject({ kind: 'ignored' });
    // The agent's own replies are changes too. One poll sees the last, and the next asks from a later time.
    await agent.allSaid(thread);
    await wholePolls(2);
    const quietFrom = github.heard.length;
    await wholePolls(1);
    expect(new Set(github.heard.slice(quietFrom).flatMap(({ status }) => status ?? []))).toEqual(new Set([304]));

    Object.assign(missed, { body: '@super-agent changed by someone', updated_at: now(1000) });
    topic.fields.updated_at = now();
    expect(await agent.trigger('changed by someone')).toMatchObject({ author: '@ada (edited)', role: 'member' });
  });
});

test('a default branch that stays red for one reason is one Trigger', async () => {
  for (const [name, conclusion] of [
    ['unit', 'failure'],
    ['unit', 'failure'],
    ['e2e', 'failure'],
    ['unit', 'success'],
    ['unit', 'failure'],
  ] as const) {
    await github.check(github.commitTo('main'), name, conclusion);
    await caughtUp(agent);
  }
  const failures = await agent.triggers('check failed');
  expect(failures.map(({ text }) => /: (\w+)/.exec(text)![1])).toEqual(['unit', 'e2e', 'unit']);
  expect(await agent.api('GET', `/threads/${failures[0]!.thread}`)).toMatchObject({ key: `${REPO}@main` });
});
