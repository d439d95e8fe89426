/** Works out which stored space each entry of `spaces` means. No change of settings moves one team's words to another. */
import { Refusal } from '../errors.js';
import { sameName } from '../people/people.js';
import type { SpaceEntry } from '../settings/settings.js';
import { FIRST_SPACE, newSpaceKey } from './keys.js';

/** The ids of chat channels and groups, and the names of repositories. */
export interface Sources {
  rooms: string[];
  repos: string[];
}

export interface SpaceRecord {
  key: string;
  /** The last name that settings gave it. */
  name: string | null;
  /** Set once its deletion has been asked for. From then on, its name means a new space. */
  doomed: boolean;
  deleted: boolean;
  /** What was its own when it was closed, and has not been given to another since. */
  kept?: Sources | null;
}

export const recordNamed = (records: SpaceRecord[], name: string | undefined): SpaceRecord | undefined =>
  records.find((record) => !record.doomed && record.name !== null && name !== undefined && sameName(record.name, name));

/**
 * Returns the key of each entry. `firstIsBound` says that the first space holds what was said under its present name,
 * so that it cannot silently become another team's.
 */
export function identifySpaces(entries: SpaceEntry[], records: SpaceRecord[], firstIsBound: boolean): string[] {
  const first = records.find(({ key }) => key === FIRST_SPACE)!;
  const keys: string[] = [];
  for (const [index, { name, formerly }] of entries.entries()) {
    const known = recordNamed(records, name) ?? recordNamed(records, formerly);
    const isFirst = known ? known === first : index === 0 && !firstIsBound;
    if (isFirst !== (index === 0))
      throw new Refusal(
        first.name === null
          ? `spaces: ${name} has a place of its own already, and cannot come first; put another entry before it`
          : `spaces: ${first.name} must stay first. To call it ${entries[0]!.name}, give that entry "formerly: ${first.name}"`,
      );
    const key = isFirst
      ? FIRST_SPACE
      : (known?.key ?? newSpaceKey(name, [...records.map((each) => each.key), ...keys]));
    if (keys.includes(key))
      throw new Refusal(`spaces: two entries mean the space ${known?.name}; take "formerly" out of one`);
    keys.push(key);
  }
  return keys;
}
