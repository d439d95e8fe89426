/** Which space an event of a shared channel goes to, on a real store. */
import { beforeEach, describe, expect, test } from '@jest/globals';
import { divertIfMoved, headingFor } from '../../activities/send-in-space.js';
import { addressOf } from '../../channels/feishu/address.js';
import { verbatim } from '../../domain/language.js';
import { asPerson, personNamed } from '../../domain/people/people.js';
import { parseSettings } from '../../domain/settings/settings.js';
import type { Address, DirectAddress } from '../../domain/spaces/addresses.js';
import { parseSpaceCommand } from '../../domain/spaces/present.js';
import { spacesOf } from '../../domain/spaces/spaces.js';
import { createIntake } from '../../intake/index.js';
import { chooseSpace, isFirstToHear, spacesHearing } from '../../intake/spaces/choose.js';
import { createSwitchboard } from '../../intake/spaces/switchboard.js';
import { useStore } from '../support/store.js';

const { db, sql } = await useStore();
const { spaces } = db;

const PEOPLE = ['Ada', 'Cy', 'Di', 'Ed'].map((name) => ({ name, slack: `U${name.toUpperCase()}` }));
const SHOP = { name: 'shop', people: ['Ada', 'Di'] };
const LEGAL = { name: 'legal', people: ['Cy', 'Di'], channels: ['CLAW'], repos: ['acme/contracts'] };
const [FIRST, SECOND] = ['', 'legal'];

const save = async (...listed: object[]) =>
  (await db.transaction((tx) => tx.settings.save(JSON.stringify({ people: PEOPLE, spaces: listed }), 'test'))).notices;

let count = 0;
const room = (id: string, post = `${id}/${++count}`): Address => ({ channel: 'slack', room: id, post });
const direct = (user: string, text = 'hello', more: Partial<DirectAddress> = {}): DirectAddress => ({
  ...{ channel: 'slack', user, text, cited: [] },
  ...{ post: `D/${++count}`, sentAt: count, ...more },
});
const inThread = (root: string) => ({ thread: { key: root, root } });
const choose = (address: Address) => chooseSpace(spaces, address);
const idOf = async (name: string) => personNamed(await db.read.settings.whole(), name).id;

/** The space has written to Di. Returns the id of its message. */
async function wrote(space: string, key: string, post = key): Promise<string> {
  const chat = await idOf('Di');
  return spaces.get(space).transaction(async (tx) => {
    const thread = await tx.threads.named('slack', key, { chat });
    await tx.outbox.say(thread.id, verbatim('News.'));
    const { id } = (await tx.outbox.next(thread.id))!;
    await tx.posts.add('slack', id, post);
    await tx.outbox.markSent(id);
    return id;
  });
}

async function heard(space: string, name: string, key: string, place: object = { room: 'CLAW' }) {
  const intake = createIntake(spaces.get(space));
  const author = asPerson(personNamed(await intake.settings(), name));
  const message = { channel: 'slack', event: 'message', bot: false, addressed: true, text: 'Please look.' };
  return intake.accept({ ...message, ...place, author, key: `${key}/version`, thread: key });
}

test('what came before there were spaces stays in the first, and nothing is noted until there are', async () => {
  await save();
  expect([await choose(room('CLAW', 'CLAW/old')), await choose(direct('UDI', 'space legal'))]).toEqual([FIRST, FIRST]);
  await heard(FIRST, 'Ada', 'CLAW/old');
  expect(await sql('SELECT FROM placements UNION ALL SELECT FROM present_spaces')).toEqual([]);
  await save(SHOP, LEGAL);
  expect(await choose(room('CLAW', 'CLAW/old'))).toBe(FIRST);
});

