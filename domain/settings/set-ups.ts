/** Which `prepare` command a project has, and how an accepted proposal changes that. */
import { repoIn } from '../forge/repo-name.js';
import type { Machine } from '../machines/machines.js';
import { editSettings, type SettingsEdit } from './edits.js';
import type { Settings } from './settings.js';
import { parseStoredSettings, storedValues } from './stored.js';

/** A repository on the forge, or a workspace of one machine. Machines on demand go by the name of their kind. */
export type Project = { repo: string } | { machine: string; workspace: string };

export type SetUp = Settings['workspaces'][number];
type SetUps = Pick<Settings, 'repos' | 'workspaces'>;
type Json = Extract<SettingsEdit, { op: 'append' }>['value'];

/** A null workspace is the machine's first. Undefined if the machine has none. */
export function projectOf(machine: Machine, workspace: string | null): Project | undefined {
  const repo = repoIn(workspace);
  if (repo) return { repo };
  const name = workspace ?? machine.workspaces[0]?.name;
  return name === undefined ? undefined : { machine: machine.pool ?? machine.name, workspace: name };
}

export const nameOfProject = (project: Project): string =>
  'repo' in project ? project.repo : `${project.workspace} (${project.machine})`;

/** Where settings have the project's own entry. The index is -1 if they have none. */
function entryOf({ repos, workspaces }: SetUps, project: Project): [list: keyof SetUps, index: number] {
  return 'repo' in project
    ? ['repos', repos.findIndex(({ name }) => name === project.repo)]
    : [
        'workspaces',
        workspaces.findIndex(({ name, machine }) => name === project.workspace && machine === project.machine),
      ];
}

/** The command in the project's own entry, or an empty text. */
export function ownCommandOf(settings: SetUps, project: Project): string {
  const [list, index] = entryOf(settings, project);
  return settings[list][index]?.prepare ?? '';
}

/**
 * A workspace without an entry for its machine takes the entry for all machines, and failing that the one of a
 * repository among `remotes`.
 */
export function setUpOf(settings: SetUps, project: Project, remotes: string[] = []): SetUp | undefined {
  const [list, index] = entryOf(settings, project);
  const inherited =
    'repo' in project
      ? []
      : [
          ...settings.workspaces.filter(({ name, machine }) => name === project.workspace && machine === undefined),
          ...remotes.flatMap((remote) => settings.repos.filter(({ name }) => name === remote)),
        ];
  return [settings[list][index], ...inherited].find((each): each is SetUp => each?.prepare !== undefined);
}

/**
 * The settings' text with this command in the project's own entry. An empty command takes it out. `space` is the
 * position of the project's space under `spaces`. The first has its lists at the top, and may have more in its entry.
 */
export function withCommand(yaml: string, project: Project, command: string, space?: number): string {
  type Written = Record<keyof SetUps, (string | Record<string, Json>)[]>;
  const settings = parseStoredSettings(yaml);
  const values = storedValues(yaml) as Written & { spaces: Written[] };
  const isInEntry = space !== undefined && (space > 0 || entryOf(settings.spaces[space]!, project)[1] >= 0);
  const [lists, written, above] = isInEntry
    ? [settings.spaces[space]!, values.spaces[space]!, ['spaces', space]]
    : [settings, values, []];

  const [list, index] = entryOf(lists, project);
  if (index < 0) {
    const key: Json =
      'repo' in project ? { name: project.repo } : { name: project.workspace, machine: project.machine };
    return editSettings(yaml, { op: 'append', path: [...above, list], value: { ...key, prepare: command } });
  }
  const path = [...above, list, index];
  const was = written[list][index]!;
  if (!command && list === 'workspaces') return editSettings(yaml, { op: 'remove', path, was });
  const { prepare, ...rest } = typeof was === 'string' ? ({ name: was } as Record<string, Json>) : was;
  return editSettings(yaml, { op: 'set', path, was, value: command ? { ...rest, prepare: command } : rest });
}
