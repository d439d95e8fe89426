/** Other parts of the settings refer to people by name, so an edit that renames someone changes those parts too. */
import { isScalar } from 'yaml';
import { z } from 'zod';
import { differInAnIdentity, IDENTITY_FIELDS, type ListedPerson, sharersAmong } from '../people/identities.js';
import { sameName } from '../people/people.js';
import { printDocument, type SettingsEdit } from './edits.js';
import { word } from './fields.js';
import type { Settings } from './settings.js';
import { openYaml } from './yaml-document.js';

type Path = (string | number)[];

export interface Rename {
  person: ListedPerson;
  to: string;
}

type Lists = Pick<Settings, 'mailboxes' | 'calendars' | 'peers' | 'policies' | 'repos' | 'rules'>;
type Reference = { name: string; path: Path };

/** Every place outside `people` that names a person. */
export function referencesIn(settings: Settings): Reference[] {
  const inSpaces = settings.spaces.flatMap((entry, index) =>
    [...entry.people.map((name, at) => ({ name, path: ['people', at] })), ...referencesInLists(entry)].map(
      ({ name, path }) => ({ name, path: ['spaces', index, ...path] }),
    ),
  );
  return [...referencesInLists(settings), ...inSpaces];
}

function referencesInLists({ mailboxes, calendars, peers, policies, repos, rules }: Lists): Reference[] {
  const one = (name: string | undefined, ...path: Path) => (name ? [{ name, path }] : []);
  const many = (names: string[] = [], ...path: Path) => names.flatMap((name, index) => one(name, ...path, index));
  return [
    ...mailboxes.flatMap(({ owner }, index) => one(owner, 'mailboxes', index, 'owner')),
    ...calendars.flatMap(({ owner }, index) => one(owner, 'calendars', index, 'owner')),
    ...policies.flatMap(({ people }, index) => many(people, 'policies', index, 'people')),
    ...repos.flatMap(({ approvers }, index) => many(approvers, 'repos', index, 'approvers')),
    ...peers.flatMap(({ approvers }, index) => many(approvers, 'peers', index, 'approvers')),
    ...rules.flatMap(({ author }, index) => one(author, 'rules', index, 'author')),
    ...rules.flatMap(({ channel, scope }, index) =>
      channel === 'calendar' ? one(scope, 'rules', index, 'scope') : [],
    ),
  ];
}

const editedEntry = z.looseObject({
  name: word,
  ...Object.fromEntries(IDENTITY_FIELDS.map((field) => [field, word.optional()])),
});

/** An edit of one entry's name is a rename. One that also swaps all the entry's accounts may mean someone else. */
export function renameIn(before: Settings, edit: SettingsEdit): Rename | undefined {
  const [list, index, field, ...deeper] = edit.path;
  const person = list === 'people' && typeof index === 'number' ? before.people[index] : undefined;
  if (!person || edit.op !== 'set' || deeper.length > 0 || (field !== undefined && field !== 'name')) return undefined;
  const edited = editedEntry.safeParse(field ? { name: edit.value } : edit.value).data;
  if (!edited || edited.name === person.name) return undefined;
  const entry = { ...edited, id: person.id, role: person.role };
  const isReplaced = differInAnIdentity(person, entry) && sharersAmong([person])(entry).length === 0;
  return isReplaced ? undefined : { person, to: edited.name };
}

export function renameReferences(yaml: string, before: Settings, { person, to }: Rename): string {
  const references = referencesIn(before).filter(({ name }) => sameName(name, person.name));
  if (references.length === 0) return yaml;
  const { document } = openYaml(yaml, { stored: true });
  for (const { path } of references) {
    // A name behind an alias is left to the check of the whole document, or to the notice about it.
    const node = document.getIn(path, true);
    if (isScalar(node)) node.value = to;
  }
  return printDocument(document, yaml);
}

/** Notices of the places that still use a name which has just gone out of `people`. */
export function staleReferences(before: Settings, after: Settings): string[] {
  const isIn = ({ people }: Settings, name: string) => people.some((person) => sameName(person.name, name));
  return referencesIn(after)
    .filter(({ name }) => isIn(before, name) && !isIn(after, name))
    .map(({ name, path }) => `${path.join('.')} still names ${name}, who is not under people; change or remove it.`);
}
