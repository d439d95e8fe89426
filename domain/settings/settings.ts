import type { z } from 'zod';
import { type Directory, UNNAMED_OPERATOR } from '../people/people.js';
import { checkAcrossSpaces, spaceEntry } from '../spaces/settings.js';
import { named, section } from './fields.js';
import { parts, pointToPolicy } from './parts.js';
import { MAX_SETTINGS_CHARS } from './yaml-document.js';
import { parseYaml } from './yaml.js';

const spaces = named(spaceEntry, 'spaces').describe(
  'Teams that must not see each other. What exists becomes the first.',
);

export const settingsSchema = section({ ...parts, spaces }, pointToPolicy).superRefine(checkAcrossSpaces);

type SettingsDocument = z.infer<typeof settingsSchema>;

/** Durations are in milliseconds. */
export type Settings = Omit<SettingsDocument, 'people'> &
  Pick<Directory, 'operator' | 'names' | 'spaceName'> & {
    people: (SettingsDocument['people'][number] & { id: string })[];
    /** The names of those of a space's peers that are other spaces. */
    peerSpaces?: string[];
  };
export type Rule = Settings['rules'][number];
export type Policy = Settings['policies'][number];
export type Profile = Settings['models']['profiles'][number];
export type Price = NonNullable<Profile['price']>;
export type Pool = Settings['machines']['onDemand'][number];
export type SpaceEntry = Settings['spaces'][number];

/** A document alone does not say who is who. Until the store adds the ids, a person's name stands in for theirs. */
export function parseSettings(yaml: string, options?: { stored: boolean }): Settings {
  const parsed = parseYaml(settingsSchema, yaml, { ...options, maxChars: MAX_SETTINGS_CHARS });
  const people = parsed.people.map((each) => ({ ...each, id: each.id ?? each.name }));
  const operator = people.find(({ role }) => role === 'owner')?.id ?? UNNAMED_OPERATOR;
  return { ...parsed, people, operator, names: new Map() };
}

/** The model's own profile, with the settings for all models as its defaults. */
export function profileOf({ models: { profiles, window, maxOutput } }: Settings, name = ''): Profile {
  return { name, window, maxOutput, ...profiles.find((each) => each.name === name) };
}

/** The Worker slots that speculation never takes. */
export function reservedWorkers({ speculation, limits }: Settings): number {
  return speculation.reservedWorkers ?? Math.ceil(limits.workers / 4);
}