describe('with two spaces', () => {
  beforeEach(async () => {
    await save(SHOP, LEGAL);
    await choose(direct('UDI', 'space shop'));
  });

  test.each<[string, Address, string | undefined]>([
    ['a listed channel', room('CLAW'), SECOND],
    ['a channel that is listed nowhere', room('CDEV'), FIRST],
    ['a listed repository', { channel: 'github', repo: 'acme/contracts' }, SECOND],
    ['a repository that is listed nowhere', { channel: 'github', repo: 'acme/other' }, FIRST],
    ['a member of one space', direct('UCY'), SECOND],
    ['a member of both', direct('UDI'), FIRST],
    ['a member of none', direct('UED'), FIRST],
    ['a stranger', direct('UWHO'), FIRST],
    ["a switch to someone else's space", direct('UADA', 'space legal'), FIRST],
    ["a post of the agent's that no space knows", { channel: 'slack', echoOf: 'F404' }, undefined],
  ])('%s', async (_, address, space) => expect(await choose(address)).toBe(space));

  test('a switch holds from the moment that it was written, however late or often it is heard', async () => {
    const [missed, toLegal, after, back] = ['hello', 'space legal', 'hello', 'space shop'].map((text) =>
      direct('UDI', text),
    );
    expect([await choose(toLegal!), await choose(back!), await choose(toLegal!)]).toEqual([SECOND, FIRST, SECOND]);
    expect([await choose(missed!), await choose(after!), await choose(direct('UDI'))]).toEqual([FIRST, SECOND, FIRST]);
    await choose(direct('UDI', 'space legal', { isEdit: true }));
    expect(await choose(direct('UDI'))).toBe(FIRST);
  });

  test('a message that comes right behind a switch follows it, and both keep their order', async () => {
    const switchboard = createSwitchboard(spaces);
    const texts = ['space legal', 'one', 'two'];
    await Promise.all(texts.map((text) => switchboard.defer('slack/DDI', [{ text }], direct('UDI', text))));
    const arrivals = await spaces.get(SECOND).read.sources.arrivals('slack/DDI', 10);
    expect(arrivals.map(({ data }) => data)).toEqual(texts.map((text) => ({ text })));
  });

  test('a direct message goes to the space that holds what it is about, while its author is a member', async () => {
    const id = await wrote(SECOND, 'D/lease');
    await wrote(FIRST, 'D/stock');
    const addresses = () => [
      direct('UDI', 'and then?', inThread('D/lease')),
      direct('UDI', 'what of this?', { cited: ['D/lease'] }),
      direct('UDI', `what about ${id.toUpperCase()}?`, inThread('D/stock')),
    ];
    for (const address of addresses()) expect(await choose(address)).toBe(SECOND);
    expect(await choose(direct('UADA', `what about ${id}?`))).toBe(FIRST);
    expect(await choose({ channel: 'slack', echoOf: id })).toBe(SECOND);
    await choose(direct('UDI', 'space legal'));
    await save(SHOP, { ...LEGAL, people: ['Cy'] });
    for (const address of [...addresses(), direct('UDI')]) expect(await choose(address)).toBe(FIRST);
  });

  test('a reply follows its root before that is taken in, and then whichever space spoke last', async () => {
    await choose(direct('UDI', 'space legal', { post: 'D/mixed' }));
    await choose(direct('UDI', 'space shop'));
    for (const space of [SECOND, FIRST, SECOND]) {
      expect(await choose(direct('UDI', 'go on', inThread('D/mixed')))).toBe(space);
      await wrote(space === FIRST ? SECOND : FIRST, 'D/mixed', `D/${++count}`);
    }
  });

  test('a lone yes is for the space that wrote last', async () => {
    for (const space of [FIRST, SECOND]) {
      await wrote(space, `D/${++count}`);
      for (const text of ['yes', 'No.', '好', 'continue'])
        expect([text, await choose(direct('UDI', text))]).toEqual([text, space]);
      expect(await choose(direct('UDI', 'yes, and order more paper'))).toBe(FIRST);
    }
  });

  test('a repeat goes where the first delivery went, after a move', async () => {
    const [inChannel, fromCy] = [room('CLAW'), direct('UCY')];
    for (const address of [inChannel, fromCy]) await choose(address);
    expect(await isFirstToHear(spaces, SECOND, 'github', 'acme/contracts#1/comment/1')).toBe(true);
    const notices = await save({ ...SHOP, people: ['Ada', 'Cy'] }, { name: 'legal', people: [], channels: ['law'] });
    expect(notices).toContain('No space lists CLAW now, so what is said there goes to shop.');
    expect(notices).toContainEqual(expect.stringContaining('lists law, which can only be a scope of the API'));
    expect([await choose(inChannel), await choose(fromCy)]).toEqual([SECOND, SECOND]);
    expect([await choose(room('CLAW')), await choose(direct('UCY'))]).toEqual([FIRST, FIRST]);
    expect(await isFirstToHear(spaces, FIRST, 'github', 'acme/contracts#1/comment/1')).toBe(false);
  });

  test('a closed or deleted space keeps its channels and repositories until another lists them', async () => {
    const audit = { name: 'audit', people: ['Ed'], channels: ['CBOOKS', 'CTAX'], repos: ['acme/books'] };
    await save(SHOP, LEGAL, audit);
    const root = direct('UED');
    await choose(root);
    const places = async () => [
      await choose(room('CBOOKS')),
      await choose({ channel: 'github', repo: 'acme/books' }),
      await choose(room('CTAX')),
    ];
    await save(SHOP, LEGAL);
    expect(await places()).toEqual(['audit', 'audit', 'audit']);
    expect(await choose(direct('UED', 'one more thing', inThread(root.post!)))).toBe('audit');
    await save({ ...SHOP, channels: ['CTAX'] }, LEGAL);
    await save(SHOP, LEGAL);
    expect(await places()).toEqual(['audit', 'audit', FIRST]);
    await sql(`UPDATE spaces SET deleted = true WHERE key = 'audit'`);
    expect([...(await places()), await choose(root)]).toEqual([undefined, undefined, FIRST, undefined]);
    expect(await spacesHearing(spaces, { channel: 'slack', room: 'CBOOKS' })).toEqual([]);
  });

  test('a broken space holds up only what may be its own', async () => {
    await wrote(FIRST, 'D/shelves');
    await sql('ALTER TABLE space_legal.threads RENAME TO gone; ALTER TABLE space_legal.sources RENAME TO lost');
    try {
      expect(await choose(direct('UDI'))).toBe(FIRST);
      expect(await choose(direct('UDI', 'more', inThread('D/shelves')))).toBe(FIRST);
      await expect(choose(direct('UDI', 'more', inThread('D/lease')))).rejects.toThrow('another space does not answer');
      await createSwitchboard(spaces).setHealth('slack connection', 'It is down.');
      expect(await db.read.sources.hasProblem('slack connection')).toBe(true);
    } finally {
      await sql('ALTER TABLE space_legal.gone RENAME TO threads; ALTER TABLE space_legal.lost RENAME TO sources');
    }
  });

  test("a shared connection's health is shown in every space", async () => {
    for (const problem of ['It is down.', null]) {
      await createSwitchboard(spaces).setHealth('feishu connection', problem);
      for (const space of [FIRST, SECOND])
        expect(await spaces.get(space).read.sources.hasProblem('feishu connection')).toBe(problem !== null);
    }
  });

  test('a direct message names its space unless that is the present one', async () => {
    const heading = async (space: string, name: string, channel = 'slack') => {
      const [own, person] = [spaces.get(space), await idOf(name)];
      return headingFor(own, await own.transaction((tx) => tx.threads.openInChat(channel, person)));
    };
    expect(await heading(SECOND, 'Di')).toBe('From the space legal (reply to this message to answer there):\n\n');
    expect([await heading(FIRST, 'Di'), await heading(SECOND, 'Cy'), await heading(SECOND, 'Di', 'web')]).toEqual([
      '',
      '',
      '',
    ]);
  });

  test('what a space has to say in a channel that it has lost goes to whoever asked, and else to nobody', async () => {
    const { thread } = await heard(FIRST, 'Ada', 'CLAW/asked');
    async function say(options: object) {
      await db.transaction((tx) => tx.outbox.say(thread, verbatim('The result.'), options));
      const message = (await db.read.outbox.next(thread))!;
      expect(await divertIfMoved(db, await db.read.threads.get(thread), message)).toBe(true);
      return sql('SELECT chat, state FROM outbox WHERE id = $1', [message.id]);
    }
    expect(await say({})).toEqual([{ chat: await idOf('Ada'), state: 'pending' }]);
    expect(await say({ policy: 'silent-fix' })).toEqual([{ chat: null, state: 'dropped' }]);
  });
});

