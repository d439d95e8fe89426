/** A person is an id. Whatever is stored holds that id, and a name is looked up only when something is shown. */
import { Refusal } from '../errors.js';
import { isId } from '../ids.js';
import { isPeerId, labelOfPeer } from '../peers/peers.js';

export type Role = 'owner' | 'member' | 'guest';

/** A bot that settings list is heard, but has no authority. A peer has none beyond its own tasks. */
export type AuthorRole = Role | 'bot' | 'peer';

export interface Person {
  /** A `per_` id. A bot, or a stranger whom settings do not list, has its name here. */
  id: string;
  name: string;
  role: AuthorRole;
}

/** The person whose token a request to the API bears. */
export interface Caller extends Person {
  token: 'instance' | 'person' | 'bridge';
}

/** One row for each id that has ever been given out. `name` is the last one that settings gave the person. */
export interface PersonRecord {
  id: string;
  name: string;
  listed: boolean;
  operator: boolean;
}

/** The part of the settings that says who is who. */
export interface Directory {
  people: (Person & { timezone?: string; github?: string })[];
  bots: { name: string }[];
  timezone: string;
  /** The id of the person who holds the instance's token. */
  operator: string;
  /** Set where `people` has only the members of this space. */
  spaceName?: string;
  /** What each id is called, including the ids of people who have left. */
  names: ReadonlyMap<string, string>;
}

/** The operator's name while settings do not list them. */
export const UNNAMED_OPERATOR = 'owner';

export const nameKey = (name: string): string => name.normalize().toLowerCase();

export const sameName = (a: string, b: string): boolean => nameKey(a) === nameKey(b);

export const hasAuthority = (role: AuthorRole | null): boolean => role === 'owner' || role === 'member';

/** Any author that is not a person, such as a Ticket or the Watchdog, is shown by its id. */
export const nameOf = ({ names }: Pick<Directory, 'names'>, id: string): string =>
  names.get(id) ?? (isPeerId(id) ? labelOfPeer(id) : id);

/** Someone whom settings do not list under `people`. The quotes keep a chosen name from passing for a person's or a peer's id. */
export const stranger = (name: string, role: AuthorRole = 'guest'): Person => ({
  id: isId('per', name) || isPeerId(name) ? `"${name}"` : name,
  name,
  role,
});

export const asPerson = ({ id, name, role }: Person): Person => ({ id, name, role });

interface Index {
  byId: Map<string, Person>;
  byName: Map<string, Person>;
}

/** Every message looks people up, among thousands. A list of people is never changed, so it is indexed once. */
const indexes = new WeakMap<Person[], Index>();

function indexOf({ people }: Pick<Directory, 'people'>): Index {
  if (!indexes.has(people)) {
    // Of two entries with one name, which only earlier versions allowed, the first counts.
    const reversed = people.toReversed();
    indexes.set(people, {
      byId: new Map(reversed.map((person) => [person.id, person])),
      byName: new Map(reversed.map((person) => [nameKey(person.name), person])),
    });
  }
  return indexes.get(people)!;
}

export const isListed = (directory: Directory, id: string): boolean => indexOf(directory).byId.has(id);

export const isOperatorListed = (directory: Directory): boolean => isListed(directory, directory.operator);

const unlistedOperator = (directory: Directory): Person[] =>
  isOperatorListed(directory) ? [] : [{ id: directory.operator, name: UNNAMED_OPERATOR, role: 'owner' }];

/** The listed people, and the operator even if they are not listed. */
export const everyone = (directory: Directory): Person[] => [
  ...directory.people.map(asPerson),
  ...unlistedOperator(directory),
];

/** The person with their present name and role. Someone who has left is a guest. */
export function personWithId(directory: Directory, id: string): Person {
  const known = indexOf(directory).byId.get(id) ?? unlistedOperator(directory).find((person) => person.id === id);
  return known ? asPerson(known) : { id, name: nameOf(directory, id), role: 'guest' };
}

/** The instance's token has an owner's rights, whatever role settings give its holder. */
export const operatorOf = (directory: Directory): Person => ({
  ...personWithId(directory, directory.operator),
  role: 'owner',
});

/** Finds a person by name or id. Anyone whom settings do not list is a guest, and so is a bot with a person's name. */
export function personNamed(directory: Directory, given: string, { bot = false } = {}): Person {
  const { byId, byName } = indexOf(directory);
  const listed = byId.get(given) ?? byName.get(nameKey(given));
  if (listed && !bot) return asPerson(listed);
  const known = [
    ...(bot ? [] : unlistedOperator(directory)),
    ...directory.bots.map(({ name }) => stranger(name, 'bot')),
  ];
  return known.find(({ id, name }) => id === given || sameName(name, given)) ?? stranger(given);
}

/** Finds a person as a colleague mentions them: by name or id, or by their login on the forge, with or without an `@`. */
export function colleagueNamed(directory: Directory, given: string): Person {
  const bare = given.replace(/^@/, '');
  const byName = personNamed(directory, bare);
  const byLogin = directory.people.find(({ github }) => github !== undefined && sameName(github, bare));
  return byLogin && !hasAuthority(byName.role) ? asPerson(byLogin) : byName;
}

export function memberNamed(directory: Directory, given: string): Person {
  const person = personNamed(directory, given);
  if (hasAuthority(person.role)) return person;
  const remedy =
    directory.spaceName === undefined
      ? 'add them to people in settings first'
      : `add them to the people of the space ${directory.spaceName}, or name a space of theirs`;
  throw new Refusal(`${given} is not a member; ${remedy}.`);
}

/** The ids of the members among these names or ids. */
export function membersAmong(directory: Directory, names: string[]): string[] {
  const people = names.map((name) => personNamed(directory, name));
  return [...new Set(people.filter(({ role }) => hasAuthority(role)).map(({ id }) => id))];
}

/** The ids of the members, owners included. */
export const membersOf = (directory: Directory): string[] =>
  everyone(directory).flatMap(({ id, role }) => (hasAuthority(role) ? id : []));

/** The owners' ids. If settings leave no owner, the operator stands in. */
export function ownersOf(directory: Directory): string[] {
  const owners = [...directory.people.filter(({ role }) => role === 'owner'), ...unlistedOperator(directory)];
  return owners.length > 0 ? owners.map(({ id }) => id) : [directory.operator];
}

export function timeZoneOf({ people, timezone }: Directory, id: string): string {
  return people.find((person) => person.id === id)?.timezone ?? timezone;
}

/** Joins the people's names, as in "Ada or Bo". */
export const eitherOf = (directory: Pick<Directory, 'names'>, ids: string[]): string =>
  ids.map((id) => nameOf(directory, id)).join(' or ');
