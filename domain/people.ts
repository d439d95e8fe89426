import type { Settings } from './settings.js';

export type Role = 'owner' | 'member' | 'guest';

export interface Person {
  name: string;
  role: Role;
}

export function sameName(a: string, b: string): boolean {
  return a.normalize().toLowerCase() === b.normalize().toLowerCase();
}

/** The holder of the owner's token: the first owner in settings, else a person called "owner". */
export function tokenHolder({ people }: Settings): Person {
  return { name: people.find(({ role }) => role === 'owner')?.name ?? 'owner', role: 'owner' };
}

/** Anyone whom settings do not name is a guest. */
export function personNamed(settings: Settings, name: string): Person {
  const known = [...settings.people, tokenHolder(settings)].find((person) => sameName(person.name, name));
  return known ? { name: known.name, role: known.role } : { name, role: 'guest' };
}
