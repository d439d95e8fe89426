/** What a change of `people` has left in doubt, and how to settle it. `after` has the ids that were given out. */
import type { Settings } from '../settings/settings.js';
import { identitiesOf, type ListedPerson } from './identities.js';
import { nameOf, type PersonRecord, sameName, UNNAMED_OPERATOR } from './people.js';

const MAX_NOTICES = 10;

function newPeople(records: PersonRecord[], after: ListedPerson[], operator: string): string[] {
  const [recorded, present] = [new Set(records.map(({ id }) => id)), new Set(after.map(({ id }) => id))];
  const added = after.filter(({ id }) => !recorded.has(id));
  const absent = records.filter(({ id }) => id !== operator && !present.has(id));
  const left = absent.filter(({ listed }) => listed).slice(0, MAX_NOTICES);
  return added.slice(0, MAX_NOTICES).flatMap(({ name }) => {
    const earlier = absent.findLast((record) => sameName(record.name, name));
    const candidates = earlier ? [earlier] : left;
    if (candidates.length === 0) return [];
    const hints = candidates.map((each) => `"id: ${each.id}" if they are the earlier ${each.name}`);
    return `${name} is taken for a new person, and has nobody's chat or tokens. Give the entry ${hints.join(', or ')}.`;
  });
}

function movedAccounts(before: Settings, after: ListedPerson[]): string[] {
  const holders = new Map(before.people.flatMap((person) => identitiesOf(person).map((account) => [account, person])));
  const notices = after
    .filter(({ id }) => before.names.has(id))
    .flatMap((person) =>
      identitiesOf(person).flatMap((account) => {
        const earlier = holders.get(account);
        if (!earlier || earlier.id === person.id) return [];
        return `The account ${account} has gone from ${earlier.name} to ${person.name}, and writes in ${person.name}'s chat.`;
      }),
    );
  return notices.slice(0, MAX_NOTICES);
}

function unlistedOperator(before: Settings, after: ListedPerson[], operator: string): string[] {
  if (after.some(({ id }) => id === operator)) return [];
  if (operator !== before.operator)
    return [
      `${nameOf(before, before.operator)} has left, so the instance's token belongs to a new "${UNNAMED_OPERATOR}" with an empty chat. If you hold it, say once who you are: super-agent people me NAME`,
    ];
  const owner = after.find(({ id, role }) => role === 'owner' && !before.people.some((person) => person.id === id));
  if (!owner) return [];
  return [
    `The instance's token keeps its own chat, under the name "${UNNAMED_OPERATOR}". If you hold it and are ${owner.name}, say so once: super-agent people me ${JSON.stringify(owner.name)}`,
  ];
}

export const noticesOf = (
  before: Settings,
  records: PersonRecord[],
  after: ListedPerson[],
  operator: string,
): string[] => [
  ...newPeople(records, after, operator),
  ...movedAccounts(before, after),
  ...unlistedOperator(before, after, operator),
];
