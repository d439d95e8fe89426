/** A space's key names its schema, and begins the ids of its workflows, Schedules and machines' task queues. */

/** The key of the first space, which is all there is until settings list more. */
export const FIRST_SPACE = '';

const PREFIX = /^([a-z0-9_]+):/;

/** What Temporal calls something of the space. */
export const inSpace = (space: string, name: string): string => (space === FIRST_SPACE ? name : `${space}:${name}`);

/** Within the first space, a colon can only follow a workflow's type and a hyphen, so such an id has no prefix. */
export const spaceOf = (id: string): string => PREFIX.exec(id)?.[1] ?? FIRST_SPACE;

export const withoutSpace = (id: string): string => id.replace(PREFIX, '');

const MAX_KEY_CHARS = 30;

/** A key that reads like the name, and is none of those that have been taken. */
export function newSpaceKey(name: string, taken: string[]): string {
  const words = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['space'];
  const stem = words.join('_').slice(0, MAX_KEY_CHARS);
  let key = stem;
  for (let number = 2; taken.includes(key); number++) key = `${stem}_${number}`;
  return key;
}
