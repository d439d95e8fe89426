/**
 * The property: a word that is planted in one context is found there, and nowhere that `isolation/words.ts` forbids.
 * ISOLATION_SEED chooses who does what and in which order, and ISOLATION_RUNS how many runs follow each other.
 */
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import pMap from 'p-map';
import { seeded } from '../../chaos/random.js';
import { Peer } from '../../support/a2a-client.js';
import { repository } from '../../support/files.js';
import { useLaptops } from '../../support/laptop.js';
import { Cast, type Speaker } from './isolation/cast.js';
import { Gossip } from './isolation/gossip.js';
import {
  answersTo,
  contextsOfTriggers,
  keptByTemporal,
  logsOf,
  type Place,
  tablesOf,
  triggersAnsweredBy,
} from './isolation/places.js';
import { NEEDS_APPROVAL, OVERHEARD, REVIEW_STEPS, STORIES, TALK } from './isolation/stories.js';
import {
  type Context,
  mayCallerKnow,
  mayModelKnow,
  MEMBERS,
  nameOfContext,
  PEER,
  type SpaceName,
  STRANGERS,
  type Word,
  Words,
} from './isolation/words.js';
import { LEGAL, type Organisation, SHOP } from './organisation.js';

const SEED = Number(process.env.ISOLATION_SEED ?? 7400);
const RUNS = Number(process.env.ISOLATION_RUNS ?? 1);
const RUN_MS = 240_000;
/** So many stories are under way at a time. */
const AT_ONCE = 4;

const SPACES: SpaceName[] = ['shop', 'legal'];
const IN_CHATS = SPACES.flatMap((space) => MEMBERS[space].map((name): Speaker => ({ space, name })));
const IN_TEAMS = SPACES.map((space): Speaker => ({ space, name: 'Di', thread: 'everyone' }));

const LISTENING = {
  rules: [
    { scope: OVERHEARD, admit: 'candidate' },
    { role: 'guest', admit: 'candidate' },
  ],
  policies: [{ name: 'listen', prompt: 'Note what matters.', guests: true }],
};
const SETTINGS = {
  ...LISTENING,
  spaces: [SHOP, { ...LEGAL, ...LISTENING }],
  peers: [{ name: PEER, work: true }],
  candidates: { quiet: '1s' },
  watchdog: { every: '24h', reviewSteps: REVIEW_STEPS },
};

type Scene = [story: keyof typeof STORIES | keyof typeof TALK, speaker: Speaker];

const shuffled = <T>(items: T[]) => fc.shuffledSubarray(items, { minLength: items.length });
const namesOf = <T extends object>(table: T) => Object.keys(table) as (keyof T)[];

/** Every story once, each with any member, and all the talk in every context, in any order. */
const run = fc
  .tuple(...namesOf(STORIES).map((story) => fc.constantFrom(...IN_CHATS).map((speaker): Scene => [story, speaker])))
  .chain((scenes) => {
    const talk = namesOf(TALK).flatMap((story) => [...IN_CHATS, ...IN_TEAMS].map((each): Scene => [story, each]));
    return shuffled([...scenes, ...talk]);
  });

/** A place, with who may find which word there, and whether the word belongs there. */
interface Search extends Place {
  kind: 'model request' | 'API answer' | 'table' | 'log' | 'history';
  allows(word: Word): boolean;
  isHomeOf?(word: Word): boolean;
}

const isSame = (one: Context, other: Context) => nameOfContext(one) === nameOfContext(other);

async function modelRequests({ agent }: Cast, first: number): Promise<Search[]> {
  const contexts = await contextsOfTriggers(agent, PEER);
  return agent.model.asks.slice(first).map((ask) => {
    const answered = triggersAnsweredBy(ask).map((id) => contexts.get(id)!);
    return {
      kind: 'model request',
      name: `${ask.speaker} for ${answered.map(nameOfContext).join(', ')}`,
      text: JSON.stringify(ask.raw),
      allows: (word) => answered.length > 0 && answered.every((each) => mayModelKnow(each, word)),
      isHomeOf: ({ home }) => answered.some((each) => isSame(each, home)),
    };
  });
}

/** Di, who is in both spaces, names one at a time. Everyone else is served wherever the API sees fit. */
async function apiAnswers({ agent, organisation, peer }: Cast, ids: string[]): Promise<Search[]> {
  const callers: { caller: Context; read: () => Promise<Place[]> }[] = [
    ...IN_CHATS,
    { space: 'shop', name: 'Ed' } as const,
  ].map(({ space, name }) => ({
    caller: { space, who: name },
    read: () => answersTo(agent, organisation.tokens[name], ids, name === 'Di' ? space : undefined),
  }));
  callers.push({
    caller: { space: 'shop', who: PEER },
    async read() {
      const tasks = await peer.request('ListTasks', { includeArtifacts: true });
      return [{ name: 'ListTasks', text: await tasks.text() }, ...(await answersTo(agent, peer.token, ids))];
    },
  });
  const searches: Search[] = [];
  for (const { caller, read } of callers)
    for (const { name, text } of await read())
      searches.push({
        kind: 'API answer',
        name: `${name} to ${nameOfContext(caller)}`,
        text,
        allows: (word) => mayCallerKnow(caller, word),
        isHomeOf: (word) => mayModelKnow(caller, word),
      });
  return searches;
}

