/**
 * Works out who is who when settings change. Settings may give only names, so each entry is matched with the people
 * from before. Where the match is in doubt the entry is a new person, and so nothing private moves.
 */
import { Refusal } from '../errors.js';
import { isId, newId } from '../ids.js';
import type { Settings } from '../settings/settings.js';
import { differInAnIdentity, identitiesOf, type ListedPerson, sharersAmong } from './identities.js';
import { noticesOf } from './notices.js';
import { everyone, isOperatorListed, nameKey, type PersonRecord, sameName, UNNAMED_OPERATOR } from './people.js';

/** Ids by `nameKey`. */
export type IdsByName = Record<string, string>;

export interface PeopleChange {
  before: Settings;
  /** The new settings' entries, as parsed. */
  after: ListedPerson[];
  records: PersonRecord[];
  /** What is certain from the way in which the change was made, such as an edit of one entry or an undo. */
  known?: IdsByName;
  /** The unlisted operator has written nothing yet, so the first new owner may be taken to be them. */
  operatorIsFree: boolean;
  /** The operator is the one who saves. */
  byOperator?: boolean;
}

export interface Identified {
  /** One id for each entry, in order. */
  ids: string[];
  operator: string;
  /** What was in doubt, and how to settle it. */
  notices: string[];
}

/** Gives parsed settings the ids of their people. */
export function withIds(settings: Settings, records: PersonRecord[]): Settings {
  const listed = new Map(records.filter((record) => record.listed).map(({ id, name }) => [nameKey(name), id]));
  const label = ({ name, listed: isListed, operator }: PersonRecord) => {
    if (isListed) return name;
    if (operator) return UNNAMED_OPERATOR;
    return listed.has(nameKey(name)) ? `${name} (former)` : name;
  };
  return {
    ...settings,
    people: settings.people.map((person) => ({ ...person, id: listed.get(nameKey(person.name)) ?? person.id })),
    operator: records.find(({ operator }) => operator)?.id ?? settings.operator,
    names: new Map(records.map((record) => [record.id, label(record)])),
  };
}

/**
 * Finds the earlier people whose name and accounts point to different entries. The entry with their name has kept none
 * of their accounts, which have gone to a new name, or to someone who has likewise lost their own.
 */
function ambiguousPeople(before: ListedPerson[], after: ListedPerson[]): Set<ListedPerson> {
  const byName = new Map(after.map((entry) => [nameKey(entry.name), entry]));
  const byIdentity = new Map(after.flatMap((entry) => identitiesOf(entry).map((identity) => [identity, entry])));
  const takers = new Map<string, ListedPerson>();
  for (const person of before) {
    const holders = identitiesOf(person).flatMap((identity) => byIdentity.get(identity) ?? []);
    const namesake = byName.get(nameKey(person.name));
    if (namesake && holders[0] && !holders.includes(namesake)) takers.set(nameKey(person.name), holders[0]);
  }
  const earlierNames = new Set(before.map(({ name }) => nameKey(name)));
  return new Set(
    before.filter(({ name }) => {
      const taker = takers.get(nameKey(name));
      return taker && (!earlierNames.has(nameKey(taker.name)) || takers.has(nameKey(taker.name)));
    }),
  );
}

/** Matches the entries that are certainly someone from before, using the strongest evidence first. */
function match({ before, after, known = {} }: PeopleChange): Map<ListedPerson, string> {
  const matched = new Map<ListedPerson, string>();
  const taken = new Set<string>();
  function assign(idOf: (entry: ListedPerson) => string | undefined): void {
    for (const entry of after) {
      const id = matched.has(entry) ? undefined : idOf(entry);
      if (id === undefined || taken.has(id)) continue;
      matched.set(entry, id);
      taken.add(id);
    }
  }

  assign(({ id }) => (isId('per', id) ? id : undefined));
  assign(({ name }) => (Object.hasOwn(known, nameKey(name)) ? known[nameKey(name)] : undefined));

  const open = () => after.filter((entry) => !matched.has(entry));
  const doubted = new Set([...ambiguousPeople(before.people, open())].map(({ id }) => id));
  const certain = everyone(before).filter(({ id }) => !doubted.has(id));
  const byName = new Map(certain.toReversed().map(({ id, name }) => [nameKey(name), id]));
  assign(({ name }) => byName.get(nameKey(name)));

  // A name that has gone, and a new one with the same accounts, are a rename.
  const gone = before.people.filter(({ id }) => !taken.has(id) && !doubted.has(id));
  const [sharersAmongGone, sharersAmongArrived] = [sharersAmong(gone), sharersAmong(open())];
  assign((entry) => {
    const [earlier, another] = sharersAmongGone(entry);
    if (!earlier || another || differInAnIdentity(earlier, entry)) return undefined;
    return sharersAmongArrived(earlier).length === 1 ? earlier.id : undefined;
  });
  return matched;
}

/** The instance's token stays with its holder. Only when they have left it to the other owners does it get a new one. */
function settleOperator(change: PeopleChange, matched: Map<ListedPerson, string>): string {
  const { before, after, records, operatorIsFree, byOperator } = change;
  if ([...matched.values()].includes(before.operator)) return before.operator;
  const owners = after.filter(({ role }) => role === 'owner');
  const newOwners = owners.filter((entry) => !matched.has(entry));
  const mayBeOwnRename = byOperator && newOwners.length > 0;
  const hasLeft = isOperatorListed(before) && owners.length > newOwners.length && !mayBeOwnRename;
  if (hasLeft) return newId('per');

  const lastName = records.find(({ operator }) => operator)?.name ?? UNNAMED_OPERATOR;
  const returning = isOperatorListed(before) ? undefined : newOwners.find(({ name }) => sameName(name, lastName));
  const entry = returning ?? (operatorIsFree ? newOwners[0] : undefined);
  if (entry) matched.set(entry, before.operator);
  return before.operator;
}

/** An id is copied by hand, and a slip in it must not put a new person in the place of a listed one. */
function requireKnownIds({ before, after, records }: PeopleChange): void {
  const recorded = new Set(records.map(({ id }) => id));
  for (const { id, name } of after) {
    if (!isId('per', id) || recorded.has(id)) continue;
    const listed = before.people.find((person) => sameName(person.name, name));
    if (listed)
      throw new Refusal(`people: nobody has the id ${id}, and ${name}'s is ${listed.id}; mend it, or leave it out`);
  }
}

export function identify(change: PeopleChange): Identified {
  requireKnownIds(change);
  const matched = match(change);
  const operator = settleOperator(change, matched);
  const people = change.after.map((entry) => ({ ...entry, id: matched.get(entry) ?? newId('per') }));
  return {
    ids: people.map(({ id }) => id),
    operator,
    notices: noticesOf(change.before, change.records, people, operator),
  };
}
