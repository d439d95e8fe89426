/** Reads from the versions of the settings whom each name in a database of format 8 stands for. */
import { newId } from '../../domain/ids.js';
import { storedValues } from '../../domain/settings/stored.js';

export interface Version {
  yaml: string;
  at: Date;
}

export interface EarlierPerson {
  id: string;
  name: string;
  listed: boolean;
  /** Since when settings have listed them without a break. A token from before then was somebody else's. */
  since: Date;
}

export interface History {
  people: EarlierPerson[];
  operator: EarlierPerson;
  /** Each name, as it is spelled in the database. */
  bySpelling: Map<string, EarlierPerson>;
}

const UNNAMED = 'owner';

export const keyOf = (name: string): string => name.normalize().toLowerCase();

/** Format 8 stored only documents that it had checked, so each entry has a name. */
function entriesOf(yaml: string): { name: string; role?: string }[] {
  const document = storedValues(yaml) as {
    people?: { name: string | number; role?: string }[] | null;
  };
  return (document.people ?? []).map(({ name, role }) => ({
    name: String(name).replaceAll('\u00A0', ' ').trim(),
    role,
  }));
}

/**
 * Whatever a listed person could read under format 8 stays theirs. They also get back what a change of case had hidden.
 * Every other name becomes a person who has left, so that no later namesake inherits from it.
 */
export function readHistory(versions: Version[]): History {
  const bySpelling = new Map<string, EarlierPerson>();
  const newPerson = (name: string, since: Date): EarlierPerson => ({ id: newId('per'), name, listed: false, since });
  let listed = new Map<string, EarlierPerson>();
  let operator = newPerson(UNNAMED, new Date(0));
  bySpelling.set(UNNAMED, operator);

  for (const { yaml, at } of versions) {
    const entries = entriesOf(yaml);
    const next = new Map<string, EarlierPerson>();
    for (const { name } of entries) {
      const isUnnamed = name === UNNAMED && operator.name === UNNAMED;
      const person = listed.get(keyOf(name)) ?? (isUnnamed ? operator : newPerson(name, at));
      bySpelling.set(name, Object.assign(person, { name }));
      next.set(keyOf(name), person);
    }
    listed = next;

    // Format 8 gave the instance's token to the first owner, and with it what was said under no name.
    const firstOwner = listed.get(keyOf(entries.find(({ role }) => role === 'owner')?.name ?? ''));
    const wasUnnamed = operator.name === UNNAMED && !listed.has(UNNAMED);
    if (firstOwner && wasUnnamed) bySpelling.set(UNNAMED, firstOwner);
    operator = firstOwner ?? listed.get(UNNAMED) ?? (wasUnnamed ? operator : newPerson(UNNAMED, at));
    if (!firstOwner && !listed.has(UNNAMED)) bySpelling.set(UNNAMED, operator);
  }

  for (const person of listed.values()) person.listed = true;
  return { people: [...new Set([operator, ...bySpelling.values()])], operator, bySpelling };
}
