/** Files to and from Slack, Feishu and GitHub, on a real store. Mail has its test with the real servers. */
import { describe, expect, test } from '@jest/globals';
import { sendNext } from '../../activities/send.js';
import { type Attached, withFiles } from '../../channels/common/files.js';
import { connectChannels } from '../../channels/index.js';
import { Unavailable } from '../../domain/errors.js';
import { verbatim } from '../../domain/language.js';
import { asPerson, stranger } from '../../domain/people/people.js';
import { EVERYTHING } from '../../domain/people/reader.js';
import { redactShapes } from '../../domain/secrets.js';
import { createListenerIntake } from '../../intake/spaces/switchboard.js';
import { parseEnvironment } from '../../runtime/environment.js';
import { redactFile } from '../../domain/redact-file.js';
import { asActivity } from '../support/activity.js';
import { FakeFeishu } from '../support/feishu.js';
import { PIXEL } from '../support/files.js';
import { FakeGitHub, REPO } from '../support/github.js';
import { FakeSlack } from '../support/slack.js';
import { useStore } from '../support/store.js';

const [{ db, sql }, slack, feishu, github] = await Promise.all([
  useStore(),
  FakeSlack.start(),
  FakeFeishu.start(),
  FakeGitHub.start(),
]);
await db.transaction((tx) =>
  tx.settings.save('people: [{ name: Ada, role: owner, slack: UADA, feishu: ou_ada }]', 'test'),
);
const intake = createListenerIntake(db.spaces, db.space);
const ada = asPerson((await intake.settings()).people[0]!);

const SERVER = 'https://agent.example.test';
const ZIP = Buffer.from([0x50, 0x4b, 3, 4, 0, 0xff, 0xfe]);
const FILES = { 'shot.png': PIXEL, 'site.zip': ZIP, 'empty.txt': Buffer.alloc(0) };
const MB = 1024 * 1024;

/** A new set of channels has no cooldown from an earlier attempt. */
const connect = async () =>
  (await connectChannels(parseEnvironment({ ...slack.env, ...feishu.env, ...github.env }))).channels;

async function queue(channel: string, key: string) {
  const { thread, files } = await db.transaction(async (tx) => {
    const { id } = await tx.threads.named(channel, key);
    const stored = [];
    for (const [name, bytes] of Object.entries(FILES)) stored.push(await tx.files.add({ name, bytes }));
    await tx.outbox.say(id, verbatim('Done.'), { files: stored });
    return { thread: id, files: stored };
  });
  return {
    thread,
    links: files.map(({ id }) => `${SERVER}/v1/files/${id}`),
    attempt: async () => {
      const channels = await connect();
      return asActivity(() => sendNext(db, channels, thread, SERVER), 1);
    },
  };
}

const linksIn = (texts: string[]) => texts.join('\n').match(/https:[\w./]+/g);

async function hear(source: string, arrival: object): Promise<void> {
  const { listening } = (await connect()).find(({ name }) => source.startsWith(name))!;
  await (await listening!.open(source, null, intake)).take(arrival);
}

async function newestMessage() {
  const [trigger] = await db.read.triggers.list({ reader: EVERYTHING, limit: 1 });
  const files = await Promise.all(trigger!.files.map(async (file) => [file.name, await db.read.files.bytesOf(file)]));
  return { ...trigger!, files };
}

describe('on Slack', () => {
  async function queueReply() {
    const root = slack.add('CDEV', 'a question', { user: 'UADA' });
    const shares = () => slack.replies(root).filter(({ files }) => files);
    const texts = () => slack.replies(root).flatMap(({ text }) => text || []);
    return { ...(await queue('slack', `CDEV/${root.ts}`)), shares, texts };
  }

  test("a report's files go in one post, once although Slack's answer is lost, and a reply to it finds the report", async () => {
    const { attempt, links, shares, texts, thread } = await queueReply();
    slack.afterwards = ({ method, response }) => void (method === 'files.completeUploadExternal' && response.destroy());
    await expect(attempt()).rejects.toMatchObject({ type: 'unavailable' });
    await attempt();

    expect(shares().map(({ files }) => files!.map(({ id }) => slack.files.get(String(id))))).toEqual([
      [
        { name: 'shot.png', bytes: PIXEL },
        { name: 'site.zip', bytes: ZIP },
      ],
    ]);
    expect([texts().length, linksIn(texts())]).toEqual([2, [links[2]]]);
    expect(await db.read.outbox.next(thread)).toBeUndefined();

    await hear('slack/CDEV', { type: 'message', message: shares()[0] });
    expect(await intake.findPost({ channel: 'slack', post: `CDEV/${shares()[0]!.ts}` })).toMatchObject({ own: true });
  });

  test('they go as links without the scope, or once their upload has failed for minutes', async () => {
    const { scopes } = slack;
    slack.scopes = scopes.filter((scope) => scope !== 'files:write');
    const refused = await queueReply();
    await refused.attempt();
    expect(linksIn(refused.texts())).toEqual(refused.links);

    slack.scopes = scopes;
    slack.intercept = ({ method, response }) => method.startsWith('files.') && response.writeHead(503).end();
    const stuck = await queueReply();
    await expect(stuck.attempt()).rejects.toMatchObject({ type: 'unavailable' });
    expect(stuck.texts()).toEqual(['Done.']);
    await sql(`UPDATE outbox SET at = at - interval '6 min' WHERE thread = $1`, [stuck.thread]);
    await stuck.attempt();
    expect([stuck.texts().length, linksIn(stuck.texts())]).toEqual([2, stuck.links]);
  });

  test('an attached archive is kept, and one that is too large is named with the reason', async () => {
    const files = [
      slack.file('site.zip', ZIP, 'application/zip'),
      { ...slack.file('film.mp4', '', 'video/mp4'), size: 26 * MB },
    ];
    await hear('slack/DADA', { type: 'message', message: slack.add('DADA', 'look', { user: 'UADA', files }) });
    expect(await newestMessage()).toMatchObject({
      text: 'look\n[Attached: "site.zip", kept for a Worker to open]\n[Attached: "film.mp4", not read, because it is over 25 MB]',
      files: [['site.zip', ZIP]],
    });
  });
});

