/** What a process has once for each space, such as its routes or its activities. */
import type { ChangeFeed } from '../domain/changes.js';
import { followChanges } from './follow-changes.js';

interface SpacesOf<Db> {
  first: { feed: ChangeFeed };
  get(key: string): Db;
  list(): Promise<{ key: string }[]>;
}

export interface PerSpace<T> {
  of(key: string): T;
  stop(): void;
}

/** Starts something for each space, also for one that is added later, and stops it when its space is deleted. */
export function runPerSpace<Db, T extends { stop(): void }>(spaces: SpacesOf<Db>, start: (db: Db) => T): PerSpace<T> {
  const running = new Map<string, T>();
  const of = (key: string) => running.get(key) ?? running.set(key, start(spaces.get(key))).get(key)!;
  let stopped = false;

  const stopFollowing = followChanges(spaces.first.feed, {
    topics: ['settings'],
    failure: 'Could not check which spaces there are',
    async update() {
      // A space that is first asked for during the read may be newer than the list.
      const earlier = [...running.keys()];
      const keys = (await spaces.list()).map(({ key }) => key);
      if (stopped) return;
      keys.forEach(of);
      for (const key of earlier.filter((each) => !keys.includes(each))) {
        running.get(key)!.stop();
        running.delete(key);
      }
    },
  });

  return {
    of,
    stop() {
      stopped = true;
      stopFollowing();
      for (const each of running.values()) each.stop();
    },
  };
}
