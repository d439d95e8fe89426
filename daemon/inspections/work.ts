/** Describes what has changed in a clone, either in all or since an earlier snapshot. */
import { relative } from 'node:path';
import {
  type Mark,
  MAX_CHANGE_CHARS,
  MAX_CHANGES_LISTED,
  MAX_PATCH_CHARS,
  type InspectionResult,
} from '../../domain/machines/inspections.js';
import { excerpt } from '../../domain/text.js';
import type { Disk } from '../disk.js';
import { emptyTreeIn, git, gitHead } from '../repository/git.js';
import { forkPoint, hasFiles } from '../repository/mirror.js';
import { type Clone, withSubmodules } from '../repository/clone.js';
import { fetchObjects } from '../repository/missing-objects.js';
import { type Snapshot, withSnapshot } from './snapshot.js';

const DIFF = ['-c', 'core.quotePath=false', '-c', 'core.bigFileThreshold=10m', 'diff-tree', '-r', '--find-renames'];
const MAX_LIST_CHARS = 100_000;

/** A partial clone may lack a file that the Worker has removed or replaced without ever checking it out. */
async function fetchCompared(disk: Disk, clone: Clone, { mark, folder, env }: Snapshot, from: string): Promise<void> {
  const changes = await git(folder, ['diff-tree', '-r', '--no-renames', from, mark.tree], env);
  const ids = Array.from(changes.matchAll(/^:(\d+) (\d+) (\w+) (\w+) /gm)).flatMap(([, oldMode, newMode, old, now]) =>
    [
      [oldMode, old],
      [newMode, now],
    ].flatMap(([mode = '', id = '']) => (/^1[02]/.test(mode) ? id : [])),
  );
  const found = await git(folder, ['cat-file', '--batch-check'], env, ids.join('\n'));
  await fetchObjects(
    disk,
    clone,
    Array.from(found.matchAll(/^(\w+) missing$/gm), ([, id = '']) => id),
  );
}

async function ownDiff(disk: Disk, clone: Clone, snapshot: Snapshot, prefix: string, room: number) {
  const { mark, partial, folder, env } = snapshot;
  const from = (await forkPoint(clone, folder, env, mark.head)) ?? (await emptyTreeIn(folder, env));
  if (clone.partial) await fetchCompared(disk, clone, snapshot, from);
  const args = [...DIFF, '--patch', `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`, from, mark.tree];
  const { text, truncated } = await gitHead(folder, args, env, room);
  // A truncated patch ends at a whole line, because half a secret would not be redacted.
  const patch = truncated ? text.slice(0, text.lastIndexOf('\n') + 1) : text && `${text}\n`;
  return { patch, truncated: truncated || partial };
}

/** The clone's whole diff. Its submodules' changes follow its own, under their paths in the clone. */
export async function diffOf(disk: Disk, clone: Clone): Promise<InspectionResult<'diff'>> {
  const whole = { patch: '', truncated: false };
  for (const each of withSubmodules(clone).filter((inner) => inner === clone || hasFiles(inner))) {
    const prefix = each === clone ? '' : `${relative(clone.root, each.root)}/`;
    const room = MAX_PATCH_CHARS - whole.patch.length;
    if (room <= 0) return { ...whole, truncated: true };
    const { patch, truncated } = await withSnapshot(each, undefined, (taken) =>
      ownDiff(disk, each, taken, prefix, room),
    );
    whole.patch += patch;
    whole.truncated ||= truncated;
  }
  return whole;
}

export async function changesSince(before: Mark, snapshot: Snapshot): Promise<InspectionResult<'changes'>> {
  const { mark: now, folder, env } = snapshot;
  let truncated = snapshot.partial;

  async function list(...args: string[]): Promise<string[]> {
    const { text, truncated: cut } = await gitHead(folder, args, env, MAX_LIST_CHARS);
    const lines = text.split('\n').filter(Boolean);
    truncated ||= cut || lines.length > MAX_CHANGES_LISTED;
    return lines.slice(0, MAX_CHANGES_LISTED).map((line) => excerpt(line.replaceAll('\t', ' '), MAX_CHANGE_CHARS));
  }
  const files = (from: string) => list(...DIFF, '--name-status', from, now.tree);
  const commits = async (tip?: string, without?: string) =>
    tip ? list('log', '--format=%h %an: %s', tip, ...(without ? [`^${without}`] : []), '--') : [];

  return {
    commits: await commits(now.head, before.head),
    dropped: await commits(before.head, now.head),
    files: await files(before.tree),
    uncommitted: await files(now.head ?? (await emptyTreeIn(folder, env))),
    truncated,
  };
}
