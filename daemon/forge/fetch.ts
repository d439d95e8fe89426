/** Gets the machine's copy of a repository ready for a clone to fetch from. */
import { join } from 'node:path';
import { messageOf, Refusal } from '../../domain/errors.js';
import { log } from '../../runtime/log.js';
import type { CallContext } from '../call-context.js';
import { queryGit, commitIn, git, linesOf, PLAIN_GIT, withAlternates } from '../repository/git.js';
import { type Clone, withSubmodules } from '../repository/clone.js';
import { remotesOf } from '../repository/settings.js';
import { updateCopy } from './copies.js';

/** Whether the commit at which a clone of the person's checkout began is on a branch of the forge's repository. */
export async function beganOnForge({ base }: Clone, copy: string): Promise<boolean> {
  return !!base && !!(await commitIn(copy, base)) && (await git(copy, ['branch', '--contains', base])) !== '';
}

async function sharesHistory({ base, objects, borrowed }: Clone, copy: string): Promise<boolean> {
  const tips = linesOf(
    await git(copy, ['for-each-ref', '--count=100', '--sort=-committerdate', '--format=%(objectname)', 'refs/heads']),
  );
  // Where either side has no commit yet, the remote's name is all that there is to go by.
  if (!base || tips.length === 0) return true;
  const env = {
    ...PLAIN_GIT,
    ...withAlternates(objects),
    ...(borrowed && { GIT_SHALLOW_FILE: join(borrowed, 'shallow') }),
  };
  return (await queryGit(copy, ['merge-base', base, ...tips], undefined, env)) !== undefined;
}

/**
 * Whether the clone is of `repo`. A remote's name is not enough, since another host may have a repository of that name.
 * Nor is shared history, which a fork or a template has too.
 */
async function isCloneOf(clone: Clone, repo: string, copy: string): Promise<boolean> {
  if (clone.repo) return clone.repo === repo;
  const remotes = await remotesOf(clone.source);
  if (remotes.includes(repo)) return sharesHistory(clone, copy);
  return beganOnForge(clone, copy);
}

/** The fetch replaces the clone's origin/*, so it is refused unless the clone is known to be of this repository. */
export async function copyToFetchFrom(
  context: CallContext,
  call: string,
  clone: Clone | undefined,
  repo: string,
  pull?: number,
): Promise<string> {
  const copy = clone && (await updateCopy(context, call, repo, pull));
  if (!copy || !(await isCloneOf(clone, repo, copy)))
    throw new Refusal(`your folder is no clone of ${repo}, so nothing was fetched into it`);
  for (const submodule of withSubmodules(clone).slice(1)) {
    if (!submodule.repo) continue;
    await updateCopy(context, call, submodule.repo).catch((error: unknown) =>
      log.warn({ call, repo: submodule.repo, problem: messageOf(error) }, "Left a submodule's copy as it was"),
    );
  }
  return copy;
}
