/**
 * A machine's policy and credential name people in words that the server cannot change. So the server remembers whom
 * each name meant when the machine first used it. A rename then changes nothing, and a namesake inherits nothing.
 */
import { type Directory, nameKey, nameOf, personNamed, sameName } from '../people/people.js';

export interface KnownNames {
  /** The name that the machine was given for its owner when it joined. */
  owner?: string;
  /** Person ids by the `nameKey` of each name in its policy. */
  people: Record<string, string>;
}

interface NamingMachine {
  owner: string | null;
  knownNames: KnownNames;
}

const idKnownAs = ({ people }: KnownNames, name: string) =>
  Object.hasOwn(people, nameKey(name)) ? people[nameKey(name)] : undefined;

/** A name that means nobody in settings, such as a forge's `@login`, stands for itself. */
export const idsOf = (known: KnownNames, names: string[]): string[] =>
  names.map((name) => idKnownAs(known, name) ?? name);

/** Fixes the meaning of each name that is new in the machine's policy, and forgets the names that have left it. */
export function learnNames({ owner, knownNames }: NamingMachine, names: string[], directory: Directory): KnownNames {
  const meanings = names.flatMap((name): [string, string][] => {
    const isOwner = owner !== null && sameName(name, knownNames.owner ?? '');
    const id = idKnownAs(knownNames, name) ?? (isOwner ? owner : personNamed(directory, name).id);
    return directory.names.has(id) ? [[nameKey(name), id]] : [];
  });
  return { ...knownNames, people: Object.fromEntries(meanings) };
}

/** What to call a person so that the daemon, which checks its policy by name, takes them for who they are. */
export function nameOnMachine({ owner, knownNames }: NamingMachine, person: string, directory: Directory): string {
  if (person === owner && knownNames.owner) return knownNames.owner;
  const name = nameOf(directory, person);
  if (idKnownAs(knownNames, name) === person) return name;
  const earlier = Object.keys(knownNames.people).find((key) => knownNames.people[key] === person);
  const isTaken = idKnownAs(knownNames, name) !== undefined || sameName(name, knownNames.owner ?? '');
  return earlier ?? (isTaken ? person : name);
}

/** Explains a name in the policy that still means its earlier bearer, although someone else has it today. */
export function describeOutdatedName({ knownNames }: NamingMachine, directory: Directory): string | undefined {
  const namesake = directory.people.find(({ id, name }) => {
    const meant = idKnownAs(knownNames, name);
    return meant !== undefined && meant !== id && idKnownAs(knownNames, id) === undefined;
  });
  return (
    namesake &&
    `"${namesake.name}" in its policy means the person who had that name before. For today's ${namesake.name}, write ${namesake.id}.`
  );
}
