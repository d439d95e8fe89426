/**
 * Brings a Ticket's commits back into the person's repository as a branch, and says which of its work is not on that
 * branch.
 */
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import {
  baseIsLost,
  moreCommitsLeft,
  nestedRepository,
  submoduleBranch,
  submoduleMoved,
} from '../../domain/calls/caveat-texts.js';
import type { BroughtBack, ResultOf } from '../../domain/calls/results.js';
import { messageOf, Refusal } from '../../domain/errors.js';
import type { Words } from '../../domain/language.js';
import type { Disk } from '../disk.js';
import type { WorkspaceClone } from '../workdir.js';
import { commitIn, git, isAncestor, linesOf } from './git.js';
import { detachedTips, hasFiles, type Mirror, TRUNKS, uncommittedFiles, withMirror } from './mirror.js';
import { type Clone, gitFolderOf } from './clone.js';
import { deliver } from './deliver.js';
import { whetherHooksRan } from './hooks.js';
import { undeliveredRefs } from './offer.js';
import { isOnlyInClone, safeTips, withoutSafe } from './safe-tips.js';
import { movedSubmodules } from './submodules.js';

const MAX_BRANCHES_NAMED = 5;

/** What is found in a clone and in its submodules. */
interface Findings {
  disk: Disk;
  ticket: string;
  top: Clone;
  uncommitted: string[];
  caveats: Words[];
  unpushed: boolean;
}

const safeIn = ({ disk, ticket }: Findings, clone: Clone) => safeTips(disk.ticketFolder(ticket), clone);

/**
 * Chooses the commit to bring back. HEAD may not be it: a Worker may have moved to a branch of its own making, or have
 * checked out somebody else's commit.
 */
async function tipOf(
  clone: Clone,
  mirror: Mirror,
  head: string | undefined,
  delivered: string[],
): Promise<string | undefined> {
  const { base, branch, gitFolder, upstream } = clone;
  const { folder, env } = mirror;
  // After a fetch, a delivered commit is on one of origin's branches too.
  const isWork = async (tip: string) =>
    tip === delivered.at(-1) || isOnlyInClone(mirror, clone, undeliveredRefs(clone), tip);
  if (head && (await isWork(head))) return head;
  const own = await commitIn(folder, `refs/heads/${branch}`, env);
  if (own && own !== head && (await isWork(own))) return own;
  // A submodule that has only been fast-forwarded needs no branch.
  if (!own || gitFolder) return undefined;
  // A branch that has been fast-forwarded to somebody's work counts, but not one that has only kept up with its origin.
  const followed = [...TRUNKS, ...(upstream ? [`refs/remotes/origin/${upstream}`] : []), ...(base ? [base] : [])];
  const beyond = await mirror.git('rev-list', '--max-count=1', '--ignore-missing', own, '--not', ...followed, '--');
  return beyond === '' ? undefined : own;
}

async function noteOtherBranches(findings: Findings, clone: Clone, mirror: Mirror): Promise<void> {
  const safe = withoutSafe(clone, ['HEAD', ...safeIn(findings, clone), ...undeliveredRefs(clone)]);
  const sources = await mirror.git(
    'log',
    '--format=%S',
    '--ignore-missing',
    '--branches',
    '--glob=refs/stas[h]',
    ...detachedTips(mirror),
    ...safe,
    '--',
  );
  const names = [...new Set(linesOf(sources))].slice(0, MAX_BRANCHES_NAMED);
  if (names.length === 0) return;
  const listed = names.map((name) => name.replace(/^refs\/(heads\/)?/, ''));
  findings.caveats.push(moreCommitsLeft(clone.root, listed));
}

/**
 * Warns if the person has rewritten their history meanwhile, because the branch then also holds the old versions of
 * their commits. It does not if the Worker has rebased since, and another Ticket's branch was never theirs.
 */
