import { type ChildProcess, execFile, type ExecFileException } from 'node:child_process';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { execa } from 'execa';
import { Refusal } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { commandEnvironment } from '../environment.js';

/** The first fetch or checkout of a very large repository can take this long. */
const TIMEOUT_MS = 3_600_000;
const MAX_OUTPUT_BYTES = 100_000_000;
/** The daemon's own git runs no hook and starts nothing in the background. */
const NO_SIDE_EFFECTS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'gc.auto=0',
  'maintenance.auto=false',
].flatMap((setting) => ['-c', setting]);

/** Makes git ignore the owner's configuration, whose filters the clone's .gitattributes could otherwise run. */
export const PLAIN_GIT = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_DEFAULT_REF_FORMAT: 'files' };

const OWNERS_VARIABLES =
  /^(SSH_AUTH_SOCK|GIT_SSH(_COMMAND|_VARIANT)?|GIT_SSL_\w+|GIT_ASKPASS|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|GH_\w+|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR|(HTTPS?|NO|ALL)_PROXY)$/i;

/** With these variables, git in the person's own checkout finds their settings and signs in to their remotes as they do. */
export const asOwner = (): Record<string, string> => ({
  // Nobody is there to type a passphrase, so ssh fails at once in place of asking on the daemon's terminal.
  SSH_ASKPASS_REQUIRE: 'force',
  SSH_ASKPASS: 'false',
  ...Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) =>
      value && OWNERS_VARIABLES.test(name) ? [[name, value]] : [],
    ),
  ),
});

/** The variable that makes git also read objects from these folders. Each is quoted, since a path may hold a colon. */
export const withAlternates = (folders: string[]) => ({
  GIT_ALTERNATE_OBJECT_DIRECTORIES: folders.map((folder) => JSON.stringify(folder)).join(':'),
});

type Variables = Record<string, string>;

const optionsOf = (cwd: string, env?: Variables) => ({
  cwd,
  env: { ...commandEnvironment(), LC_ALL: 'C', ...env },
  timeout: TIMEOUT_MS,
});

const children = new Set<ChildProcess>();
process.on('exit', () => children.forEach((child) => child.kill()));

interface Outcome {
  stdout: string;
  stderr: string;
  /** Absent if git has succeeded. */
  failed?: { code?: unknown; how: string };
}

/** A Ticket runs git some sixty times, and execa would cost the daemon twice the time that this does. */
async function run(cwd: string, args: string[], env?: Variables, input?: string): Promise<Outcome> {
  try {
    const options = { ...optionsOf(cwd, env), maxBuffer: MAX_OUTPUT_BYTES };
    const running = promisify(execFile)('git', [...NO_SIDE_EFFECTS, ...args], options);
    const { child } = running;
    children.add(child.on('close', () => children.delete(child)));
    // Git may end before it has read its input. Its exit code then says whether that was a failure.
    if (input) child.stdin?.on('error', () => {}).end(input);
    else child.stdin?.destroy();
    const { stdout, stderr } = await running;
    return { stdout: stdout.replace(/\r?\n$/, ''), stderr };
  } catch (error) {
    const { stderr = '', code, signal } = error as ExecFileException;
    return { stdout: '', stderr, failed: { code, how: `it ended with ${signal ?? code} in ${cwd}` } };
  }
}

/** Output that is not read whole goes through execa. */
const EXECA = { extendEnv: false, reject: false };

function failure(args: string[], stderr: string | undefined, otherwise = ''): Refusal {
  const command = args.find((word, at) => word !== '-c' && args[at - 1] !== '-c');
  return new Refusal(`git ${command} failed: ${oneLine(stderr || otherwise, 500)}`);
}

export async function git(cwd: string, args: string[], env?: Variables, input?: string): Promise<string> {
  const { stdout, stderr, failed } = await run(cwd, args, env, input);
  if (failed) throw failure(args, stderr, failed.how);
  return stdout;
}

/** Git's output line by line, for listings of any length. */
export async function* gitLines(cwd: string, args: string[], input: string | Buffer): AsyncGenerator<string> {
  const running = execa('git', [...NO_SIDE_EFFECTS, ...args], {
    ...optionsOf(cwd),
    ...EXECA,
    input,
    buffer: { stdout: false },
  });
  yield* createInterface({ input: running.stdout });
  const { failed, stderr, shortMessage } = await running;
  if (failed) throw failure(args, stderr, shortMessage);
}

/** The first `maxChars` of git's output. Git is stopped once it has printed that much. */
export async function gitHead(cwd: string, args: string[], env: Variables, maxChars: number) {
  const result = await execa('git', [...NO_SIDE_EFFECTS, ...args], {
    ...optionsOf(cwd, env),
    ...EXECA,
    input: '',
    maxBuffer: maxChars,
  });
  if (result.failed && !result.isMaxBuffer) throw failure(args, result.stderr, result.shortMessage);
  return { text: result.stdout, truncated: result.isMaxBuffer };
}

/**
 * Runs a git command that may answer "no", by exit code 1 or by an error that matches `no`. Returns undefined for that
 * answer.
 */
export async function queryGit(cwd: string, args: string[], no?: RegExp, env?: Variables): Promise<string | undefined> {
  const { stdout, stderr, failed } = await run(cwd, args, env);
  if (!failed) return stdout;
  if (failed.code === 1 || no?.test(stderr)) return undefined;
  throw failure(args, stderr, failed.how);
}

export const linesOf = (output: string, end = '\n'): string[] => output.split(end).filter(Boolean);

/** The commit that a name stands for, if there is one. A partial clone does not ask its remote for it. */
export async function commitIn(repository: string, name: string, env?: Variables): Promise<string | undefined> {
  const args = ['rev-list', '--max-count=1', '--ignore-missing', '--missing=allow-any', name, '--'];
  return (await git(repository, args, env)) || undefined;
}

/** The absolute path of one of git's own files, such as "objects", wherever a linked worktree or a submodule keeps it. */
export const gitPath = async (repository: string, name: string): Promise<string> =>
  resolve(repository, await git(repository, ['rev-parse', '--git-path', name]));

export async function isAncestor(repository: string, older: string, newer: string, env?: Variables): Promise<boolean> {
  return (await queryGit(repository, ['merge-base', '--is-ancestor', older, newer], undefined, env)) !== undefined;
}

/** What to compare with where there is no commit yet. */
export const emptyTreeIn = (repository: string, env?: Variables): Promise<string> =>
  git(repository, ['hash-object', '-t', 'tree', '/dev/null'], env);
