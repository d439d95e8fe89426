/** One space's part of the settings, written as those of an instance that has no other. It holds nothing of any other. */
import { stringify } from 'yaml';
import type { IdsByName } from '../people/identify.js';
import { nameKey } from '../people/people.js';
import { canonical, editSettings, type SettingsEdit } from '../settings/edits.js';
import { parseStoredSettings, storedValues } from '../settings/stored.js';
import { OWN_LISTS } from './spaces.js';

type Json = Extract<SettingsEdit, { op: 'append' }>['value'];
type Values = Record<string, Json | undefined>;

/** A version of the settings, and where it lists a space. */
export interface Listing {
  yaml: string;
  /** The entry's position under `spaces`. */
  index: number;
  /** Whom each name means in that version. */
  ids: IdsByName;
}

const OVERRIDDEN = ['limits', 'speculation', 'sharing', 'retention'];

const mapIn = (value: unknown) => (value ?? {}) as Values;
const listIn = (value: unknown) => (value ?? []) as Json[];
const isEmpty = (value: unknown) => value == null || (value instanceof Object && Object.keys(value).length === 0);
const withoutEmpty = (values: Values): Record<string, Json> =>
  Object.fromEntries(Object.entries(values).filter((pair): pair is [string, Json] => !isEmpty(pair[1])));

/** The values as they were written, without defaults. They mean what `Space.settings` does. */
function ownValues({ yaml, index, ids }: Listing): Values {
  const { spaces, ...top } = mapIn(storedValues(yaml));
  const entry = mapIn(listIn(spaces)[index]);
  const inherited = index === 0 ? top : {};
  const parsed = parseStoredSettings(yaml);
  const named = new Set(parsed.spaces[index]!.people.map(nameKey));
  const isMember = ({ name }: { name: string }) => named.has(nameKey(name)) || named.has(ids[nameKey(name)] ?? '');
  const joined = (from: Values, own: Values, key: string) => [...listIn(from[key]), ...listIn(own[key])];
  const merged = (from: Values, own: Values, key: string) => ({
    ...withoutEmpty(mapIn(from[key])),
    ...withoutEmpty(mapIn(own[key])),
  });
  return withoutEmpty({
    ...top,
    people: listIn(top.people).filter((_, position) => isMember(parsed.people[position]!)),
    ...withoutEmpty({ timezone: entry.timezone, language: entry.language }),
    ...Object.fromEntries(OWN_LISTS.map((key) => [key, joined(inherited, entry, key)])),
    ...Object.fromEntries(OVERRIDDEN.map((key) => [key, merged(top, entry, key)])),
    machines: withoutEmpty({
      ...mapIn(top.machines),
      onDemand: joined(mapIn(inherited.machines), mapIn(entry.machines), 'onDemand'),
    }),
    prompts: withoutEmpty({
      ...merged(inherited, entry, 'prompts'),
      channels: merged(mapIn(inherited.prompts), mapIn(entry.prompts), 'channels'),
    }),
  });
}

export function ownText(listing: Listing): string {
  const values = ownValues(listing);
  return isEmpty(values) ? '' : stringify(values, { aliasDuplicateObjects: false, lineWidth: 0 });
}

/** A YAML anchor can carry a change from one space's lines into another's. */
export function changesOthers(listing: Listing, after: string): boolean {
  const [before, now] = [listing.yaml, after].map((yaml) => {
    const { spaces, ...top } = mapIn(storedValues(yaml));
    return [listing.index === 0 ? null : top, listIn(spaces).filter((_, index) => index !== listing.index)];
  });
  return canonical(before) !== canonical(now);
}

function put(yaml: string, path: SettingsEdit['path'], value: Json | undefined): string {
  const was = path.reduce<Json | undefined>((parent, key) => mapIn(parent)[key], mapIn(storedValues(yaml)) as Json);
  if (value !== undefined) return editSettings(yaml, { op: 'set', path, was, value });
  return was === undefined ? yaml : editSettings(yaml, { op: 'remove', path, was });
}

/**
 * The whole settings, with these keys of the space as `own` has them. What the first space has both at the top and in
 * its entry is gathered at the top when it changes.
 */
export function withOwnKeys(listing: Listing, own: string, keys: string[]): string {
  const [before, after] = [ownValues(listing), mapIn(storedValues(own))];
  return keys
    .filter((key) => canonical(before[key]) !== canonical(after[key]))
    .reduce((yaml, key) => {
      const inEntry = ['spaces', listing.index, key];
      return listing.index === 0
        ? put(put(yaml, inEntry, undefined), [key], after[key])
        : put(yaml, inEntry, after[key]);
    }, listing.yaml);
}
