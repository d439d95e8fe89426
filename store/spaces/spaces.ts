import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import type { Space } from '../../domain/spaces/spaces.js';
import type { storeOn } from '../tables.js';

/** All the spaces of an instance. Only what picks a space for a request, a message or an activity has this. */
export interface SpacesOf<Db> {
  first: Db;
  get(key: string): Db;
  /** Those that settings list, in their order, and then those that are closed. */
  list(): Promise<Space[]>;
  /** The first of these spaces, by default of all, that has anything with the id. */
  holding(id: string, among?: Space[]): Promise<Space | undefined>;
}

export function createSpaces<Db extends { read: ReturnType<typeof storeOn> }>(open: (key: string) => Db): SpacesOf<Db> {
  const opened = new Map<string, Db>();
  const get = (key: string) => opened.get(key) ?? opened.set(key, open(key)).get(key)!;
  const first = get(FIRST_SPACE);
  const list = async () => (await first.read.settings.directory()).spaces;
  return {
    first,
    get,
    list,
    async holding(id, among) {
      // The spaces are asked at once, and one that fails matters only if no other has the id.
      const candidates = among ?? (await list());
      const answers = await Promise.allSettled(candidates.map(({ key }) => get(key).read.spaces.holds(id)));
      const holder = candidates.find((_, index) => answers[index]!.status === 'fulfilled' && answers[index]!.value);
      const failure = answers.find((answer) => answer.status === 'rejected');
      if (!holder && failure) throw failure.reason;
      return holder;
    },
  };
}
