/**
 * Brings a Ticket's commits back into the person's repository, as a branch. A commit is safe once it is
 * there, or has been pushed to the forge.
 */
import { join } from 'node:path';
import type { ResultOf } from '../domain/call-results.js';
import { Refusal } from '../domain/errors.js';
import { readRecord, writeRecord } from '../runtime/files.js';
import { git, isAncestor } from './git.js';
import { headOf, type Mirror, uncommittedFiles, withMirror } from './mirror.js';
import type { Clone } from './places.js';

const MAX_BRANCH_NAMES = 20;

/** A Worker may have moved to a branch of its own making, or be looking at an old commit. */
async function fetchTip({ source, branch, base }: Clone, { folder }: Mirror): Promise<{ tip?: string; head?: string }> {
  const listing = await git(source, ['ls-remote', '--', folder, 'HEAD', `refs/heads/${branch}`]);
  const commitOf = (ref: string) =>
    listing
      .split('\n')
      .find((line) => line.endsWith(`\t${ref}`))
      ?.split('\t')[0];
  const head = commitOf('HEAD');
  for (const tip of new Set([head, commitOf(`refs/heads/${branch}`)])) {
    if (!tip || tip === base) continue;
    await git(source, [
      '-c',
      'fetch.fsckObjects=true',
      'fetch',
      '--quiet',
      '--no-tags',
      '--no-write-fetch-head',
      '--no-recurse-submodules',
      '--',
      folder,
      tip,
    ]);
    if (!base || !(await isAncestor(source, tip, base))) return { tip, head };
  }
  return { head };
}

/** A branch that the person has checked out or added to is theirs, and the next free name is taken in its place. */
async function pointBranch({ source, branch }: Clone, tip: string, ours: string[]): Promise<string> {
  for (let number = 1; number <= MAX_BRANCH_NAMES; number++) {
    const name = number === 1 ? branch : `${branch}-${number}`;
    const ref = `refs/heads/${name}`;
    const [current = '', checkedOutIn] = (
      await git(source, ['for-each-ref', '--format=%(objectname)%00%(worktreepath)', ref])
    ).split('\0');
    if (current === tip) return name;
    if (checkedOutIn || (current && !ours.includes(current) && !(await isAncestor(source, current, tip)))) continue;
    await git(source, ['update-ref', '-m', 'super-agent', ref, tip, current]);
    return name;
  }
  throw new Refusal(`${branch} and its numbered successors are all in use`);
}

const recordIn = (ticketFolder: string) => join(ticketFolder, 'safe-tips.json');

/** Oldest first. */
export const safeTips = (ticketFolder: string): string[] => readRecord<string[]>(recordIn(ticketFolder)) ?? [];

export function noteSafe(ticketFolder: string, tip: string): void {
  const ours = safeTips(ticketFolder);
  if (!ours.includes(tip)) writeRecord(recordIn(ticketFolder), [...ours, tip]);
}

/** Whether any of these commits exists in the clone alone. */
export async function isOnlyInClone(
  mirror: Mirror,
  { base }: Clone,
  ticketFolder: string,
  commits: string,
): Promise<boolean> {
  const safe = ['--remotes=origin', '--remotes=pull', ...(base ? [base] : []), ...safeTips(ticketFolder)];
  return (await mirror.git('rev-list', '--max-count=1', '--ignore-missing', commits, '--not', ...safe, '--')) !== '';
}

/** Other Tickets read the machine's copy of a repository, so nothing is brought back into it. */
function takeStock(clone: Clone, ticketFolder: string): Promise<ResultOf<'broughtBack'>> {
  return withMirror(clone, async (mirror) => {
    const head = await headOf(mirror);
    const unpushed = await isOnlyInClone(mirror, clone, ticketFolder, 'HEAD');
    return { kind: 'broughtBack', uncommitted: await uncommittedFiles(mirror, head), unpushed };
  });
}

export async function bringBack(clone: Clone | undefined, ticketFolder: string): Promise<ResultOf<'broughtBack'>> {
  if (!clone) return { kind: 'broughtBack', uncommitted: [] };
  if (clone.repo) return takeStock(clone, ticketFolder);
  const { tip, uncommitted } = await withMirror(clone, async (mirror) => {
    const fetched = await fetchTip(clone, mirror);
    return { ...fetched, uncommitted: await uncommittedFiles(mirror, fetched.head) };
  });
  if (!tip) return { kind: 'broughtBack', uncommitted };

  // Recorded first, so that after a crash the branch is still known to be ours to move.
  const ours = safeTips(ticketFolder);
  noteSafe(ticketFolder, tip);
  return { kind: 'broughtBack', branch: await pointBranch(clone, tip, ours), uncommitted };
}
