/**
 * Brings a Ticket's commits into the person's repository. Commands can rewrite anything in the clone, so git is only
 * ever run in the person's repository: it reads the clone as a remote and as a work tree, and obeys none of its
 * hooks or configuration.
 */
import { join } from 'node:path';
import type { ResultOf } from '../domain/calls.js';
import { Refusal } from '../domain/errors.js';
import { readRecord, writeRecord } from '../runtime/files.js';
import { askGit, git } from './git.js';
import type { Clone } from './places.js';

const MAX_FILES_LISTED = 200;
const MAX_BRANCH_NAMES = 20;

/** A Worker may have moved to a branch of its own making, or be looking at an old commit. */
async function fetchTip({ root, source, branch, base }: Clone): Promise<{ tip?: string; head?: string }> {
  const listing = await git(source, ['ls-remote', '--', root, 'HEAD', `refs/heads/${branch}`]);
  const commitOf = (ref: string) =>
    listing
      .split('\n')
      .find((line) => line.endsWith(`\t${ref}`))
      ?.split('\t')[0];
  const head = commitOf('HEAD');
  for (const tip of new Set([head, commitOf(`refs/heads/${branch}`)])) {
    if (!tip || tip === base) continue;
    await git(source, [
      'fetch',
      '--quiet',
      '--no-tags',
      '--no-write-fetch-head',
      '--no-recurse-submodules',
      '--',
      root,
      tip,
    ]);
    if (!base || !(await isAncestor(source, tip, base))) return { tip, head };
  }
  return { head };
}

async function isAncestor(repository: string, older: string, newer: string): Promise<boolean> {
  return (await askGit(repository, ['merge-base', '--is-ancestor', older, newer])) !== undefined;
}

/** A branch that the person has checked out or added to is theirs, and the next free name is taken in its place. */
async function pointBranch({ source, branch }: Clone, tip: string, published: string[]): Promise<string> {
  for (let number = 1; number <= MAX_BRANCH_NAMES; number++) {
    const name = number === 1 ? branch : `${branch}-${number}`;
    const ref = `refs/heads/${name}`;
    const [current = '', checkedOutIn] = (
      await git(source, ['for-each-ref', '--format=%(objectname)%00%(worktreepath)', ref])
    ).split('\0');
    if (current === tip) return name;
    if (checkedOutIn || (current && !published.includes(current) && !(await isAncestor(source, current, tip))))
      continue;
    await git(source, ['update-ref', '-m', 'super-agent', ref, tip, current]);
    return name;
  }
  throw new Refusal(`${branch} and its numbered successors are all in use`);
}

async function uncommittedFiles({ root, source }: Clone, head: string | undefined): Promise<string[]> {
  const env = {
    GIT_DIR: await git(source, ['rev-parse', '--absolute-git-dir']),
    GIT_WORK_TREE: root,
    GIT_INDEX_FILE: join(root, '.git', 'index'),
    GIT_OPTIONAL_LOCKS: '0',
  };
  const changed = head
    ? ['diff', '--name-only', '-z', '--no-ext-diff', '--ignore-submodules', head]
    : ['ls-files', '-z'];
  const untracked = ['ls-files', '-z', '--others', '--exclude-standard', '--directory', '--no-empty-directory'];
  const lists = await Promise.all([changed, untracked].map((args) => git(root, args, env)));
  return lists.flatMap((list) => list.split('\0').filter(Boolean)).slice(0, MAX_FILES_LISTED);
}

export async function publish(clone: Clone | undefined, ticketFolder: string): Promise<ResultOf<'published'>> {
  if (!clone) return { kind: 'published', uncommitted: [] };
  const { tip, head } = await fetchTip(clone);
  const uncommitted = await uncommittedFiles(clone, head);
  if (!tip) return { kind: 'published', uncommitted };

  // Recorded first, so that after a crash the branch is still known to be ours to move.
  const record = join(ticketFolder, 'published.json');
  const published = readRecord<string[]>(record) ?? [];
  if (!published.includes(tip)) writeRecord(record, [...published, tip]);
  return { kind: 'published', branch: await pointBranch(clone, tip, published), uncommitted };
}
