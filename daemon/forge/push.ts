/** Pushes a Ticket's commits. The daemon does it, and never with force, so no command has a say in how. */
import { writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { InputOf } from '../../domain/call-inputs.js';
import type { CallResult } from '../../domain/call-results.js';
import type { ClaimedCall } from '../../domain/calls.js';
import { Refusal } from '../../domain/errors.js';
import { privateFolder } from '../../runtime/files.js';
import { audit } from '../audit.js';
import { letIn, type Bench } from '../bench.js';
import { noteSafe } from '../bring-back.js';
import { commitIn, git, isAncestor, PLAIN_GIT } from '../git.js';
import { withMirror } from '../mirror.js';
import type { Clone } from '../places.js';
import { updateCopy } from './copies.js';
import { withForge } from './relay.js';

/** CI would run what is in these with the repository's secrets, before anyone has read it. */
const CI_FOLDERS = ['.github', '.gitea', '.forgejo'].map((folder) => `:(icase)${folder}`);

/** A clone of the person's checkout starts from their last commit, which they may not have meant to publish. */
async function requirePublicBase({ repo: own, base }: Clone, copy: string, repo: string): Promise<void> {
  if (own === repo) return;
  if (!own && base && (await commitIn(copy, base)) && (await git(copy, ['branch', '--contains', base]))) return;
  throw new Refusal(
    `your clone began at a commit that is not on ${repo}, and pushing would publish that too. Report your branch as it is`,
  );
}

/**
 * A command can file any object under any name, and so make a rewrite look like a fast-forward. Fetching the commits
 * into a repository of the daemon's own gives each its true name.
 */
async function withCheckedCommits<T>(
  clone: Clone,
  copy: string,
  use: (folder: string, tip?: string) => Promise<T>,
): Promise<T> {
  const folder = `${clone.root}.push`;
  await rm(folder, { recursive: true, force: true });
  try {
    await git(privateFolder(folder), ['init', '--quiet', '--bare', '--template='], PLAIN_GIT);
    writeFileSync(join(folder, 'objects', 'info', 'alternates'), join(copy, 'objects'));
    const objects = [...clone.objects, join(copy, 'objects')];
    await withMirror({ ...clone, objects }, async (mirror) => {
      if (!(await commitIn(mirror.folder, 'HEAD'))) return;
      await git(
        folder,
        ['-c', 'fetch.fsckObjects=true', 'fetch', '--quiet', '--no-tags', '--', mirror.folder, 'HEAD:refs/tip'],
        PLAIN_GIT,
      );
    });
    return await use(folder, await commitIn(folder, 'refs/tip'));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export async function push(bench: Bench, call: ClaimedCall, { repo, branch }: InputOf<'push'>): Promise<CallResult> {
  if (call.cancelled) return { kind: 'skipped' };
  const {
    disk,
    site: { clone },
    ticket,
    who,
  } = await letIn(bench, call);
  if (!clone) throw new Refusal('your folder is no clone, so there is nothing to push');
  const copy = await updateCopy(bench, call.id, repo);
  await requirePublicBase(clone, copy, repo);
  const [main, theirs] = [await commitIn(copy, 'HEAD'), await commitIn(copy, `refs/heads/${branch}`)];

  return withCheckedCommits(clone, copy, async (folder, tip) => {
    if (!tip || (!theirs && main && (await isAncestor(folder, tip, main))))
      throw new Refusal('there is nothing to push. Commit your work first');
    if (theirs && (await isAncestor(folder, tip, theirs))) return { kind: 'pushed' };
    if (theirs && !(await isAncestor(folder, theirs, tip))) {
      throw new Refusal(
        `${branch} has commits that you lack, and nothing is ever overwritten. Use forge's fetch, merge origin/${branch}, and publish again`,
      );
    }
    if (
      who.origin !== 'requested' &&
      (!main || (await git(folder, ['diff', '--name-only', `${main}...${tip}`, '--', ...CI_FOLDERS], PLAIN_GIT)))
    ) {
      throw new Refusal('work that nobody asked for may not change .github, .gitea or .forgejo');
    }
    audit(disk, 'push', { ticket, for: who, repo, branch, commit: tip });
    await withForge(bench, call.id, (env) =>
      git(folder, ['push', '--quiet', 'forge', `${tip}:refs/heads/${branch}`], env),
    );
    noteSafe(disk.ticketFolder(ticket), tip);
    return { kind: 'pushed' };
  });
}
