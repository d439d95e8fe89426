import { execa } from 'execa';
import { Refusal } from '../domain/errors.js';
import { oneLine } from '../domain/text.js';
import { commandEnvironment } from './environment.js';

const TIMEOUT_MS = 600_000;
const MAX_OUTPUT_CHARS = 100_000_000;
/** The daemon's own git runs no hook and starts nothing in the background. */
const INERT = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'].flatMap(
  (setting) => ['-c', setting],
);

/** The owner's filters, such as LFS, would be set off by the clone's .gitattributes. */
export const PLAIN_GIT = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_DEFAULT_REF_FORMAT: 'files' };

function run(cwd: string, args: string[], env?: Record<string, string>, maxBuffer = MAX_OUTPUT_CHARS) {
  return execa('git', [...INERT, ...args], {
    cwd,
    env: { ...commandEnvironment(), LC_ALL: 'C', ...env },
    extendEnv: false,
    stdin: 'ignore',
    timeout: TIMEOUT_MS,
    maxBuffer,
    reject: false,
  });
}

function failure(args: string[], { stderr, shortMessage }: { stderr?: string; shortMessage?: string }): Refusal {
  return new Refusal(
    `git ${args[0] === '-c' ? args[2] : args[0]} failed: ${oneLine(stderr || shortMessage || '', 500)}`,
  );
}

export async function git(cwd: string, args: string[], env?: Record<string, string>): Promise<string> {
  const result = await run(cwd, args, env);
  if (result.failed) throw failure(args, result);
  return result.stdout;
}

/** The start of what git prints. It is not left to print the rest. */
export async function gitHead(cwd: string, args: string[], env: Record<string, string>, maxChars: number) {
  const result = await run(cwd, args, env, maxChars);
  if (result.failed && !result.isMaxBuffer) throw failure(args, result);
  return { text: result.stdout, truncated: result.isMaxBuffer };
}

/** For questions that git answers with exit code 1, or with `no` in its error, when the answer is no. */
export async function askGit(
  cwd: string,
  args: string[],
  no?: RegExp,
  env?: Record<string, string>,
): Promise<string | undefined> {
  const result = await run(cwd, args, env);
  if (!result.failed) return result.stdout;
  if (result.exitCode === 1 || no?.test(result.stderr ?? '')) return undefined;
  throw failure(args, result);
}

/** The commit that a name stands for, if there is one. */
export const commitIn = (repository: string, name: string) =>
  askGit(repository, ['rev-parse', '--quiet', '--verify', `${name}^{commit}`]);

export async function isAncestor(repository: string, older: string, newer: string): Promise<boolean> {
  return (await askGit(repository, ['merge-base', '--is-ancestor', older, newer])) !== undefined;
}

/** What to compare with where there is no commit yet. */
export const emptyTreeIn = (repository: string, env?: Record<string, string>): Promise<string> =>
  git(repository, ['hash-object', '-t', 'tree', '/dev/null'], env);
