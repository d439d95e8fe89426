import { generateKeyPairSync, verify } from 'node:crypto';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { type TriggerView, useAgent, useAgents } from '../support/agent.js';
import { scratch } from '../support/files.js';
import { shown } from '../support/forge.js';
import { FakeGitHub, type Heard, LISTED, refuse, type Topic } from '../support/github.js';
import { withSql } from '../support/history.js';
import { report } from '../support/model.js';
import { until } from '../support/wait.js';

const github = await FakeGitHub.start();
const isComment = ({ route }: Heard) => /^POST .*\/comments$/.test(route);
const replies = (topic: Topic) => topic.comments.filter((each) => each.user?.login === github.self).map(shown);

/** Ada asks on a new issue, and the Router answers "ok". */
async function ask(text: string) {
  const topic = github.open('ada', 'An issue', '');
  await github.comment(topic, 'ada', `@super-agent ${text}`);
  return { topic, thread: (await github.agent.trigger(text)).thread };
}

describe('with a token', () => {
  const agent = useAgent({ env: github.env, settings: LISTED });
  beforeAll(() => void (github.agent = agent));

  test('a locked issue drops its message and shows that, and others go on', async () => {
    const locked = String(github.topics.size + 1);
    github.intercept = (heard) =>
      void (
        heard.params.issue_number === locked &&
        isComment(heard) &&
        refuse(heard, 403, 'Unable to create comment because issue is locked.')
      );
    const [first, second] = [await ask('on a locked one'), await ask('on an open one')];
    expect(await agent.allSaid(second.thread)).toEqual(['ok']);
    expect(await agent.allSaid(first.thread)).toEqual([]);
    expect(await agent.api('GET', `/threads/${first.thread}`)).toMatchObject({
      dropped: [{ text: 'ok', problem: expect.stringContaining('issue is locked') }],
    });
  });

  test('a reply waits for a permission that the token lacks', async () => {
    github.intercept = (heard) =>
      void (isComment(heard) && refuse(heard, 403, 'Resource not accessible by personal access token'));
    const { thread } = await ask('with a token that only reads');
    await agent.problem('Replies wait');
    github.intercept = undefined;
    expect(await agent.allSaid(thread)).toEqual(['ok']);
  });

  test('after a long outage, reactions and questions that are past expire, and results go out', async () => {
    const topic = github.open('ada', 'An outage', '');
    let down = true;
    github.intercept = (heard) => void (down && refuse(heard, 503, 'Unavailable'));
    const task = await agent.taskFrom('@super-agent through an outage', (text) => github.comment(topic, 'ada', text));
    await task.reply(report('question', 'Which one?'));
    await task.becomes('waiting');
    // A stranger cannot be looked up now, and holds up nobody.
    await github.comment(topic, 'stranger', 'during the outage');
    await github.comment(topic, 'ada', '@super-agent the first');
    await task.reply(report('done', 'The first it is.'));
    await agent.recorded((await agent.list<TriggerView>('/triggers?kind=report')).at(0)!.id, 'relayed');
    await task.becomes('done');
    expect(await agent.hears((await agent.say('status')).thread, 'Used today')).toContain('is down or out of reach');

    await withSql(agent, `UPDATE outbox SET at = at - interval '1 day' WHERE state = 'pending'`);
    const reactions = github.requests(/reactions$/).length;
    down = false;
    await agent.allSaid(task.thread);
    expect(replies(topic)).toEqual(['The first it is.']);
    expect(
      github
        .requests(/reactions$/)
        .slice(reactions)
        .filter(({ status }) => status),
    ).toEqual([]);
    await agent.trigger('during the outage');
  });
});

describe('as an App', () => {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keyFile = join(scratch({ 'app.pem': privateKey.export({ type: 'pkcs1', format: 'pem' }) }), 'app.pem');
  const app = { ...github.env, GITHUB_TOKEN: undefined, GITHUB_APP_ID: '42', GITHUB_APP_PRIVATE_KEY: keyFile };
  const newAgent = useAgents();

  test('each repository gets a token of its own, which is renewed before it runs out', async () => {
    const agent = (github.agent = await (await newAgent({ env: app, settings: LISTED })).start());
    Object.assign(github, { self: 'robot[bot]', tokenLifeMs: 60_000 });
    const minted = () => github.requests(/access_tokens$/);
    await until('a token', () => minted()[0]);
    const [head = '', claims = '', signature = ''] = minted()[0]!
      .authorization.replace(/^bearer /i, '')
      .split('.');
    expect(verify('sha256', Buffer.from(`${head}.${claims}`), publicKey, Buffer.from(signature, 'base64url'))).toBe(
      true,
    );
    expect(minted()[0]!.body).toEqual({ repositories: ['shop'] });

    // The first may last, so it is withdrawn.
    let withdrawn = false;
    github.intercept = (heard) =>
      void (!withdrawn && isComment(heard) && (withdrawn = true) && refuse(heard, 401, 'Bad credentials'));
    const topic = github.open('ada', 'For the App', '');
    const task = await agent.taskFrom('@robot as an App', (text) => github.comment(topic, 'ada', text));
    expect(await task.run('cat a.txt')).toBe('Exit code 0.\none\n');
    await task.step(report('answer', 'First.'));
    await task.finish('Second.');
    expect(replies(topic)).toEqual(['First.', 'Second.']);
    const used = github.heard
      .filter(isComment)
      .slice(-3)
      .map(({ authorization }) => authorization);
    expect(used).toEqual(Array(3).fill(expect.stringMatching(/^Bearer installation-/)));
    expect(new Set(used).size).toBe(3);
  });

  test('a key that is none is refused at the start', async () => {
    const agent = await newAgent({ env: { ...app, GITHUB_APP_PRIVATE_KEY: '-----BEGIN RSA PRIVATE KEY-----' } });
    expect(await agent.cli(['start'])).toMatchObject({
      code: 1,
      output: expect.stringContaining('GITHUB_APP_PRIVATE_KEY is no private key'),
    });
  });
});
