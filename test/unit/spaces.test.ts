import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { peerId } from '../../domain/peers/peers.js';
import { renameReferences } from '../../domain/settings/rename.js';
import { parseSettings } from '../../domain/settings/settings.js';
import { identifySpaces, type SpaceRecord } from '../../domain/spaces/identify.js';
import { inSpace, newSpaceKey, spaceOf } from '../../domain/spaces/keys.js';
import { doubtsAboutEntries } from '../../domain/spaces/notices.js';
import { spacesOf } from '../../domain/spaces/spaces.js';
import { workflowId, type Wakeup } from '../../domain/workflows.js';
import { DIRECTORY } from '../../store/spaces/schemas.js';
import { runSql } from '../support/sql.js';
import { createEmptyDatabase, type EmptyDatabase, openStore, serveEmbeddedDatabase } from '../support/store.js';
import { until } from '../support/wait.js';

const PEOPLE = 'people: [{name: Ada, role: owner}, {name: Bo}]\n';
const withSpaces = (shop: string, legal: string, top = '') =>
  `${PEOPLE}${top}\nspaces:\n- {name: shop, people: [Ada], ${shop}}\n- {name: legal, people: [bo], ${legal}}`;
const RECORDS: SpaceRecord[] = [
  { key: '', name: 'shop', doomed: false, deleted: false },
  { key: 'legal', name: 'legal', doomed: false, deleted: false },
  { key: 'ops', name: 'ops', doomed: true, deleted: true },
];

describe('settings', () => {
  test('limits pass to every space key by key, and lists and prompts to the first alone', () => {
    const top = 'repos: [a/top]\nprompts: {router: Sell., worker: Test.}\nlimits: {workers: 3, jobTime: 1h}';
    const yaml = withSpaces('repos: [a/own], prompts: {worker: Ship.}', 'limits: {jobTime: 5m}', top);
    const [shop, legal] = spacesOf(parseSettings(yaml), RECORDS).map(({ settings }) => settings);
    expect(shop).toMatchObject({
      people: [{ name: 'Ada' }],
      repos: [{ name: 'a/top' }, { name: 'a/own' }],
      prompts: { router: { add: 'Sell.' }, worker: { add: 'Ship.' } },
      limits: { workers: 3, jobTime: 3_600_000 },
    });
    expect(legal).toMatchObject({ people: [{ name: 'Bo' }], repos: [], limits: { workers: 3, jobTime: 300_000 } });
    expect(legal!.prompts).toEqual({ channels: {} });
  });

  test.each([
    [withSpaces('', 'repos: [A/B]', 'repos: [a/b]'), 'spaces.1.repos.0: the space shop has a/b already'],
    [withSpaces('channels: [C1]', 'channels: [C1]'), 'the space shop has C1 already'],
    [withSpaces('', '', 'policies: [{name: assistant, people: [Bo]}]'), 'Bo is not in the space shop'],
    [withSpaces('', 'limits: {workers: 0}'), 'line 5: spaces.1.limits.workers'],
    [withSpaces('', 'models: {}'), 'there is no such key'],
    [`${PEOPLE}spaces: [{name: a, people: []}, {name: A, people: []}]`, 'two spaces have the same name'],
  ])('a mistake is named: %#', (yaml, problem) => {
    expect(() => parseSettings(yaml)).toThrow(problem);
  });

  test.each([
    [withSpaces('peers: [legal, outsider]', 'peers: [shop]'), []],
    [withSpaces('', '', 'peers: [legal]'), ['once it lists shop']],
    [withSpaces('peers: [law]', 'formerly: law, peers: [shop]'), ['is called legal now', 'once it lists legal']],
    [withSpaces('peers: [{name: legl, description: contracts}]', ''), ['cannot be asked']],
    [withSpaces('', '').replace('[bo]', '[Bob]'), ['names Bob, who is not under people']],
  ])('what is allowed, but was hardly meant, is pointed out: %#', (yaml, doubts) => {
    expect(doubtsAboutEntries(parseSettings(yaml))).toEqual(doubts.map((each) => expect.stringContaining(each)));
  });

  test('a person who is renamed stays in their spaces', () => {
    const yaml = withSpaces('', '');
    const before = parseSettings(yaml);
    const renamed = renameReferences(yaml, before, { person: before.people[1]!, to: 'Bob' });
    expect(parseSettings(renamed).spaces[1]!.people).toEqual(['Bob']);
  });

  test.each([
    ['shop, legal, Ops', ['', 'legal', 'ops_2']],
    ['shop, 法务, 财务', ['', 'space', 'space_2']],
    ['store<shop, law<legal', ['', 'legal']],
    ['store, legal', 'formerly: shop'],
    ['legal, shop', 'shop must stay first'],
    ['shop, legal, law<legal', 'two entries mean the space legal'],
  ])('the entries %s mean %j', (names, expected) => {
    const entries = names
      .split(', ')
      .map((each) => ({ name: each.split('<')[0], formerly: each.split('<')[1], people: [] }));
    const keys = () => identifySpaces(parseSettings(JSON.stringify({ spaces: entries })).spaces, RECORDS, true);
    if (typeof expected === 'string') expect(keys).toThrow(expected);
    else expect(keys()).toEqual(expected);
  });

  test("no id of the first space is taken for another's, whatever its key holds", () => {
    for (const key of [undefined, 'email/a:b@example.test', 'legal:router']) {
      expect(spaceOf(workflowId('', 'listen', key))).toBe('');
      const space = newSpaceKey('R&D: "Zürich" -- east', []);
      expect(spaceOf(inSpace(space, workflowId('', 'listen', key)))).toBe('r_d_zurich_east');
    }
  });
});