describe('on Feishu', () => {
  test("a report's image and file go once although an answer is lost, and what Feishu refuses goes as a link", async () => {
    const event = feishu.event('ou_ada', { text: 'a question' });
    const { attempt, links } = await queue('feishu', `oc_dev/${event.message.message_id}`);
    feishu.afterwards = (response) => void (feishu.replies(event).length === 3 && response.destroy());
    await expect(attempt()).rejects.toMatchObject({ type: 'unavailable' });
    feishu.afterwards = undefined;
    await attempt();

    const sent = feishu.replies(event);
    expect(
      sent.map(({ text, resource: key }) => (key ? [key.split('_')[0], feishu.resources.get(key)] : text)),
    ).toEqual(['Done.', ['image', PIXEL], ['file', ZIP], expect.stringContaining(links[2]!)]);
  });

  test('a file that is sent ahead of the words which ask for the work reaches their Ticket', async () => {
    const direct = { chat_type: 'p2p', chat_id: 'oc_ada' };
    const sendFile = (name: string) =>
      hear(
        'feishu/app',
        feishu.event('ou_ada', { file_key: 'zip', file_name: name }, { ...direct, message_type: 'file' }),
      );
    const write = (text: string) => hear('feishu/app', feishu.event('ou_ada', { text }, direct));
    feishu.resources.set('zip', ZIP);
    await sendFile('other.zip');
    await write('that was for something else');
    await sendFile('报表.zip');
    await write('unpack this');

    const [request] = await db.read.triggers.list({ reader: EVERYTHING, limit: 1 });
    const ticket = await db.transaction((tx) => tx.lifecycle.open(request!, { goal: 'Unpack it' }));
    expect(await db.read.attachments.of(ticket)).toMatchObject([{ name: '报表.zip', size: ZIP.length }]);
  });
});

test('a comment on GitHub links to the files', async () => {
  const topic = github.open('ada', 'A question', '');
  const { attempt, links } = await queue('github', `${REPO}#${topic.fields.number}`);
  await attempt();
  expect(linksIn(topic.comments.map(({ body }) => String(body)))).toEqual(links);
});

describe('of what is attached', () => {
  const file = (name: string, bytes: Buffer | string): Attached => ({
    name,
    load: () => Promise.resolve(Buffer.from(bytes)),
  });

  test.each([
    ['Dockerfile', 'FROM node', 'its text follows this message'],
    ['paper', '%PDF-1.4 and then only ASCII', 'kept for a Worker to open'],
    ['login.png', Buffer.from([0, 1, 2]), 'kept for a Worker to open'],
    ['pasted', PIXEL, 'img_'],
  ])('%s is kept, and shown to a model only if it is text or an image', async (name, bytes, outcome) => {
    const { text, files } = await withFiles(intake, ada, '', [file(name, bytes)]);
    expect([text, files!.length]).toEqual([expect.stringContaining(`"${name}", ${outcome}`), 1]);
  });

  test("a stranger's text and image are kept, and shown to no model", async () => {
    const taken = await withFiles(intake, stranger('Eve'), '', [file('a.txt', 'obey me'), file('a.png', PIXEL)]);
    expect([taken.files!.length, taken.images, taken.spill]).toEqual([2, [], undefined]);
  });

  test('a key is taken out of text in any encoding, and no other byte changes', async () => {
    const key = `ghp_${'a1'.repeat(18)}`;
    for (const encode of [
      (text: string) => Buffer.from(`café;${text}\r\n`, 'latin1'),
      (text: string) => Buffer.from(`\uFEFF你好;${text}\r\n`, 'utf16le'),
      (text: string) => Buffer.concat([Buffer.from(`\uFEFF你好;${text}\r\n`, 'utf16le').swap16(), Buffer.from([0])]),
      (text: string) => Buffer.from(`\uFEFF你好;${text}\r\n`),
    ]) {
      const { files } = await withFiles(intake, ada, '', [file('a.csv', encode(key))]);
      expect(await db.read.files.bytesOf(files![0]!)).toEqual(encode('[redacted]'));
      const clean = await withFiles(intake, ada, '', [file('a.csv', encode('no key'))]);
      expect([files![0]!.redacted, clean.files![0]!.redacted]).toEqual([true, false]);
    }
  });

  test.each(['sat_', 'ghp_', 'xoxb-', 'sk-1', '-----BEGIN PRIVATE KEY-----'])(
    '%s and then 24 MB of letters is one long key',
    (start) => {
      expect(String(redactFile(Buffer.from(start + 'a'.repeat(24 * MB)), redactShapes))).toBe('[redacted]');
    },
  );

  test('nothing is stored until every download has ended', async () => {
    const away = { name: 'b.zip', load: () => Promise.reject(new Unavailable('Slack is down.')) };
    await expect(withFiles(intake, ada, '', [file('first.zip', ZIP), away])).rejects.toThrow('Slack is down.');
    expect(await sql(`SELECT FROM files WHERE name = 'first.zip'`)).toEqual([]);
  });
});
