/** Pushes a Ticket's commits. The daemon does it, and never with force, so no command has a say in how. */
import { writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { InputOf } from '../../domain/calls/inputs.js';
import type { CallResult } from '../../domain/calls/results.js';
import type { ClaimedCall } from '../../domain/calls/calls.js';
import { Refusal } from '../../domain/errors.js';
import { isForMember } from '../../domain/machines/machines.js';
import { privateFolder } from '../../runtime/files.js';
import { audit } from '../audit.js';
import { authorizeCall } from '../authorize.js';
import type { CallContext } from '../call-context.js';
import { COMMITTER_EMAIL } from '../environment.js';
import { queryGit, commitIn, git, isAncestor, linesOf, PLAIN_GIT } from '../repository/git.js';
import { type Mirror, withMirror } from '../repository/mirror.js';
import { type Clone, scratchFor } from '../repository/clone.js';
import { largeFileStoreOf, saveLargeFiles } from '../repository/large-files.js';
import { isOnlyInClone, noteSafe, safeTips } from '../repository/safe-tips.js';
import { movedSubmodules } from '../repository/submodules.js';
import { partOf } from '../workdir.js';
import { updateCopy } from './copies.js';
import { beganOnForge } from './fetch.js';
import { uploadLargeFile } from './large-files.js';
import { withForge } from './relay.js';

/** CI would run the workflows in these folders with the repository's secrets, before anyone has read them. */
const CI_FOLDERS = ['.github', '.gitea', '.forgejo'].map((folder) => `:(icase)${folder}`);

/** A clone of the person's checkout starts from their last commit, which they may not have meant to publish. */
async function requirePublicBase(clone: Clone, copy: string, repo: string): Promise<void> {
  if (clone.repo ? clone.repo === repo : await beganOnForge(clone, copy)) return;
  throw new Refusal(
    `your clone began at a commit that is not on ${repo}, and pushing would publish that too. Report your branch as it is`,
  );
}

/** A fetch brings the person's unpublished commits, and a rebase or a merge puts them among the Worker's own. */
async function requireNoneOfTheirs({ source, repo }: Clone, folder: string, tip: string): Promise<void> {
  if (repo) return;
  const args = ['log', '--format=%H %ce', tip, '--not', '--alternate-refs', '--'];
  const unpublished = linesOf(await git(folder, args, PLAIN_GIT));
  for (const [commit = '', committer] of unpublished.map((line) => line.split(' '))) {
    if (committer === COMMITTER_EMAIL || !(await commitIn(source, commit))) continue;
    // What a person has committed during a take-over is on the Ticket's branch alone.
    const theirs = ['--not', '--exclude=super-agent/*', '--branches', 'HEAD', '--'];
    if ((await git(source, ['rev-list', '--max-count=1', '--ignore-missing', commit, ...theirs])) !== '') continue;
    throw new Refusal(
      `your branch holds ${commit.slice(0, 12)}, a commit of the person's that is not on the forge, and pushing would publish that too. Use forge's fetch and rebase your own commits onto that, or report your branch as it is`,
    );
  }
}

/**
 * A command can store any object under any hash, and so make a rewrite look like a fast-forward. Fetching the commits
 * into a temporary repository makes git compute each hash again.
 */
async function withCheckedCommits<T>(
  clone: Clone,
  copy: string,
  use: (folder: string, mirror: Mirror, tip?: string) => Promise<T>,
): Promise<T> {
  const folder = scratchFor(clone, 'push');
  await rm(folder, { recursive: true, force: true });
  try {
    await git(privateFolder(folder), ['init', '--quiet', '--bare', '--template='], PLAIN_GIT);
    writeFileSync(join(folder, 'objects', 'info', 'alternates'), join(copy, 'objects'));
    const objects = [...clone.objects, join(copy, 'objects')];
    return await withMirror({ ...clone, objects }, async (mirror) => {
      if (!(await commitIn(mirror.folder, 'HEAD'))) return use(folder, mirror);
      // The forge has the whole history, so a shallow clone's limit must not pass to this repository.
      await rm(join(mirror.folder, 'shallow'), { force: true });
      await git(
        folder,
        ['-c', 'fetch.fsckObjects=true', 'fetch', '--quiet', '--no-tags', '--', mirror.folder, 'HEAD:refs/tip'],
        PLAIN_GIT,
      );
      return use(folder, mirror, await commitIn(folder, 'refs/tip'));
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A submodule's own commits are not pushed, and nobody could check out a branch that points at one. */
async function requireSubmodulesPublic(clone: Clone, mirror: Mirror, tip: string): Promise<void> {
  for (const { path, commit, isDeclared } of await movedSubmodules(clone, mirror, tip)) {
    if (!isDeclared)
      throw new Refusal(
        `${path} is a repository of its own, so its files are not in your commits. Remove its .git, and add it again`,
      );
    const submodule = clone.submodules?.[path];
    if (submodule && (await withMirror(submodule, (inner) => isOnlyInClone(inner, submodule, [], commit))))
      throw new Refusal(
        `your commits point the submodule ${path} at a commit that only your clone has. Leave it where it was, and report the change that it needs`,
      );
  }
}

/**
 * The daemon can upload large files only to the forge. If .lfsconfig names another server, people would not find them.
 */
async function requireForgesLfs({ folder, env }: Mirror, tip: string, repo: string): Promise<void> {
  const url = await queryGit(folder, ['config', `--blob=${tip}:.lfsconfig`, 'lfs.url'], /unable to resolve/, env);
  if (url && !url.toLowerCase().includes(repo))
    throw new Refusal(
      '.lfsconfig names a Git LFS server apart from the forge, to which large files cannot be sent from here',
    );
}

/**
 * If the forge's branch is where the Ticket left it, the Worker has rebased or amended since. A plain merge would then
 * meet each conflict again, and bring back what the Worker has dropped.
 */
function wouldOverwrite(branch: string, theirs: string, ours: string[]): Refusal {
  const remedy = ours.includes(theirs)
    ? `You have rewritten what you published. Run "git merge --no-edit -s ours ${theirs}", which keeps your files as they are,`
    : `Use forge's fetch, merge origin/${branch},`;
  return new Refusal(
    `${branch} has commits that you lack, and nothing is ever overwritten. ${remedy} and publish again`,
  );
}

export async function push(
  context: CallContext,
  call: ClaimedCall,
  { repo, branch, workspace }: InputOf<'push'>,
): Promise<CallResult> {
  if (call.cancelled) return { kind: 'skipped' };
  const { disk, workdir, ticket, who } = await authorizeCall(context, call);
  const { clone } = partOf(workdir, workspace);
  if (!clone) throw new Refusal('your folder is no clone, so there is nothing to push');
  const copy = await updateCopy(context, call.id, repo);
  await requirePublicBase(clone, copy, repo);
  const [main, theirs] = [await commitIn(copy, 'HEAD'), await commitIn(copy, `refs/heads/${branch}`)];

  return withCheckedCommits(clone, copy, async (folder, mirror, tip) => {
    if (!tip || (!theirs && main && (await isAncestor(folder, tip, main))))
      throw new Refusal('there is nothing to push. Commit your work first');
    if (theirs && (await isAncestor(folder, tip, theirs))) {
      noteSafe(disk.ticketFolder(ticket), clone, tip);
      return { kind: 'pushed' };
    }
    if (theirs && !(await isAncestor(folder, theirs, tip)))
      throw wouldOverwrite(branch, theirs, safeTips(disk.ticketFolder(ticket), clone));
    if (
      !isForMember(who) &&
      (!main || (await git(folder, ['diff', '--name-only', `${main}...${tip}`, '--', ...CI_FOLDERS], PLAIN_GIT)))
    ) {
      const asker = who.origin === 'requested' ? 'a peer' : 'nobody';
      throw new Refusal(`work that ${asker} asked for may not change .github, .gitea or .forgejo`);
    }
    await requireNoneOfTheirs(clone, folder, tip);
    await requireSubmodulesPublic(clone, mirror, tip);
    const published = [theirs ?? [], main ?? []].flat();
    // A checkout's branches, and other Tickets', are origin's too, and need not be on the forge.
    const fetched = clone.repo ? ['--exclude=origin/super-agent/*', '--remotes'] : ['--remotes=pull'];
    const commits = [tip, '--not', ...fetched, ...published];
    const largeFiles = await saveLargeFiles(clone, mirror, commits, await largeFileStoreOf({ source: copy, repo }));
    if (largeFiles.length > 0) await requireForgesLfs(mirror, tip, repo);
    audit(disk, 'push', { ticket, for: who, repo, branch, commit: tip });
    // The content goes first, so that nobody ever fetches a pointer to nothing.
    for (const { file, oid, size } of largeFiles) await uploadLargeFile(context, call.id, repo, { oid, size }, file);
    await withForge(context, call.id, { name: repo }, (env) =>
      git(folder, ['push', '--quiet', 'forge', `${tip}:refs/heads/${branch}`], env),
    );
    noteSafe(disk.ticketFolder(ticket), clone, tip);
    return { kind: 'pushed' };
  });
}