// The embedded database has one session, which all connections share with its search path.
describe.each([
  ["the suites' database", createEmptyDatabase],
  ['the embedded database', serveEmbeddedDatabase],
])('in %s', (_, create) => {
  let database: EmptyDatabase;
  let db: Awaited<ReturnType<typeof openStore>>;
  const wakeups: Wakeup[] = [];
  const stores = () => [db.spaces.first, db.spaces.get('legal')];

  beforeAll(async () => {
    database = await create();
    db = await openStore(database.url, (wakeup) => wakeups.push(wakeup));
    await db.transaction((tx) => tx.settings.save(withSpaces('', ''), 'a test'));
    // Making the schema takes the embedded database's one session for a while.
    await db.spaces.get('legal').read.settings.current();
  });
  afterAll(async () => {
    await db.close();
    await database.remove();
  });

  test('reads and writes of two spaces, all at once, each stay in their own', async () => {
    const keys = Array.from({ length: 20 }, (_each, index) => `thread ${index}`);
    const found = await Promise.all(
      keys.map(async (key, index) => {
        await stores()[index % 2]!.transaction((tx) => tx.threads.named('web', key));
        return Promise.all(stores().map(async ({ read }) => (await read.threads.withKey('web', key)) !== undefined));
      }),
    );
    expect(found).toEqual(keys.map((_each, index) => [index % 2 === 0, index % 2 === 1]));
  });

  test('a space has every table to itself, except those of the directory', async () => {
    const relations = async (schema: string, kind: string) =>
      (
        await runSql<{ name: string }>(
          database.url,
          `SELECT relname AS name FROM pg_class WHERE relnamespace = '${schema}'::regnamespace AND relkind = '${kind}' ORDER BY 1`,
        )
      ).map(({ name }) => name);
    const tables = await relations('public', 'r');
    expect(await relations('space_legal', 'r')).toEqual(tables.filter((name) => !DIRECTORY.includes(name)));
    expect(await relations('space_legal', 'v')).toEqual([...DIRECTORY, ...(await relations('public', 'v'))].sort());
  });

  test("a space's feed and wake-ups are its own, and new settings reach all", async () => {
    const heard = stores().map((): string[] => []);
    stores().forEach(({ feed }, index) => feed.subscribe({ onChange: (topics) => heard[index]!.push(...topics) }));
    await until('both to listen', () => heard.every((topics) => topics.includes('tickets')));
    for (const told of [...heard, wakeups]) told.length = 0;

    await db.spaces.get('legal').transaction(async (tx) => {
      const { id: thread } = await tx.threads.named('web', 'news');
      const message = { thread, kind: 'request', event: 'message', author: 'Bo', role: 'member', text: 'hi' } as const;
      await tx.deliveries.toRouter(await tx.triggers.add(message));
    });
    expect(wakeups).toMatchObject([{ space: 'legal', workflow: 'router' }]);
    await db.spaces.get('legal').transaction((tx) => tx.settings.save(withSpaces('', 'language: zh'), 'a test'));
    await until('the settings', () => heard.every((topics) => topics.includes('settings')));
    expect(heard.map((topics) => topics.includes('messages'))).toEqual([false, true]);
    expect(wakeups.filter(({ workflow }) => workflow === 'sweep').map(({ space }) => space)).toEqual(['', 'legal']);
  });

  test("a peer's token outlasts the closing of its space, and not its own leaving", async () => {
    const legal = db.spaces.get('legal');
    const isValidUnder = async (yaml: string, secret: string) => {
      await db.transaction((tx) => tx.settings.save(yaml, 'a test'));

      return (await legal.read.tokens.find(secret, 'peer')) !== undefined;
    };
    const { secret } = await legal.transaction((tx) => tx.tokens.add('peer', peerId('auditor')));
    expect(await isValidUnder(withSpaces('', 'peers: [auditor]'), secret)).toBe(true);
    expect(await isValidUnder(`${PEOPLE}spaces: [{name: shop, people: [Ada]}]`, secret)).toBe(true);
    expect(await isValidUnder(withSpaces('', ''), secret)).toBe(false);
  });

  test('a space that does not exist has no schema to fall back on', async () => {
    await expect(db.spaces.get('nowhere').read.threads.withKey('web', 'thread 0')).rejects.toThrow('has been deleted');
  });
});
