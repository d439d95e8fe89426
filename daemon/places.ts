/** Makes the folder in which a Ticket works. */
import { mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import type { Place } from '../domain/call-results.js';
import type { ClaimedCall } from '../domain/calls.js';
import { Refusal } from '../domain/errors.js';
import { branchOf } from '../domain/forge.js';
import type { Principal, Workspace } from '../domain/machines.js';
import { privateFolder, readRecord, writeRecord } from '../runtime/files.js';
import { safeTips } from './bring-back.js';
import type { Disk } from './disk.js';
import { askGit, commitIn, git } from './git.js';
import { isWithin, realLocation } from './paths.js';
import type { Clone } from './repository/clone.js';

export type { Clone };

/** The daemon's own record of a Ticket's folder. */
export interface Site {
  type: Place['type'];
  folder: string;
  clone?: Clone;
  /** Its files were cleaned up, and are made again if the Ticket resumes. */
  cleaned?: boolean;
}

/** A folder inside a repository counts as part of it only if it is tracked there. */
export async function repositoryOf(path: string): Promise<string | undefined> {
  const top = await askGit(path, ['rev-parse', '--show-toplevel'], /not a git repository/);
  if (top === undefined || top === path) return top;
  return (await askGit(path, ['ls-tree', '--name-only', 'HEAD'], /Not a valid object name/)) ? top : undefined;
}

async function objectFolders(source: string): Promise<string[]> {
  const own = resolve(source, await git(source, ['rev-parse', '--git-path', 'objects']));
  const counts = await git(source, ['-c', 'core.quotePath=false', 'count-objects', '--verbose']);
  return [own, ...Array.from(counts.matchAll(/^alternate: (.*)$/gm), ([, folder = '']) => folder)].map(realLocation);
}

async function checkOut({ source, repo, root, branch }: Clone, commit: string | undefined): Promise<void> {
  // No template, since the owner's may hold hooks; refs as files, since that is how they are read back.
  const options = ['--quiet', '--shared', '--no-checkout', '--template=', '--origin', 'origin'];
  await git(source, ['clone', ...options, '--', source, root], { GIT_DEFAULT_REF_FORMAT: 'files' });
  await git(root, ['checkout', '--quiet', '--no-track', '-b', branch, ...(commit ? [commit] : [])]);
  // A push would write straight into the person's repository.
  const hint = repo
    ? '/no-push-from-here/use-the-publish-tool'
    : '/no-push-needed/your-commits-are-fetched-when-you-report';
  await git(root, ['config', 'remote.origin.pushurl', hint]);
}

async function planSite(work: string, ticket: string, workspace: Workspace | undefined, who: Principal): Promise<Site> {
  const source = workspace && (await repositoryOf(workspace.path));
  if (!workspace || (!source && who.origin === 'guest')) return { type: 'scratch', folder: work };
  if (!source) {
    if (isWithin(workspace.path, realLocation(homedir()))) {
      throw new Refusal(
        `the workspace ${workspace.path} holds its owner's whole home; give --workspace a folder within it`,
      );
    }
    return { type: 'folder', folder: workspace.path };
  }
  const branch = branchOf(ticket);
  const base = await commitIn(source, 'HEAD');
  const clone = { root: work, source, branch, base, objects: await objectFolders(source) };
  return { type: 'clone', folder: join(work, relative(source, workspace.path)), clone };
}

const recordFile = (disk: Disk, ticket: string) => join(disk.ticketFolder(ticket), 'site.json');

export const findSite = (disk: Disk, ticket: string): Site | undefined => readRecord<Site>(recordFile(disk, ticket));

export const saveSite = (disk: Disk, ticket: string, site: Site): void => writeRecord(recordFile(disk, ticket), site);

/** The site's record is written last, so a folder without one is half made. */
export async function makeSite(disk: Disk, ticket: string, { cleaned, ...site }: Site): Promise<Site> {
  const { work, ...others } = disk.space(ticket);
  Object.values(others).forEach(privateFolder);
  await rm(work, { recursive: true, force: true });
  if (site.clone) {
    const tip = safeTips(disk.ticketFolder(ticket)).at(-1);
    const kept = tip && (await commitIn(site.clone.source, tip));
    await checkOut(site.clone, kept ?? site.clone.base);
  }
  mkdirSync(site.type === 'folder' ? work : site.folder, { recursive: true });
  saveSite(disk, ticket, site);
  return site;
}

export async function prepareSite(
  disk: Disk,
  { ticket, workspace: wanted, for: who }: ClaimedCall,
  workspaces: Workspace[],
): Promise<void> {
  if (findSite(disk, ticket)) return;
  const workspace = wanted === null ? workspaces[0] : workspaces.find(({ name }) => name === wanted);
  if (wanted !== null && !workspace)
    throw new Refusal(`this machine has no workspace "${wanted}"; start it with that --workspace`);
  await makeSite(disk, ticket, await planSite(disk.space(ticket).work, ticket, workspace, who));
}

/** Starts from the branch if the copy has it, and otherwise from the default one. */
export async function prepareRepoSite(
  disk: Disk,
  ticket: string,
  repo: string,
  source: string,
  from?: string,
): Promise<void> {
  if (findSite(disk, ticket)) return;
  const base = (from && (await commitIn(source, `refs/heads/${from}`))) || (await commitIn(source, 'HEAD'));
  const { work: root } = disk.space(ticket);
  const clone = { root, source, repo, branch: branchOf(ticket), base, objects: await objectFolders(source) };
  await makeSite(disk, ticket, { type: 'clone', folder: root, clone });
}
