/** Makes the folder in which a Ticket works. */
import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { arch, type } from 'node:os';
import { join, relative } from 'node:path';
import type { Place, Workspace } from '../domain/calls.js';
import { Refusal } from '../domain/errors.js';
import { head } from '../domain/text.js';
import { privateFolder, readRecord, writeRecord } from '../runtime/files.js';
import type { Disk } from './disk.js';
import { askGit, git } from './git.js';
import { listSkills } from './skills.js';

const MAX_INSTRUCTION_CHARS = 24_000;

export interface Clone {
  root: string;
  /** The top of the person's checkout. */
  source: string;
  branch: string;
  /** The commit that it was made from. A new repository has none. */
  base?: string;
}

/** The daemon's own record of a Ticket's folder. It is written last, so a folder without one is half made. */
export interface Site {
  type: Place['type'];
  folder: string;
  clone?: Clone;
}

/** A folder inside a repository counts as part of it only if it is tracked there. */
async function repositoryOf(path: string): Promise<string | undefined> {
  const top = await askGit(path, ['rev-parse', '--show-toplevel'], /not a git repository/);
  if (top === undefined || top === path) return top;
  return (await askGit(path, ['ls-tree', '--name-only', 'HEAD'], /Not a valid object name/)) ? top : undefined;
}

async function makeClone(source: string, root: string, ticket: string): Promise<Clone> {
  const branch = `super-agent/${ticket.replace('tkt_', '')}`;
  const base = await askGit(source, ['rev-parse', '--quiet', '--verify', 'HEAD']);
  await git(source, ['clone', '--quiet', '--shared', '--no-checkout', '--origin', 'origin', '--', source, root]);
  await git(root, ['checkout', '--quiet', '--no-track', '-b', branch, ...(base ? [base] : [])]);
  // A push would write straight into the person's repository.
  await git(root, ['config', 'remote.origin.pushurl', '/no-push-needed/your-commits-are-fetched-when-you-report']);
  return { root, source, branch, base };
}

async function makeSite(own: string, ticket: string, workspace: Workspace | undefined): Promise<Site> {
  const work = join(realpathSync(privateFolder(own)), 'work');
  await rm(work, { recursive: true, force: true });
  if (!workspace) return { type: 'scratch', folder: privateFolder(work) };
  if (!existsSync(workspace.path)) throw new Refusal(`the workspace ${workspace.path} is gone`);

  const source = await repositoryOf(workspace.path);
  if (!source) return { type: 'folder', folder: workspace.path };
  const clone = await makeClone(source, work, ticket);
  const folder = join(work, relative(source, workspace.path));
  mkdirSync(folder, { recursive: true });
  return { type: 'clone', folder, clone };
}

const recordFile = (disk: Disk, ticket: string) => join(disk.ticketFolder(ticket), 'site.json');

export function findSite(disk: Disk, ticket: string): Site | undefined {
  return readRecord<Site>(recordFile(disk, ticket));
}

export async function prepareSite(
  disk: Disk,
  ticket: string,
  workspaces: Workspace[],
  wanted: string | null,
): Promise<Site> {
  const known = findSite(disk, ticket);
  if (known) return known;
  const workspace = wanted === null ? workspaces[0] : workspaces.find(({ name }) => name === wanted);
  if (wanted !== null && !workspace)
    throw new Refusal(`this machine has no workspace "${wanted}"; start it with that --workspace`);
  const site = await makeSite(disk.ticketFolder(ticket), ticket, workspace);
  writeRecord(recordFile(disk, ticket), site);
  return site;
}

function readInstructions(folder: string): string[] {
  const file = join(folder, 'AGENTS.md');
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return [];
  const text = new TextDecoder().decode(readFileSync(file));
  return [
    text.length > MAX_INSTRUCTION_CHARS ? `${head(text, MAX_INSTRUCTION_CHARS)}\n[Read the rest in ${file}]` : text,
  ];
}

export function describeSite(disk: Disk, site: Site): Place {
  const { folder, clone } = site;
  const projects = [...new Set([clone?.root ?? folder, folder])];
  const instructions = projects.flatMap(readInstructions).join('\n\n');
  const skills = listSkills(projects.toReversed(), disk.skillsFolder);
  return {
    type: site.type,
    folder,
    source: clone?.source,
    branch: clone?.branch,
    system: `${type()} ${arch()}`,
    instructions: instructions || undefined,
    skills: skills.length > 0 ? skills : undefined,
  };
}
