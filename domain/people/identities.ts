/** A person's accounts on the channels. */
import { Refusal } from '../errors.js';
import { isId } from '../ids.js';
import type { Settings } from '../settings/settings.js';
import { nameKey } from './people.js';

export type ListedPerson = Settings['people'][number];

export const IDENTITY_FIELDS = ['slack', 'github', 'feishu', 'email'] as const;

/** Each identity is a channel and an account, as in "github ada". Forges ignore the case of a login. */
export function identitiesOf(person: ListedPerson): string[] {
  return IDENTITY_FIELDS.flatMap((field) => {
    const account = person[field];
    return account ? `${field} ${field === 'github' ? nameKey(account) : account}` : [];
  });
}

/** Makes a function that finds those of these people who share an identity with someone. */
export function sharersAmong(people: ListedPerson[]): (someone: ListedPerson) => ListedPerson[] {
  const holders = new Map<string, ListedPerson[]>();
  for (const person of people)
    for (const identity of identitiesOf(person)) holders.set(identity, [...(holders.get(identity) ?? []), person]);
  return (someone) => [...new Set(identitiesOf(someone).flatMap((identity) => holders.get(identity) ?? []))];
}

/** Whether the two have different accounts on some channel. */
export function differInAnIdentity(a: ListedPerson, b: ListedPerson): boolean {
  const isShared = (field: string) =>
    identitiesOf(a).some((identity) => identity.startsWith(field) && identitiesOf(b).includes(identity));
  return IDENTITY_FIELDS.some((field) => a[field] && b[field] && !isShared(field));
}

/**
 * Refuses a list in which one account, name or id would mean two people. Only new settings are held to this, because
 * what an earlier version has stored must still open.
 */
export function requireDistinct(people: ListedPerson[]): void {
  const holders = new Map<string, string>();
  for (const person of people) {
    const { id, name } = person;
    if (isId('per', name))
      throw new Refusal(`people: "${name}" is an id; write it as "id", and give the person a name`);
    for (const mark of [...identitiesOf(person), `name ${nameKey(name)}`, `id ${id}`]) {
      const holder = holders.get(mark);
      if (holder) throw new Refusal(`people: ${holder} and ${name} both have the ${mark}; give it to only one of them`);
      holders.set(mark, name);
    }
  }
}
