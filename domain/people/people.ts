import { Refusal } from '../errors.js';
import type { Settings } from '../settings/settings.js';

export type Role = 'owner' | 'member' | 'guest';

/** A bot that settings list is heard, but has no authority. */
export type Standing = Role | 'bot';

export interface Person {
  name: string;
  role: Standing;
}

/** Whose token a request to the API bears. The instance's own is its operator's. */
export interface Caller extends Person {
  token: 'instance' | 'person' | 'bridge';
}

export function sameName(a: string, b: string): boolean {
  return a.normalize().toLowerCase() === b.normalize().toLowerCase();
}

export const UNNAMED_OWNER = 'owner';

/** The holder of the owner's token: the first owner in settings, else a person called "owner". */
export function tokenHolder({ people }: Settings): Person {
  return { name: people.find(({ role }) => role === 'owner')?.name ?? UNNAMED_OWNER, role: 'owner' };
}

/** Anyone whom settings do not name is a guest. So is a bot that goes by a person's name. */
export function personNamed(settings: Settings, name: string, { bot = false } = {}): Person {
  const bots = settings.bots.map((each): Person => ({ name: each.name, role: 'bot' }));
  const known = [...(bot ? [] : [...settings.people, tokenHolder(settings)]), ...bots].find((person) =>
    sameName(person.name, name),
  );
  return known ? { name: known.name, role: known.role } : { name, role: 'guest' };
}

export function hasAuthority(role: Standing | null): boolean {
  return role === 'owner' || role === 'member';
}

/** The name as settings spell it. */
export function memberNamed(settings: Settings, given: string): string {
  const { name, role } = personNamed(settings, given);
  if (!hasAuthority(role)) throw new Refusal(`${given} is not a member; add them to people in settings first.`);
  return name;
}

export function timeZoneOf({ people, timezone }: Settings, name: string): string {
  return people.find((person) => sameName(person.name, name))?.timezone ?? timezone;
}

/** Those of the names that are members', as settings spell them. Without names, the owners. */
export function entitled(settings: Settings, names?: string[]): string[] {
  const owners = [tokenHolder(settings), ...settings.people.filter(({ role }) => role === 'owner')];
  const people = names?.map((name) => personNamed(settings, name)) ?? owners;
  return [...new Set(people.filter(({ role }) => hasAuthority(role)).map(({ name }) => name))];
}
