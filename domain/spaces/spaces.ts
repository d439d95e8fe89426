/** The settings as each space sees them, and who may enter which. */
import { Problem, Unavailable } from '../errors.js';
import { everyone, nameKey } from '../people/people.js';
import type { Settings, SpaceEntry } from '../settings/settings.js';
import { recordNamed, type SpaceRecord } from './identify.js';
import { FIRST_SPACE } from './keys.js';

export interface Space {
  key: string;
  /** Null while settings list no spaces. */
  name: string | null;
  /** A space that has been taken out of settings keeps what it holds, and has no members. */
  listed: boolean;
  /** Set on a closed space whose deletion has begun. */
  deleting?: boolean;
  /** The ids of its people. An operator whom settings do not list is in every space. */
  members: ReadonlySet<string>;
  /** The chat channels, groups and scopes that settings give it. */
  channels: string[];
  settings: Settings;
}

/** The space has been deleted, perhaps by another process and a moment ago. */
export class SpaceGone extends Problem {
  constructor() {
    super(404, 'That space has been deleted.');
  }
}

/** A message needs another space, which is locked or broken. Only the log has the cause, as it is that space's matter. */
export class SpaceStuck extends Unavailable {
  constructor() {
    super('A message waits, because another space does not answer; if that lasts, see the log.');
  }
}

/** At the top of the settings, these lists are the first space's. */
export const OWN_LISTS = [
  'repos',
  'workspaces',
  'mailboxes',
  'calendars',
  'rules',
  'policies',
  'mcp',
  'peers',
] as const;
type OwnLists = Pick<Settings, (typeof OWN_LISTS)[number]>;

function peopleOf({ people }: Settings, entry: SpaceEntry | undefined): Settings['people'] {
  const named = new Set(entry?.people.map(nameKey));
  return people.filter(({ id, name }) => named.has(nameKey(name)) || named.has(id));
}

/** Limits and the like are the instance's unless the entry gives its own. Lists and prompts pass to no other space. */
export function settingsOf(whole: Settings, entry: SpaceEntry | undefined, isFirst: boolean): Settings {
  const lists = OWN_LISTS.map((list) => [list, [...(isFirst ? whole[list] : []), ...(entry?.[list] ?? [])]]);
  const prompts = isFirst ? whole.prompts : { channels: {} };
  return {
    ...whole,
    ...(Object.fromEntries(lists) as OwnLists),
    spaces: [],
    spaceName: entry?.name,
    people: peopleOf(whole, entry),
    timezone: entry?.timezone ?? whole.timezone,
    language: entry?.language ?? whole.language,
    machines: {
      ...whole.machines,
      onDemand: [...(isFirst ? whole.machines.onDemand : []), ...(entry?.machines.onDemand ?? [])],
    },
    prompts: { ...prompts, ...entry?.prompts, channels: { ...prompts.channels, ...entry?.prompts.channels } },
    limits: { ...whole.limits, ...entry?.limits },
    speculation: { ...whole.speculation, ...entry?.speculation },
    sharing: { ...whole.sharing, ...entry?.sharing },
    retention: { ...whole.retention, ...entry?.retention },
  };
}

function withPeerSpaces({ spaces }: Settings, own: SpaceEntry, settings: Settings): Settings {
  const others = spaces.filter((entry) => entry !== own).map(({ name }) => nameKey(name));
  const peers = settings.peers.filter(({ name, url }) => !url && others.includes(nameKey(name)));
  return { ...settings, peerSpaces: peers.map(({ name }) => name) };
}

/** Every space that has not been deleted: those that settings list, in their order, and then the others. */
export function spacesOf(whole: Settings, records: SpaceRecord[]): Space[] {
  const unlistedOperator = whole.people.some(({ id }) => id === whole.operator) ? [] : [whole.operator];
  const listed = whole.spaces.flatMap((entry): Space[] => {
    const record = recordNamed(records, entry.name);
    if (!record) return [];
    const settings = withPeerSpaces(whole, entry, settingsOf(whole, entry, record.key === FIRST_SPACE));
    const members = new Set([...settings.people.map(({ id }) => id), ...unlistedOperator]);
    return [{ key: record.key, name: entry.name, listed: true, members, channels: entry.channels, settings }];
  });
  const others = records.filter(({ key, deleted }) => !deleted && !listed.some((space) => space.key === key));
  return [
    ...listed,
    ...others.map(({ key, name, doomed }): Space => {
      if (key !== FIRST_SPACE)
        return {
          key,
          name,
          listed: false,
          deleting: doomed,
          members: new Set(),
          channels: [],
          settings: settingsOf(whole, undefined, false),
        };
      const members = new Set(everyone(whole).map(({ id }) => id));
      return { key, name: null, listed: true, members, channels: [], settings: whole };
    }),
  ];
}

export const spaceNamed = (spaces: Space[], given: string): Space | undefined =>
  spaces.find(({ name }) => name !== null && nameKey(name) === nameKey(given.trim()));

/** This is for the holder of the instance's token, who may know of them all. */
export function noSpaceCalled(given: string, spaces: Space[]): Problem {
  const names = spaces.flatMap(({ name }) => name ?? []);
  const known = names.length > 0 ? `there are ${names.join(', ')}` : 'settings list none';
  return new Problem(404, `There is no space called ${JSON.stringify(given)}; ${known}.`);
}
