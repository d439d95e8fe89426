/** Hands what a shared connection brings to the space that `choose.ts` names. */
import type { ListenerIntake, Switchboard } from '../../channels/channel.js';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import type { Database, Spaces } from '../../store/database.js';
import { createIntake } from '../index.js';
import { chooseSpace, isFirstToHear, spacesHearing, unlessStuck } from './choose.js';

const deferIn = (spaces: Spaces, space: string, source: string, arrivals: object[]) =>
  createIntake(spaces.get(space)).defer(source, arrivals);

/** Does the work in these spaces at once, and says whether all have done it. A locked one does it when it is free. */
async function inEach(spaces: Spaces, keys: string[], work: (db: Database) => Promise<unknown>): Promise<boolean> {
  const outcomes = await Promise.allSettled(keys.map((space) => unlessStuck(space, work(spaces.get(space)))));
  return outcomes.every(({ status }) => status === 'fulfilled');
}

export async function inEverySpace(spaces: Spaces, work: (db: Database) => Promise<unknown>): Promise<void> {
  const keys = (await spaces.list()).map(({ key }) => key);
  // A lone space holds up no other, so it is waited for and its failure is the caller's.
  await (keys.length === 1 ? work(spaces.first) : inEach(spaces, keys, work));
}

export function createSwitchboard(spaces: Spaces): Switchboard {
  /** The newest choice for each source, while it is being made. */
  const choosing = new Map<string, Promise<unknown>>();

  return {
    async defer(source, arrivals, address) {
      // A source's events are placed in order, because one may change where the next belongs.
      const choose = () => chooseSpace(spaces, address);
      const choice = (choosing.get(source) ?? Promise.resolve()).then(choose, choose);
      choosing.set(source, choice);
      const space = await choice.finally(() => choosing.get(source) === choice && choosing.delete(source));
      if (space !== undefined) await deferIn(spaces, space, source, arrivals);
    },

    deferInAll: (source, arrivals) => inEverySpace(spaces, (db) => createIntake(db).defer(source, arrivals)),

    setHealth: (name, problem) =>
      inEverySpace(spaces, (db) => createIntake(db, { quiet: db.space !== FIRST_SPACE }).setHealth(name, problem)),
  };
}

export function createListenerIntake(spaces: Spaces, space: string): ListenerIntake {
  return {
    ...createIntake(spaces.get(space)),

    async keeps(source, arrival, address) {
      const chosen = await chooseSpace(spaces, address);
      if (chosen !== undefined && chosen !== space)
        await unlessStuck(chosen, deferIn(spaces, chosen, source, [arrival]));
      return chosen === space;
    },

    isFirstToHear: (channel, post) => isFirstToHear(spaces, space, channel, post),

    listensTo: async (conversation) => (await spacesHearing(spaces, conversation)).includes(space),

    handOn: async (source, arrival, conversation) =>
      inEach(spaces, await spacesHearing(spaces, conversation), (db) => createIntake(db).defer(source, [arrival])),
  };
}
