/**
 * The settings that decide what git makes of a clone's files. They are fixed when the clone is made, so that its
 * checkout, its commands in or out of the sandbox, and the daemon's mirror of it all agree on what has changed.
 */
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { repoAt } from '../../domain/forge/remotes.js';
import { readIfThere } from '../../runtime/files.js';
import { inheritedEnvironment } from '../environment.js';
import { queryGit, asOwner, git, gitPath } from './git.js';
import { HELPER_SCRIPT } from './helper-script.js';

/** Keys as `git config --list` spells them. */
export type Config = Record<string, string>;

/**
 * The settings for line ends, with their defaults. Beyond these lists nothing is copied from the owner's configuration,
 * which may hold credentials and name programs.
 */
const LINE_ENDS: Config = { 'core.autocrlf': 'false', 'core.eol': 'native' };
const FOR_COMMANDS = ['core.sparsecheckout', 'core.sparsecheckoutcone', 'lfs.fetchinclude', 'lfs.fetchexclude'];
const LFS_FILTER: Config = { 'filter.lfs.process': 'git-lfs filter-process', 'filter.lfs.required': 'true' };

/** The files of a repository's `info` folder that say how its files are treated. */
export const INFO_FILES = ['attributes', 'exclude'];

export const hasGitLfs = (): boolean =>
  (inheritedEnvironment().PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, 'git-lfs')));

/** The whole configuration that git uses in a repository when its owner runs it. */
export async function configOf(repository: string): Promise<Config> {
  const listing = await git(repository, ['config', '--list', '--show-scope', '-z'], asOwner());
  const entries = Array.from(listing.matchAll(/(\w+)\0([^\n\0]+)(?:\n([^\0]*))?\0/g));
  // The scope "command" holds what the daemon itself passes to git.
  const own = entries.filter(([, scope]) => scope !== 'command');
  return Object.fromEntries(own.map(([, , key = '', value = 'true']) => [key, value]));
}

const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

export function configText(config: Config): string {
  const lines = Object.entries(config).map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key)!;
    return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
  });
  return lines.join('');
}

export const forShell = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * The command by which git calls one function of the helper script. The script's folder is a setting of its own, where
 * a restore into another home can find and replace it, as it could not once it was quoted for the shell.
 */
export const helperCommand = (verb: string, ...args: string[]): string =>
  ['bash "$(git config super-agent.borrowed)/helper.sh"', verb, ...args.map(forShell)].join(' ');

async function ownersFile(source: string, ownerConfig: Config, key: string, usualName: string): Promise<string> {
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', usualName);
  const file =
    key in ownerConfig ? await queryGit(source, ['config', '--type=path', key], undefined, asOwner()) : usual;
  return (file && readIfThere(resolve(source, file))) ?? '';
}

/** Writes the settings that the clone and its mirrors share into `borrowed`, where no command can change them. */
export async function writeSharedSettings(source: string, borrowed: string, ownerConfig: Config): Promise<void> {
  mkdirSync(join(borrowed, 'info'), { recursive: true });
  writeFileSync(join(borrowed, 'helper.sh'), HELPER_SCRIPT);
  writeFileSync(join(borrowed, 'ignore'), await ownersFile(source, ownerConfig, 'core.excludesfile', 'ignore'));
  writeFileSync(
    join(borrowed, 'attributes'),
    await ownersFile(source, ownerConfig, 'core.attributesfile', 'attributes'),
  );
  for (const name of INFO_FILES)
    writeFileSync(join(borrowed, 'info', name), readIfThere(await gitPath(source, `info/${name}`)) ?? '');
  const config = {
    ...Object.fromEntries(Object.entries(LINE_ENDS).map(([key, usual]) => [key, ownerConfig[key] ?? usual])),
    'core.excludesfile': join(borrowed, 'ignore'),
    'core.attributesfile': join(borrowed, 'attributes'),
    ...(hasGitLfs() && LFS_FILTER),
  };
  writeFileSync(join(borrowed, 'config'), configText(config));
}

/** The settings that the clone has and its mirrors do not. */
export function cloneSettings(borrowed: string, requests: string, ownerConfig: Config, partial: boolean): Config {
  return {
    'include.path': join(borrowed, 'config'),
    'super-agent.borrowed': borrowed,
    'super-agent.requests': requests,
    ...Object.fromEntries(Object.entries(ownerConfig).filter(([key]) => FOR_COMMANDS.includes(key))),
    'alias.remote-super-agent-origin': `!${helperCommand('origin')}`,
    'protocol.super-agent-origin.allow': 'always',
    'remote.origin.vcs': 'super-agent-origin',
    'remote.origin.prune': 'true',
    'lfs.standalonetransferagent': 'super-agent',
    // Git LFS wants an address even though the helper does every transfer.
    'lfs.url': 'https://large-files.invalid',
    'lfs.customtransfer.super-agent.path': 'env',
    'lfs.customtransfer.super-agent.args': helperCommand('large_files'),
    'lfs.transfer.maxretries': '1',
    ...(partial && {
      'alias.remote-super-agent': `!${helperCommand('objects')}`,
      'remote.missing-objects.url': 'super-agent::',
      'remote.missing-objects.promisor': 'true',
      'remote.missing-objects.partialclonefilter': 'blob:none',
      'remote.missing-objects.skipfetchall': 'true',
    }),
  };
}

/** Adds lines to one of the `info` files, for the clone and its mirrors alike. */
export function addInfo(folders: string[], name: string, lines: string[]): void {
  for (const folder of folders) appendFileSync(join(folder, 'info', name), `\n${lines.join('\n')}\n`);
}

/** The repositories that a checkout's remotes name, as owner/name. */
export async function remotesOf(repository: string): Promise<string[]> {
  // Unlike the settings themselves, this listing has the person's shorthands for addresses spelled out.
  const listing = await git(repository, ['remote', '--verbose'], asOwner());
  const remotes = Array.from(listing.matchAll(/^(\S+)\t(.+) \(fetch\)/gm));
  const originFirst = remotes.toSorted(([, a], [, b]) => Number(b === 'origin') - Number(a === 'origin'));
  return [...new Set(originFirst.flatMap(([, , address = '']) => repoAt(address)?.name ?? []))];
}