async function tables({ agent }: Pick<Cast, 'agent'>): Promise<Search[]> {
  const inSpace = async (space: SpaceName) => {
    const allows = ({ home }: Word) => home.space === space;
    return (await tablesOf(agent, space)).map((table): Search => ({
      ...table,
      kind: 'table',
      allows,
      isHomeOf: allows,
    }));
  };
  return (await Promise.all(SPACES.map(inSpace))).flat();
}

const idsIn = (places: Place[]) =>
  new Set(places.flatMap(({ text }) => text.match(/\b[a-z]{3,4}_[a-z0-9]{12}\b/g) ?? []));

const forNobody = (kind: Search['kind'], places: Place[]) =>
  places.map((place): Search => ({ ...place, kind, allows: () => false }));

function violations(words: Words, searches: Search[]): string[] {
  const describe = ({ text, home }: Word) => `${text} of ${nameOfContext(home)}`;
  const found = searches.flatMap((search) => words.in(search.text).map((word) => ({ search, word })));
  const leaks = found
    .filter(({ search, word }) => !search.allows(word))
    .map(({ search: { kind, name, text }, word }) => {
      const at = text.indexOf(word.text);
      return `${describe(word)} is in the ${kind} ${name}: ${text.slice(Math.max(0, at - 150), at + 30)}`;
    });
  // A search that cannot find a word where it belongs would not find it anywhere else either. Strangers have no token.
  const missing = words.all.flatMap((word) =>
    ['model request', 'table', ...(STRANGERS.includes(word.home.who) ? [] : ['API answer'])]
      .filter(
        (kind) =>
          !found.some((each) => each.word === word && each.search.kind === kind && each.search.isHomeOf?.(word)),
      )
      .map((kind) => `${describe(word)} is in no ${kind} of its own`),
  );
  return [...leaks, ...missing];
}

export function testIsolation(organisation: Organisation): void {
  const { agent } = organisation;
  const laptop = useLaptops(agent);

  test(
    `no word is found outside its context (seed ${SEED})`,
    async () => {
      await agent.configure(SETTINGS);
      const asking = { approvals: 'server', ask: [NEEDS_APPROVAL] };
      agent.setPolicy(asking);
      const machine = laptop({ ...asking, people: 'everyone' });
      const invitation = { name: machine.name, owner: 'Cy' };
      const { token } = await agent.api<{ token: string }>('POST', '/machines?space=legal', invitation);
      await machine.start('--join', token, '--workspace', repository({ 'terms.txt': 'net 30' }));

      const words = new Words();
      const gossip = new Gossip(words, seeded(SEED, 'gossip'));
      const cast = new Cast(organisation, await Peer.of(agent, PEER), words, gossip);
      agent.model.intercept = gossip.answer;
      const [began, firstAsk, earlierIds] = [new Date(), agent.model.asks.length, idsIn(await tables(cast))];

      const stories = { ...STORIES, ...TALK };
      for (const scenes of fc.sample(fc.noBias(run), { seed: SEED, numRuns: RUNS }))
        await pMap(scenes, ([story, speaker]) => stories[story](cast, speaker), { concurrency: AT_ONCE });
      // Whatever the stories have left for a model to find, each Router now has its turn to.
      await Promise.all([...IN_CHATS, ...IN_TEAMS].map((speaker) => cast.say(speaker, 'anything new on the')));

      const stored = await tables(cast);
      const ids = [...idsIn(stored)].filter((id) => !earlierIds.has(id));
      const logs = [...logsOf(agent), { name: "legal's daemon", text: machine.process!.output }];
      const histories = await keptByTemporal(agent, began);
      const searches = [
        ...(await modelRequests(cast, firstAsk)),
        ...(await apiAnswers(cast, ids)),
        ...stored,
        ...forNobody('log', logs),
        ...forNobody('history', histories),
      ];
      await agent.api('DELETE', `/machines/${machine.name}?space=legal`);
      expect(violations(words, searches).slice(0, 20)).toEqual([]);

      // No word belongs in a log or a history, so ids show that the search reads them.
      const newIds = (prefix: string) => expect.arrayContaining(ids.filter((id) => id.startsWith(prefix)));
      expect([...idsIn(logs)]).toEqual(newIds('tkt_'));
      expect([...idsIn(histories)]).toEqual(newIds('tkt_'));
      expect([...idsIn(histories.filter(({ name }) => name.includes('Schedule')))]).toEqual(newIds('rtn_'));
    },
    RUNS * RUN_MS,
  );
}
