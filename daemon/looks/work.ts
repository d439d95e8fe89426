/** What has been done in a clone: in all, or since a mark. */
import { type Mark, MAX_CHANGE_CHARS, MAX_CHANGES_LISTED, MAX_PATCH_CHARS, type Sight } from '../../domain/looks.js';
import { excerpt } from '../../domain/text.js';
import { askGit, emptyTreeIn, gitHead } from '../git.js';
import type { Clone } from '../places.js';
import type { Snapshot } from './snapshot.js';

const DIFF = ['-c', 'core.quotePath=false', '-c', 'core.bigFileThreshold=10m', 'diff-tree', '-r', '--find-renames'];
const MAX_LIST_CHARS = 100_000;

/**
 * Where its work begins. What it has merged from upstream since is not its own, and a clone that was made from its pull
 * request's branch has some of its work in its base.
 */
async function startOf({ base, repo }: Clone, snapshot: Snapshot): Promise<string> {
  const { mark, folder, env } = snapshot;
  const ask = (...args: string[]) => askGit(folder, args, undefined, env);
  const upstream = await ask('rev-parse', '--quiet', '--verify', 'refs/remotes/origin/HEAD^{commit}');
  const others = [upstream, repo ? undefined : base].filter((commit) => commit !== undefined);
  const fork = mark.head && others.length > 0 ? await ask('merge-base', mark.head, ...others) : undefined;
  return fork ?? base ?? emptyTreeIn(folder, env);
}

export async function diffOf(clone: Clone, snapshot: Snapshot): Promise<Sight<'diff'>> {
  const { mark, partial, folder, env } = snapshot;
  const args = [...DIFF, '--patch', await startOf(clone, snapshot), mark.tree];
  const { text, truncated } = await gitHead(folder, args, env, MAX_PATCH_CHARS);
  // Half a line might be half a secret.
  const patch = truncated ? text.slice(0, text.lastIndexOf('\n') + 1) : text && `${text}\n`;
  return { patch, truncated: truncated || partial };
}

export async function changesSince(before: Mark, snapshot: Snapshot): Promise<Sight<'changes'>> {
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
