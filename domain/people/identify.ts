/**
 * Works out who is who when settings change. Settings may give only names, so each entry is matched with the people
 * from before. Where the match is in doubt the entry is a new person, and so nothing private moves.
 */
import { isId, newId } from '../ids.js';
import type { Settings } from '../settings/settings.js';
import { differInAnIdentity, identitiesOf, type ListedPerson, shareAnIdentity } from './identities.js';
import { everyone, isOperatorListed, nameKey, sameName, UNNAMED_OPERATOR } from './people.js';

/** One row for each id that has ever been given out. `name` is the last one that settings gave the person. */
export interface PersonRecord {
  id: string;
  name: string;
  listed: boolean;
  operator: boolean;
}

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
}

export interface Identified {
  /** One id for each entry, in order. */
  ids: string[];
  operator: string;
  /** What was in doubt, and how to settle it. */
  notices: string[];
}

const MAX_NOTICES = 10;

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
  const arrived = open();
  assign((entry) => {
    const [earlier, another] = gone.filter((person) => shareAnIdentity(person, entry));
    if (!earlier || another || differInAnIdentity(earlier, entry)) return undefined;
    return arrived.filter((each) => shareAnIdentity(earlier, each)).length === 1 ? earlier.id : undefined;
  });
  return matched;
}

/** The instance's token stays with its holder. Only when the other owners have removed them does it get a new one. */
function settleOperator(change: PeopleChange, matched: Map<ListedPerson, string>): string {
  const { before, after, records, operatorIsFree } = change;
  if ([...matched.values()].includes(before.operator)) return before.operator;
  const owners = after.filter(({ role }) => role === 'owner');
  const hasLeft = isOperatorListed(before) && owners.some((entry) => matched.has(entry));
  if (hasLeft) return newId('per');

  const newOwners = owners.filter((entry) => !matched.has(entry));
  const lastName = records.find(({ operator }) => operator)?.name ?? UNNAMED_OPERATOR;
  const returning = isOperatorListed(before) ? undefined : newOwners.find(({ name }) => sameName(name, lastName));
  const entry = returning ?? (operatorIsFree ? newOwners[0] : undefined);
  if (entry) matched.set(entry, before.operator);
  return before.operator;
}

function noticesOf(
  { before, records }: PeopleChange,
  added: ListedPerson[],
  ids: string[],
  operator: string,
): string[] {
  const absent = records.filter(({ id }) => !ids.includes(id) && id !== operator);
  const left = absent.filter(({ listed }) => listed).slice(0, MAX_NOTICES);
  const notices = added.slice(0, MAX_NOTICES).flatMap(({ name }) => {
    const earlier = absent.findLast((record) => sameName(record.name, name));
    const candidates = earlier ? [earlier] : left;
    if (candidates.length === 0) return [];
    const hints = candidates.map((each) => `"id: ${each.id}" if they are the earlier ${each.name}`);
    return `${name} is taken for a new person, and has nobody's chat or tokens. Give the entry ${hints.join(', or ')}.`;
  });
  const owner = added.find(({ role }) => role === 'owner');
  if (!owner || ids.includes(operator) || operator !== before.operator) return notices;
  return [
    ...notices,
    `The instance's token keeps its own chat, under the name "${UNNAMED_OPERATOR}". If you hold it and are ${owner.name}, say so once: super-agent people me ${JSON.stringify(owner.name)}`,
  ];
}

export function identify(change: PeopleChange): Identified {
  const matched = match(change);
  const operator = settleOperator(change, matched);
  const added = change.after.filter((entry) => !matched.has(entry));
  const ids = change.after.map((entry) => matched.get(entry) ?? newId('per'));
  return { ids, operator, notices: noticesOf(change, added, ids, operator) };
}
