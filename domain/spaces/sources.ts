/** Which space a chat channel, a group or a repository belongs to. */
import { whereIs } from '../forge/forge.js';
import type { Thread } from '../messages/triggers.js';
import { sameName } from '../people/people.js';
import type { Sources, SpaceRecord } from './identify.js';
import { FIRST_SPACE } from './keys.js';
import type { Space } from './spaces.js';

export type Source = { room: string } | { repo: string };

export interface KnownSpaces {
  spaces: Space[];
  /** These include the spaces that have been deleted. */
  stored: SpaceRecord[];
}

const sourcesOf = ({ channels, settings }: Space): Sources => ({
  rooms: channels,
  repos: settings.repos.map(({ name }) => name),
});

const has = ({ rooms, repos }: Sources, source: Source): boolean =>
  'repo' in source ? repos.includes(source.repo) : rooms.some((room) => sameName(room, source.room));

const listing = (spaces: Space[], source: Source) => spaces.find((space) => has(sourcesOf(space), source));

/** Returns the space's key. That space may be closed, or deleted. */
export const ownerOf = ({ spaces, stored }: KnownSpaces, source: Source): string =>
  (listing(spaces, source) ?? stored.find(({ kept }) => kept && has(kept, source)))?.key ?? FIRST_SPACE;

/** A private chat has none, and nor has a Thread of the API. */
export function sourceOfThread(thread: Thread): Source | undefined {
  const repo = whereIs(thread)?.repo;
  if (repo) return { repo };
  return thread.room === null ? undefined : { room: thread.room };
}

/** What a space keeps after a change of settings. A closed one keeps all that it had, until another space lists it. */
export function keptBy({ key, kept }: SpaceRecord, before: Space[], after: Space[]): Sources | null {
  const open = (spaces: Space[]) => spaces.find((space) => space.key === key && space.listed);
  const last = open(before);
  const had = last ? sourcesOf(last) : kept;
  if (!had || open(after)) return null;
  return {
    rooms: had.rooms.filter((room) => !listing(after, { room })),
    repos: had.repos.filter((repo) => !listing(after, { repo })),
  };
}

/** The names of what an open space has lost to the first, because settings now list it nowhere. */
export function fallenToFirst(before: Space[], after: Space[]): string[] {
  const stillOpen = before.filter(
    ({ key }) => key !== FIRST_SPACE && after.some((each) => each.key === key && each.listed),
  );
  return stillOpen
    .map(sourcesOf)
    .flatMap(({ rooms, repos }) => [
      ...rooms.filter((room) => !listing(after, { room })),
      ...repos.filter((repo) => !listing(after, { repo })),
    ]);
}