async function noteLostBase({ caveats }: Findings, { source, base, upstream }: Clone, branch: string): Promise<void> {
  if (!base || upstream?.startsWith('super-agent/')) return;
  const others = ['--exclude=super-agent/*', '--branches', '--remotes', '--tags', 'HEAD'];
  const onlyOurs = ['rev-list', '--max-count=1', '--ignore-missing', '--missing=allow-any', base, '--not', ...others];
  if ((await git(source, [...onlyOurs, '--'])) === '') return;
  if (await isAncestor(source, base, `refs/heads/${branch}`)) caveats.push(baseIsLost(base.slice(0, 12), branch));
}

/** `wanted` is the commit at which the parent's branch has this submodule, which must arrive whatever is checked out. */
async function bringBackOne(
  findings: Findings,
  clone: Clone,
  wanted?: string,
): Promise<{ branch?: string; tip?: string }> {
  const { disk, ticket, top } = findings;
  const prefix = relative(top.root, clone.root);
  return withMirror(clone, async (mirror) => {
    const { folder, env } = mirror;
    const head = await commitIn(folder, 'HEAD', env);
    if (clone === top || hasFiles(clone))
      findings.uncommitted.push(...(await uncommittedFiles(mirror, head)).map((path) => join(prefix, path)));
    if (wanted && !(await commitIn(folder, wanted, env)))
      throw new Refusal(`it points the submodule ${prefix} at ${wanted}, a commit that is not in the clone`);
    const own = await tipOf(clone, mirror, head, safeIn(findings, clone));
    const isLeftOut = wanted && !(own && (await isAncestor(folder, wanted, own, env)));
    const tip = isLeftOut && (await isOnlyInClone(mirror, clone, [], wanted)) ? wanted : own;

    // Submodules come first, so that no branch ever points at a commit which the person lacks.
    const moved = tip ? await movedSubmodules(clone, mirror, tip) : [];
    for (const [path, submodule] of Object.entries(clone.submodules ?? {})) {
      const commit = moved.find((each) => each.path === path)?.commit;
      if (commit ?? existsSync(gitFolderOf(submodule))) await bringBackOne(findings, submodule, commit);
    }
    for (const { path, isDeclared } of clone.repo ? [] : moved.filter((each) => !clone.submodules?.[each.path])) {
      const caveat = isDeclared ? submoduleMoved : nestedRepository;
      findings.caveats.push(caveat(join(prefix, path), join(clone.root, path)));
    }

    // Other Tickets read the machine's copy of a repository, so nothing is brought back into it.
    const branch = tip && !clone.repo ? await deliver(disk, ticket, clone, mirror, tip) : undefined;
    if (clone.repo) findings.unpushed ||= await isOnlyInClone(mirror, clone, safeIn(findings, clone), 'HEAD');
    if (branch && clone !== top) findings.caveats.push(submoduleBranch(prefix, branch));
    if (branch && clone === top) await noteLostBase(findings, clone, branch);
    await noteOtherBranches(findings, clone, mirror);
    return { branch, tip };
  });
}

async function bringBackClone(disk: Disk, ticket: string, top: Clone): Promise<BroughtBack> {
  const findings: Findings = { disk, ticket, top, uncommitted: [], caveats: [], unpushed: false };
  const { branch, tip } = await bringBackOne(findings, top);
  const hooks = tip && (await whetherHooksRan(top));
  const { uncommitted, caveats, unpushed } = findings;
  const caveatWords = hooks ? [...caveats, hooks] : caveats;
  return { branch, uncommitted, unpushed, caveats: caveatWords.map(({ en }) => en), caveatWords };
}

/** Among several clones, one that fails does not keep the others' work from the person. */
export async function bringBack(
  disk: Disk,
  ticket: string,
  [first, ...rest]: WorkspaceClone[],
): Promise<ResultOf<'broughtBack'>> {
  if (!first) return { kind: 'broughtBack', uncommitted: [] };
  if (rest.length === 0) return { kind: 'broughtBack', ...(await bringBackClone(disk, ticket, first.clone)) };
  const attempt = ({ clone }: WorkspaceClone) =>
    bringBackClone(disk, ticket, clone).catch((error: unknown) => ({ uncommitted: [], problem: messageOf(error) }));
  const own = await attempt(first);
  const others = [];
  for (const part of rest) others.push({ workspace: part.workspace, ...(await attempt(part)) });
  return { kind: 'broughtBack', ...own, others };
}
