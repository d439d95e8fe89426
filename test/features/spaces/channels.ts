/** One Slack app, one Feishu app and one forge serve both spaces. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { beforeEach, expect, test } from '@jest/globals';
import pg from 'pg';
import { beginIn } from '../../../store/spaces/schemas.js';
import { FakeFeishu, MENTION } from '../../support/feishu.js';
import { forge } from '../../support/forge.js';
import { FakeGitHub, REPO } from '../../support/github.js';
import { report } from '../../support/model.js';
import { hasSharedPostgres } from '../../support/shared.js';
import { FakeSlack, type Post } from '../../support/slack.js';
import { runSql, tablesHolding } from '../../support/sql.js';
import { Task } from '../../support/task.js';
import type { TicketView, TriggerView } from '../../support/views.js';
import { until } from '../../support/wait.js';
import { LEGAL, type Organisation, SETTINGS, SHOP } from './organisation.js';

export async function startServices() {
  const [slack, feishu, github] = await Promise.all([FakeSlack.start(), FakeFeishu.start(), FakeGitHub.start()]);
  return { slack, feishu, github, env: { ...slack.env, ...feishu.env, ...github.env } };
}

const CONTRACTS = 'acme/contracts';
const people = SETTINGS.people.map((person) => {
  const login = person.name.toLowerCase();
  return { ...person, slack: `U${login.toUpperCase()}`, feishu: `ou_${login}`, github: login };
});
const OF_LEGAL = { channels: ['https://acme.slack.com/archives/CLAW', 'oc_law'], repos: [CONTRACTS] };

export function testChannels(
  organisation: Organisation,
  { slack, feishu, github }: Awaited<ReturnType<typeof startServices>>,
): void {
  const { agent } = organisation;
  github.agent = agent;
  const contracts = github.addSibling(CONTRACTS);
  const configure = (shop: object = {}, legal: object = OF_LEGAL) =>
    agent.configure({
      people,
      repos: [REPO],
      github: { poll: 'off' },
      spaces: [
        { ...SHOP, ...shop },
        { ...LEGAL, ...legal },
      ],
    });
  beforeEach(() => configure());

  /** A space is named once for each of its Triggers with these words. */
  async function spacesWith(words: string): Promise<string[]> {
    const found = [];
    for (const space of ['shop', 'legal']) {
      const rows = await runSql(
        agent.databaseUrl,
        `SELECT FROM ${space === 'shop' ? '' : 'space_legal.'}triggers WHERE strpos(text, $1) > 0`,
        [words],
      );
      found.push(...rows.map(() => space));
    }
    return found;
  }
  const answerTo = async (post: Post) => (await until('an answer', () => slack.replies(post)[0])).text;
  const allTakenIn = () =>
    until('every arrival to be taken in', async () => {
      const waiting = await runSql(
        agent.databaseUrl,
        'SELECT FROM arrivals UNION ALL SELECT FROM space_legal.arrivals',
      );
      return waiting.length === 0;
    });

  test("what is said in a space's channel, group or repository is answered there, and is in no table of the first", async () => {
    const files = [slack.file('terms.txt', 'quokka, in a file', 'text/plain')];
    const post = await slack.say('UCY', 'CLAW', '<@UAGENT> quokka on Slack', { files });
    await slack.emit({ type: 'message', channel: 'CLAW', ts: 'quokka', user: 'UCY', text: 'quokka' });
    const event = await feishu.emit(
      feishu.event('ou_cy', { text: '@_user_1 quokka on Feishu' }, { chat_id: 'oc_law', mentions: MENTION }),
    );
    const direct = await feishu.emit(
      feishu.event('ou_cy', { text: 'quokka in private' }, { chat_id: 'oc_cy', chat_type: 'p2p' }),
    );
    const issue = contracts.open('cy', 'Terms', '');
    await contracts.comment(issue, 'cy', '@super-agent quokka on the forge');

    expect(await answerTo(post)).toBe('ok');
    await until('the other answers', () => feishu.replies(event)[0] && feishu.replies(direct)[0] && issue.comments[1]);
    expect(await spacesWith('quokka ')).toEqual(['legal', 'legal', 'legal', 'legal']);
    expect(await tablesHolding(agent.databaseUrl, 'quokka')).toEqual([]);
    expect(await organisation.list<TriggerView>('Cy', '/triggers')).toContainEqual(
      expect.objectContaining({ event: 'unreadable' }),
    );
  });

  test('a person changes their present space, and can still hear from and answer the other', async () => {
    const say = (text: string, more = {}) => slack.say('UDI', 'DDI', text, more);
    expect(await answerTo(await say('space'))).toContain('go to the space shop. Yours are shop, legal.');
    agent.model.decide('review the wombat lease', { action: 'start', goal: 'wombat' });
    const switched = await say('space legal');
    const asked = await say('review the wombat lease');
    expect(await answerTo(switched)).toBe('Your direct messages now go to the space legal.');
    const { id, thread } = await until('a Ticket', async () =>
      (await organisation.list<TicketView>('Di', '/tickets?space=legal')).find(({ goal }) => goal === 'wombat'),
    );
    const task = new Task(agent, id, thread, '');
    expect(await task.complete(forge('list', { repo: REPO }))).toContain(`${REPO} is not open to you`);

    expect(await answerTo(await say('space shop'))).toContain('shop');
    await task.reply(report('question', 'Which wombat?'));
    const question = await slack.posted('Which wombat?');
    expect([question.thread_ts, question.text]).toEqual([asked.ts, expect.stringMatching(/^From the space legal:/)]);
    await slack.emit(question);
    await say('the northern wombat', { thread_ts: asked.ts });
    await task.askedWith(({ text }) => text === 'the northern wombat');
    await say(`stop ${id}`);
    await task.becomes('stopped');
    expect(await tablesHolding(agent.databaseUrl, 'wombat')).toEqual([]);
    expect(await answerTo(await slack.say('UDI', 'CDEV', '<@UAGENT> space legal'))).not.toContain('legal');
  });

  test('over the API the command says where the chat is, and changes nothing', async () => {
    const { thread } = await organisation.say('Di', 'space legal');
    expect(await agent.allSaid(thread)).toEqual([
      expect.stringMatching(/is in the space shop. Yours are shop, legal.*--space/),
    ]);
    expect(await answerTo(await slack.say('UDI', 'DDI', 'space'))).toContain('go to the space shop.');
  });

  test('a catch-up brings each space what it missed, and nothing runs again after a move or a switch', async () => {
    const heard = [
      await slack.say('UDI', 'CLAW', '<@UAGENT> numbat heard'),
      await slack.say('UDI', 'DDI', 'bilby heard'),
    ];
    const issue = contracts.open('di', 'Fees', '');
    const comment = await contracts.comment(issue, 'di', '@super-agent dingo heard');
    await Promise.all(heard.map(answerTo));
    await until('an answer on the forge', () => issue.comments[1]);

    await configure({ channels: ['CLAW'], repos: [CONTRACTS] }, { channels: ['CNEW'] });
    const missed = [
      slack.add('CNEW', '<@UAGENT> numbat missed', { user: 'UCY' }),
      slack.add('DDI', 'space legal', { user: 'UDI' }),
      slack.add('DDI', 'bilby missed', { user: 'UDI' }),
    ];
    await slack.disconnect();
    await Promise.all(missed.map(answerTo));
    for (const post of heard) await slack.emit(post);
    await contracts.hook('issue_comment', 'di', { action: 'created', issue: contracts.asIssue(issue), comment });
    await allTakenIn();
    const words = ['numbat heard', 'dingo heard', 'bilby heard', 'numbat missed', 'bilby missed'];
    expect(await Promise.all(words.map(spacesWith))).toEqual([['legal'], ['legal'], ['shop'], ['legal'], ['legal']]);
  });

  test('a Ticket loses a channel and a repository that move, and its result goes to whoever asked', async () => {
    const task = await agent.taskFrom(
      '@super-agent count the stock',
      () => slack.say('UBO', 'CDEV', '<@UAGENT> count the stock'),
      { workspace: REPO },
    );
    expect(await task.run('git fetch origin')).toMatch(/^Exit code 0/);
    await agent.configure({ people, spaces: [SHOP, { ...LEGAL, channels: ['CDEV'], repos: [REPO] }] });
    expect(await task.run('git fetch origin')).not.toMatch(/^Exit code 0/);
    await task.reply(report('done', 'Forty crates.'));
    expect((await slack.posted('Forty crates.')).channel).toBe('DBO');
  });

  test('calendars of one name are each read for their own space', async () => {
    const startsAt = new Date(Date.now() + 300_000).toISOString().replace(/[-:]|\.\d+/g, '');
    const feeds = createServer(({ url = '' }, response) => {
      const event = ['UID:one', `DTSTART:${startsAt}`, 'DURATION:PT1H', `SUMMARY:Meeting on ${url.slice(1)}`];
      response.end(['BEGIN:VCALENDAR', 'BEGIN:VEVENT', ...event, 'END:VEVENT', 'END:VCALENDAR'].join('\r\n'));
    });
    await once(feeds.listen(0, '127.0.0.1'), 'listening');
    const reading = (subject: string) => ({
      calendars: [
        { name: 'work', owner: 'Di', ics: `http://127.0.0.1:${(feeds.address() as AddressInfo).port}/${subject}` },
      ],
    });
    try {
      await configure(reading('shelves'), reading('patents'));
      await until('both meetings', async () => (await spacesWith('Meeting on')).length === 2);
      expect([await spacesWith('shelves'), await spacesWith('patents')]).toEqual([['shop'], ['legal']]);
    } finally {
      feeds.close().closeAllConnections();
    }
  });

  // The embedded database has one session, which an open transaction would keep from everyone.
  (hasSharedPostgres ? test : test.skip)("the first space's write lock holds up no other's events", async () => {
    const holder = new pg.Client(agent.databaseUrl);
    await holder.connect();
    await holder.query(beginIn(''));
    const waiting = slack.say('UBO', 'CDEV', '<@UAGENT> anyone in the shop?');
    try {
      expect(await answerTo(await slack.say('UCY', 'CLAW', '<@UAGENT> anyone in legal?'))).toBe('ok');
    } finally {
      await holder.end();
    }
    expect(await answerTo(await waiting)).toBe('ok');
  });
}