describe('the command', () => {
  const entries = ['shop', 'Legal Team', '法务'].map((name) => ({ name, people: [] }));
  const records = entries.map(({ name }, index) => ({ key: index ? `key${index}` : '', name, deleted: false }));
  const own = spacesOf(parseSettings(JSON.stringify({ spaces: entries })), records);

  test.each([
    ['space', 'show'],
    ['@super-agent Spaces?', 'show'],
    ['空间', 'show'],
    ['`space shop`', 'shop'],
    ['Space: "legal team".', 'Legal Team'],
    ['please switch to shop', 'shop'],
    ['空间　法务', '法务'],
    ['切换到法务空间。', '法务'],
    ['空间shop', 'shop'],
    ['space shpo', 'unknown'],
    ['space out the icons', undefined],
    ['switch to Postgres', undefined],
    ['空间不足', undefined],
    ['> space shop', undefined],
  ])('%s', (text, meant) => {
    const command = parseSpaceCommand(text, ['super-agent'], own);
    expect(command?.verb === 'switch' ? command.to.name : command?.verb).toBe(meant);
  });

  test('is an ordinary message where there are no spaces', () => {
    const alone = spacesOf(parseSettings(''), [{ key: '', name: null, deleted: false }]);
    for (const text of ['space', 'space legal']) expect(parseSpaceCommand(text, [], alone)).toBeUndefined();
  });
});

