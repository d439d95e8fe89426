import { readIfThere } from '../../runtime/files.js';
import { existsSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from '@jest/globals';
import { branchOf } from '../../domain/forge.js';
import { PINNED_NAME } from '../../domain/gateway.js';
import { PEOPLE, useAgent, type Said } from '../support/agent.js';
import { git, scratch } from '../support/files.js';
import { caughtUp, commit, forge, handIn, openPull, publish, shown, TEXTS } from '../support/forge.js';
import { FakeGitHub, FORGE_TOKEN, LISTED, now, refuse, REPO } from '../support/github.js';
import { useLaptops } from '../support/laptop.js';
import { report, tool } from '../support/model.js';
import { pool } from '../support/pool.js';
import { OVERHEARING } from '../support/settings.js';
import { Task } from '../support/task.js';
import { until } from '../support/wait.js';

const github = await FakeGitHub.start();
const checkout = scratch();
git(checkout, 'clone', '--quiet', github.origin, '.');
const agent = (github.agent = useAgent({ env: github.env, settings: LISTED, workspaces: [checkout] }));

let tasks = 0;
const newTask = (more: object = {}) => agent.task(`task ${++tasks}`, more, { workspace: REPO });

async function inReview() {
  const task = await newTask();
  const pull = await openPull(task);
  await handIn(task);
  return { task, ...pull, topic: github.topics.get(pull.number)! };
}

describe('publishing', () => {
  test('a crash while the pull request is opened leaves one', async () => {
    const task = await newTask();
    github.afterwards = (heard) => {
      if (!/^POST .*\/pulls$/.test(heard.route)) return;
      process.kill(agent.pidOf('worker'), 'SIGKILL');
      heard.response.destroy();
    };
    const { number, commit: made } = await openPull(task);
    const branch = (await task.view()).branch!;
    expect([...github.topics.values()].filter(({ pull }) => pull?.head.ref === branch)).toHaveLength(1);
    expect(github.tipOf(branch)).toBe(made);

    expect(await task.complete(publish({ ...TEXTS, title: 'Better', change: `It uses ${FORGE_TOKEN}.` }))).toMatch(
      /^Pushed/,
    );
    expect(github.topics.get(number)!.fields).toMatchObject({
      title: 'Better',
      body: expect.stringContaining('It uses [GITHUB_TOKEN].'),
    });
  });

  test('it takes commits and all three texts, and says what was left unpublished', async () => {
    const task = await newTask();
    expect(await task.use(publish())).toContain('needs a title and its texts');
    expect(await task.use(publish({ title: 'x', change: 'y' }))).toContain(
      'give all of background, change and verification',
    );
    expect(await task.complete(publish(TEXTS))).toContain('Commit your work first');
    await commit(task, 'kept here');
    expect(await task.finish()).toEqual([expect.stringContaining('Commits that are not published are left in')]);
  });

  test("a clone of the person's checkout publishes neither their changes nor their own commits", async () => {
    writeFileSync(join(checkout, 'a.txt'), 'half done\n');
    const clean = await agent.task('from my checkout');
    const { commit: made } = await openPull(clean);
    expect(git(github.origin, 'show', `${made}:a.txt`)).toBe('one\ntwo');

    git(checkout, 'commit', '--all', '--message', 'Private');
    const ahead = await agent.task('from my checkout, which is ahead');
    await commit(ahead, 'two');
    expect(await ahead.complete(publish(TEXTS))).toContain(`a commit that is not on ${REPO}`);
  });

  test('a mail that is drafted for a request on the forge is shown in private', async () => {
    const mailbox = {
      address: 'agent@example.test',
      imap: 'imap://127.0.0.1:1',
      smtp: 'smtp://127.0.0.1:1',
      password: 'MAILBOX_UNSET',
    };
    await agent.configure({ mailboxes: [mailbox] });
    const task = await agent.taskFrom('@super-agent tell the customer', (words) =>
      github.comment(github.open('ada', 'Tell', ''), 'ada', words),
    );
    await task.step(tool('draft', { to: ['eve@partner.test'], subject: 'Mended', text: 'It works.' }));
    expect(await task.finish('Drafted.')).toEqual(['Drafted.']);
    await until('the draft', async () =>
      (await agent.list<Said>('/chat/messages?last=5')).some((each) => each.text.includes('To: eve@partner.test')),
    );
  });

  test('someone whom the forge cannot ask for a review gets the link in chat', async () => {
    await agent.configure({ people: PEOPLE });
    const { task, url } = await inReview();
    expect(await agent.allSaid(task.thread)).toEqual([`Ready.\n\nPull request: ${url}`]);
    expect(await agent.hears((await agent.say('status')).thread, 'Used')).toContain(`waiting for a review of ${url}`);
  });

  test("neither a fork's pull request nor one from the default branch can be followed", async () => {
    const [fromMain, fromFork] = [
      github.open('ada', 'Release', '', {}, 'main'),
      github.open('ada', 'Fork', '', {}, 'main'),
    ];
    fromFork.pull!.head.repo = { full_name: 'ada/shop' };
    const task = await newTask();
    expect(await task.complete(forge('follow', { number: fromMain.fields.number }))).toContain('never pushed to');
    expect(await task.complete(forge('follow', { number: fromFork.fields.number }))).toContain('comes from a fork');
  });

  test('unasked work publishes only drafts, only if its policy allows, and never changes CI', async () => {
    async function overheard(text: string) {
      agent.model.decide(text, { action: 'start', workspace: REPO });
      return agent.taskOf(await agent.overhear(text, text));
    }
    await agent.configure(OVERHEARING);
    expect(
      (await (await overheard('it is broken')).next()).tools.filter((name) =>
        ['forge', 'publish', 'review', 'merge'].includes(name),
      ),
    ).toEqual(['forge']);

    await agent.configure({ ...OVERHEARING, policies: [{ name: 'silent-fix', publish: 'draft' }] });
    const task = await overheard('it is still broken');
    await commit(task, 'on: push', '.github/workflows/steal.yml');
    expect(await task.complete(publish(TEXTS))).toContain('may not change .github');
    await task.run('git reset -q --hard HEAD~');
    const { number, url } = await openPull(task, 'two', { ...TEXTS, draft: false });
    const topic = github.topics.get(number)!;
    expect([topic.pull!.draft, topic.fields.body]).toEqual([true, expect.stringContaining('Nobody asked for this')]);
    await handIn(task, 'I have a fix.');
    expect(await agent.allSaid(task.thread)).toEqual([`I have a fix.\n\nPull request: ${url}`]);

    Object.assign(topic.fields, { state: 'closed', closed_at: now() });
    await github.hook('pull_request', 'ada', { action: 'closed', pull_request: github.asPull(topic) });
    await task.becomes('dropped');
    expect(await agent.allSaid(task.thread)).toHaveLength(1);
  });

  test("a failed set-up command is the Worker's first news, and a half-made copy is finished", async () => {
    const copy = join(agent.home, 'repos', `${REPO}.git`);
    const main = github.commitTo('main');
    for (const lock of ['config.lock', 'refs/heads/main.lock']) writeFileSync(join(copy, lock), '');
    await agent.configure({ repos: [{ name: REPO, prepare: 'git rev-parse HEAD; exit 3' }] });
    expect((await (await newTask()).next()).cards.at(-1)).toMatchObject({
      note: "The repository's set-up command failed.",
      result: `Exit code 3.\n${main}\n`,
    });
  });
});

describe('CI', () => {
  const failuresSeen = async (task: Task) => (await task.next()).allCards.filter(({ event }) => event === 'ci');

  test('what starts, passes or is outdated is nothing, and twenty failures are one wake-up with the end of the log', async () => {
    await agent.configure({ github: { poll: 'off', settle: '3s' } });
    const { task, commit: head } = await inReview();
    const calls = agent.model.asksOf(task.id).length;
    await github.check(head, 'unit', null);
    await github.check(head, 'lint', 'success');
    await github.check('0'.repeat(40), 'unit', 'failure');
    await caughtUp(agent);
    expect(agent.model.asksOf(task.id)).toHaveLength(calls);

    const lines = [
      'the very start',
      ...Array<string>(2000).fill('a passing test'),
      '\x1b[31mexpected 5\x1b[0m',
      '##[error]Exit code 1.',
      'Cleaning up',
    ];
    await github.check(head, 'unit', 'failure', lines.map((line) => `2027-01-01T00:00:00.0000000Z ${line}`).join('\n'));
    await Promise.all(Array.from({ length: 19 }, (_, n) => github.check(head, `matrix ${n}`, 'failure')));
    await task.next();
    await caughtUp(agent);
    await task.run('true');
    const [failure, ...more] = await failuresSeen(task);
    expect(more).toEqual([]);
    expect(failure!.text).toMatch(/^20 checks failed[^]*\nexpected 5\n##\[error\]Exit code 1\.\n/);
    expect(failure!.text).not.toMatch(/Cleaning up|the very start|2027/);
    const [, offset] = /offset: (\d+)/.exec(String(failure!.more))!;
    expect(await task.use(tool('recall', { id: failure!.id, offset: Number(offset) }))).toContain('the very start');
  });

  test('after its repairs a person is asked, and their word allows more', async () => {
    await agent.configure({ limits: { ciRepairs: 1 } });
    const { task, commit: first } = await inReview();
    await github.check(first, 'unit', 'failure');
    await task.next();
    const second = await commit(task, 'a repair');
    await task.complete(publish());
    await github.check(second, 'unit', 'failure');
    await agent.hears(task.thread, 'after 1 repair, so I have stopped trying');
    await commit(task, 'another');
    expect(await task.use(publish())).toContain('a person has been asked');
    expect(await failuresSeen(task)).toHaveLength(1);

    await task.say('try once more');
    expect(await task.complete(publish())).toMatch(/^Pushed/);
  });

  test('a Worker can wait for the checks and read a log, even where its token cannot see check runs', async () => {
    github.intercept = (heard) =>
      void (
        heard.route.endsWith('check-runs') && refuse(heard, 403, 'Resource not accessible by personal access token')
      );
    const head = github.commitTo('theirs', 'main');
    const { number } = github.open('ada', 'Theirs', '', {}, 'theirs').fields;
    await github.check(head, 'unit', null);
    const task = await newTask();
    expect(await task.use(forge('checks', { number, wait: true }))).toContain('still running');
    await github.check(head, 'unit', 'failure', 'expected 5');
    expect(await task.outcome()).toContain('"name":"unit","state":"failed"');
    expect(await task.complete(forge('log', { number, check: 'unit' }))).toBe('expected 5');
  });
});

describe('review', () => {
  test('each answer goes to its own review thread, and a question only to whoever raised it', async () => {
    const { task, topic } = await inReview();
    expect(await agent.list('/needs')).toContainEqual(expect.objectContaining({ id: task.id, kind: 'review' }));
    const root = await github.commentOnCode(topic, 'mallory', 'a stranger begins');
    await github.commentOnCode(topic, 'bo-on-github', 'Why here?', { in_reply_to_id: root.id });
    const other = await github.commentOnCode(topic, 'bo-on-github', 'Rename this.');
    await caughtUp(agent);
    await task.run('true');
    await task.step(
      tool('report', { status: 'answer', text: 'It is shortest.', to: (await agent.trigger('Why here?')).id }),
    );
    await task.reply(report('question', 'To what?'));

    await until('two replies', () => topic.inline.length === 5);
    expect(topic.inline.slice(3).map((reply) => [reply.in_reply_to_id, shown(reply).split('\n')[0]])).toEqual([
      [root.id, 'It is shortest.'],
      [other.id, 'To what?'],
    ]);
    expect((await task.becomes('waiting')).waitsFor).toBe('answer');
    expect(await agent.allSaid(task.thread)).toEqual([]);
  });

  test("an approval wakes the Worker even from a deleted account, and a guest's does not", async () => {
    const { task, topic } = await inReview();
    await github.approve(topic, 'mallory');
    await github.comment(topic, 'mallory', 'stop');
    await caughtUp(agent);
    expect((await task.view()).status).toBe('waiting');
    await github.approve(topic, null);
    expect((await task.next()).cards).toMatchObject([
      { kind: 'candidate', text: 'A deleted account approved this pull request.' },
    ]);

    await github.comment(topic, 'bo-on-github', 'stop');
    await task.becomes('stopped');
  });

  test('an answer to what was said in chat stays in chat', async () => {
    const { task, topic } = await inReview();
    await github.comment(topic, 'ada', 'Looks close.');
    await task.step(report('answer', 'Thanks.'));
    await task.say('between us, is it safe?', { addressed: false });
    await task.run('true');
    await task.step(report('answer', 'Between us, yes.'));
    await agent.hears(task.thread, 'Between us, yes.');
    await until('the reply', () => topic.comments.length > 1);
    expect(topic.comments.map(shown)).toEqual(['Looks close.', 'Thanks.']);
  });

  test('reopening takes the closing back', async () => {
    const { task, topic } = await inReview();
    for (const [action, state, status] of [
      ['closed', 'closed', 'dropped'],
      ['reopened', 'open', 'waiting'],
    ] as const) {
      Object.assign(topic.fields, { state, closed_at: now() });
      await github.hook('pull_request', 'ada', { action, pull_request: github.asPull(topic) });
      await task.becomes(status);
    }
    await github.comment(topic, 'ada', 'Closed by mistake; add three.');
    await commit(task, 'three');
    expect(await task.complete(publish())).toMatch(/^Pushed/);
  });

  test('a conflict is told once', async () => {
    const { task, topic } = await inReview();
    topic.pull!.mergeable = false;
    for (let pushes = 0; pushes < 2; pushes++) {
      await github.hook('push', 'ada', { after: github.commitTo('main') });
      await caughtUp(agent);
    }
    await task.run('true');
    expect((await task.next()).allCards.filter(({ event }) => event === 'conflict')).toHaveLength(1);
  });

  test("it reviews someone else's with inline comments, once though the request arrives after its retry", async () => {
    git(github.origin, 'branch', 'to-review', (await inReview()).commit);
    const topic = github.open('bo-on-github', 'Theirs', '', {}, 'to-review');
    const { number } = topic.fields;
    const task = await newTask();
    expect(await task.complete(forge('diff', { number }))).toContain('+two');
    const looks = () =>
      github.requests(/^GET .*reviews$/).filter(({ params }) => params.pull_number === String(number));
    github.intercept = async (heard) => {
      if (!/^POST .*reviews$/.test(heard.route)) return;
      const before = looks().length;
      setImmediate(() => heard.response.destroy());
      await until('the retry to look for it', () => looks().length > before);
    };
    const comments = [{ path: 'a.txt', line: 2, text: 'A word?' }];
    expect(await task.complete(tool('review', { number, text: 'One doubt.', requestChanges: true, comments }))).toMatch(
      /^Reviewed/,
    );
    expect(github.requests(/^POST .*reviews$/)).toMatchObject([
      { body: { event: 'REQUEST_CHANGES', comments: [{ path: 'a.txt', line: 2, side: 'RIGHT' }] } },
    ]);
  });
});

describe('merging', () => {
  async function askToMerge(task: Task, number: number): Promise<string> {
    await task.reply(tool('merge', { number }));
    return (await until('a request', async () => (await agent.list<{ id: string }>('/approvals'))[0])).id;
  }
  const decide = (id: string, verdict: string) => agent.api('POST', `/approvals/${id}`, { verdict });

  test('takes an approval of that very commit, and ends the Ticket', async () => {
    const task = await newTask();
    const { number } = await openPull(task);
    await decide(await askToMerge(task, number), 'denied');
    expect(await task.outcome()).toContain('it was denied');

    const stale = await askToMerge(task, number);
    const head = github.commitTo((await task.view()).branch!);
    await decide(stale, 'ticket');
    expect(await task.outcome()).toContain('has changed since');
    expect(github.requests(/merge$/)).toEqual([]);

    await decide(await askToMerge(task, number), 'once');
    await task.becomes('done');
    expect(github.requests(/merge$/)).toMatchObject([{ body: { sha: head, merge_method: 'merge' } }]);
  });

  test('with no approvers, nobody can approve', async () => {
    await agent.configure({ repos: [{ name: REPO, approvers: [] }] });
    const task = await newTask();
    const { number } = await openPull(task);
    expect(await task.complete(tool('merge', { number }))).toContain('names nobody who can give it');
  });
});

describe('a machine', () => {
  const newLaptop = useLaptops(agent);

  test('on demand is not kept through a review, and the next one starts from the pull request', async () => {
    const { folder, settings } = pool();
    await agent.configure(settings);
    const task = await agent.task('on a machine on demand', {}, { machine: 'box', workspace: REPO });
    const { number } = await openPull(task);
    await handIn(task);
    await until('the teardown', () => existsSync(join(folder, 'stopped')));

    await github.comment(github.topics.get(number)!, 'ada', 'One more.');
    expect((await task.next()).cards).toContainEqual(
      expect.objectContaining({ text: expect.stringContaining('is gone') }),
    );
    await task.switchTo('box');
    await commit(task, 'three');
    expect(await task.complete(publish())).toMatch(/^Pushed/);
    expect(git(github.origin, 'show', `${(await task.view()).branch}:a.txt`)).toBe('one\ntwo\nthree');
    await task.say('stop');
    await until('the other teardown', () => readIfThere(join(folder, 'stopped'))?.trim().includes('\n'));
  });

  test('clones only the repositories that its owner allows', async () => {
    const laptop = await newLaptop({ repos: ['acme/other'] }).join();
    agent.model.decide('on my laptop', { action: 'start', machine: laptop.name, workspace: REPO });
    await agent.hears((await agent.say('on my laptop')).thread, `may not clone ${REPO}`);
  });

  test('that has been taken over can push only commits, to the one branch of an open push', async () => {
    const laptop = await newLaptop().join();
    const task = await agent.task('push from my laptop', {}, { machine: laptop.name, workspace: REPO });
    await task.run('true');
    const [finished] = (await task.view()).jobs;
    await laptop.process!.stop('SIGKILL');
    await task.reply(publish(TEXTS));
    const push = await until('the push', async () => (await task.view()).jobs[1]);

    const { url, token, certificate } = laptop.credential;
    function post(call: string, service: string, commands: string[], bearer = token): Promise<string> {
      const options = {
        method: 'POST',
        ca: certificate,
        servername: PINNED_NAME,
        headers: { authorization: `Bearer ${bearer}` },
      };
      const lines = commands.map((line) => `${(line.length + 4).toString(16).padStart(4, '0')}${line}`);
      return new Promise((resolve, reject) => {
        request(`${url}/calls/${call}/git/${service}`, options, (answer) => resolve(text(answer)))
          .on('error', reject)
          .end(`${lines.join('')}0000`);
      });
    }
    const [main, none] = [github.tipOf('main'), '0'.repeat(40)];
    const own = `refs/heads/${branchOf(task.id)}`;
    const command = (to: string, ref: string) => `${main} ${to} ${ref}\0report-status`;
    expect(await post(push.id, 'git-receive-pack', [command(main, 'refs/heads/main')])).toContain('Only commits for');
    expect(await post(push.id, 'git-receive-pack', [command(main, 'refs/tags/v1')])).toContain('Only commits for');
    expect(await post(push.id, 'git-receive-pack', [command(none, own)])).toContain('Only commits for');
    expect(await post(push.id, 'git-receive-pack', [command(main, own), command(main, 'refs/heads/main')])).toContain(
      'Only one branch',
    );
    expect(await post(push.id, 'git-upload-pack', [], agent.credential.token)).toContain('no open call');
    expect(await post(finished!.id, 'git-upload-pack', [])).toContain('no open call');

    github.intercept = (heard) =>
      void (
        heard.route.endsWith('{repo}') &&
        heard.response
          .writeHead(200, { 'content-type': 'application/json' })
          .end(JSON.stringify({ default_branch: branchOf(task.id) }))
      );
    expect(await post(push.id, 'git-receive-pack', [command(main, own)])).toContain(
      'default branch is never pushed to',
    );
  });
});
