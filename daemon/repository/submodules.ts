/** Fills a new clone's submodules, each as a clone in its own right, and finds where its commits move them. */
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, Refusal } from '../../domain/errors.js';
import { repoAt } from '../../domain/forge/remotes.js';
import { updateCopy } from '../forge/copies.js';
import { queryGit, commitIn, emptyTreeIn, git, PLAIN_GIT } from './git.js';
import { forkPoint, type Mirror } from './mirror.js';
import { realLocation } from '../paths.js';
import { type Clone, gitFolderOf } from './clone.js';
import { makeClone, type CloneContext } from './make.js';

const MAX_DEPTH = 5;
const GITLINK = '160000';

interface Declared {
  name: string;
  path: string;
  url: string;
}

/** A name becomes a path under .git/modules, so it may not lead out of there. */
const isPlainPath = (path: string) => path.split(/[/\\]/).every((part) => !/^(|\.|\.\.|\.git)$/i.test(part));

async function declaredAt(folder: string, commit: string, env: Record<string, string>): Promise<Declared[]> {
  const args = ['config', `--blob=${commit}:.gitmodules`, '-z', '--get-regexp', '^submodule\\..*\\.(path|url)$'];
  const listing = (await queryGit(folder, args, /unable to resolve|bad config line/, env)) ?? '';
  const entries = Array.from(listing.matchAll(/submodule\.([^\n]+)\.(path|url)\n([^\0]*)\0/g));
  const valueOf = (name: string, key: string) => entries.find((each) => each[1] === name && each[2] === key)?.[3] ?? '';
  return [...new Set(entries.map(([, name = '']) => name))]
    .map((name) => ({ name, path: valueOf(name, 'path').replace(/\/$/, ''), url: valueOf(name, 'url') }))
    .filter(({ name, path }) => isPlainPath(name) && isPlainPath(path));
}

/**
 * Where a submodule is cloned from: the person's own checkout of it, or the machine's copy if the parent came from the
 * forge.
 */
async function sourceOf({ context, call }: CloneContext, parent: Clone, { path, url }: Declared) {
  if (!parent.repo) {
    const source = join(parent.source, path);
    if (!existsSync(join(source, '.git'))) throw new Refusal('the person has not checked it out');
    return { source };
  }
  const { host, name: repo } = repoAt(url, parent.repo) ?? {};
  if (!repo) throw new Refusal('it is not on the forge');
  return { source: await updateCopy(context, call, repo, undefined, host), repo };
}

async function fill(
  cloneContext: CloneContext,
  parent: Clone,
  declared: Declared,
  base: string,
  number: number,
): Promise<Clone> {
  const { name, path } = declared;
  const origin = await sourceOf(cloneContext, parent, declared);
  if (!(await commitIn(origin.source, base))) throw new Refusal(`its source lacks the commit ${base}`);
  const plan = {
    ...origin,
    root: join(parent.root, path),
    gitFolder: join(gitFolderOf(parent), 'modules', name),
    borrowed: join(parent.borrowed!, 'modules', String(number)),
    branch: parent.branch,
    base,
  };
  const clone = await makeClone(cloneContext, plan, base);
  await git(parent.root, ['config', `submodule.${name}.url`, origin.source], PLAIN_GIT);
  await git(parent.root, ['config', `submodule.${name}.active`, 'true'], PLAIN_GIT);
  return clone;
}

/**
 * Checks out a clone's submodules. One that cannot be checked out stays empty, which changes nothing on the branch, and
 * the Worker is told why.
 */
export async function fillSubmodules(cloneContext: CloneContext, parent: Clone, depth = 1): Promise<void> {
  if (depth > MAX_DEPTH || !existsSync(join(parent.root, '.gitmodules'))) return;
  for (const [number, declared] of (await declaredAt(parent.root, 'HEAD', PLAIN_GIT)).entries()) {
    const root = join(parent.root, declared.path);
    const entry = await git(parent.root, ['--literal-pathspecs', 'ls-tree', 'HEAD', '--', declared.path], PLAIN_GIT);
    const [mode, , commit = ''] = entry.split(/\s/);
    // A sparse checkout has no folder for a submodule that it leaves out.
    if (mode !== GITLINK || !existsSync(root) || realLocation(root) !== root) continue;
    try {
      const clone = await fill(cloneContext, parent, declared, commit, number);
      await fillSubmodules(cloneContext, clone, depth + 1);
      // Git empties a submodule's folder when the person leaves it, and keeps its repository within the parent's.
      if (!clone.repo) clone.source = await git(clone.source, ['rev-parse', '--absolute-git-dir']);
      parent.submodules = { ...parent.submodules, [declared.path]: clone };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await empty(root, join(gitFolderOf(parent), 'modules', declared.name));
      cloneContext.notes.push(
        `The submodule at ${root} is empty: ${messageOf(error)}. If you need it, run "git submodule update --init", which must reach its host.`,
      );
    }
  }
}

/** Half a submodule would look like the Worker's change. */
async function empty(root: string, gitFolder: string): Promise<void> {
  for (const folder of [root, gitFolder]) await rm(folder, { recursive: true, force: true });
  await mkdir(root);
}

export interface Moved {
  path: string;
  commit: string;
  /**
   * Whether .gitmodules lists it. If not, it is a repository that someone has made inside the clone and added by
   * mistake.
   */
  isDeclared: boolean;
}

/** The submodules that the Worker's commits, up to `tip`, add or point at another commit. */
export async function movedSubmodules(clone: Clone, { folder, env }: Mirror, tip: string): Promise<Moved[]> {
  const from = (await forkPoint(clone, folder, env, tip)) ?? (await emptyTreeIn(folder, env));
  const changes = await git(
    folder,
    ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, tip],
    env,
  );
  const moved = Array.from(changes.matchAll(/(?<=^|\0):\d+ 160000 \w+ (\w+) \w\0([^\0]+)/g));
  const declared = moved.length > 0 ? await declaredAt(folder, tip, env) : [];
  return moved.map(([, commit = '', path = '']) => ({
    path,
    commit,
    isDeclared: declared.some((each) => each.path === path),
  }));
}