describe('a channel in settings', () => {
  const read = (entry: string) =>
    parseSettings(`spaces:\n  - name: shop\n    people: []\n    channels:\n      - ${entry}`).spaces[0]!.channels;

  test.each([
    ['https://acme.slack.com/archives/C012AB', 'C012AB'],
    ['https://acme.slack.com/archives/C012AB/p1700000000000100?thread_ts=1', 'C012AB'],
    ['https://app.slack.com/client/T0TEAM/G012AB', 'G012AB'],
    ['<#C012AB|legal>', 'C012AB'],
    ['https://applink.feishu.cn/client/chat/open?openChatId=oc_7d8a', 'oc_7d8a'],
  ])('%s is its id', (entry, id) => expect(read(entry)).toEqual([id]));

  test.each([
    ['"#legal"', "a channel's name can change"],
    ['#legal', "a channel's name can change"],
    ['https://applink.feishu.cn/client/chat/chatter/add_by_link?link_token=1', "does not hold a channel's id"],
  ])('%s is refused', (entry, cause) => expect(() => read(entry)).toThrow(cause));
});

test("a Feishu event that cannot be read is still its chat's", () => {
  const message = { chat_id: 'oc_1', message_id: 'om_1', chat_type: 'p2p', content: '{' };
  const sender = { sender_id: { open_id: 'ou_cy' } };
  expect(addressOf({ sender, message })).toMatchObject({ user: 'ou_cy', post: 'om_1', text: '' });
  expect(addressOf({ message: { chat_id: 'oc_1', content: 7 } })).toMatchObject({ room: 'oc_1' });
});
