import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { until } from './wait.js';

/** Removed with the rest when the test run ends. */
export function scratch(files: Record<string, string | Buffer> = {}): string {
  const folder = mkdtempSync(join(process.env.TEST_ROOT!, 't'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Git as a person would run it, but blind to the configuration of whoever runs the tests. */
export function git(cwd: string, ...args: string[]): string {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Ada', '-c', 'user.email=ada@example.com'];
  return execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
}

export function repository(files: Record<string, string>): string {
  const folder = scratch(files);
  git(folder, 'init', '--initial-branch=main');
  git(folder, 'add', '.');
  git(folder, 'commit', '--message', 'Begin');
  return folder;
}

/** A whole PNG of one pixel. */
export const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==',
  'base64',
);

export function isAlive(pid: number): boolean {
  // A zombie still answers a signal, and in a container nothing may be there to reap it.
  const state = execFileSync('sh', ['-c', `ps -o stat= -p ${pid} || true`], { encoding: 'utf8' }).trim();
  return state !== '' && !state.startsWith('Z');
}

/** A command that notes each of its starts, and runs until the test lets it end. */
export class Gate {
  readonly folder = scratch();
  readonly command = `echo $$ >> ${this.folder}/starts; until [ -e ${this.folder}/open ]; do sleep 0.2; done; echo passed`;

  get starts(): number[] {
    const file = join(this.folder, 'starts');
    return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean).map(Number) : [];
  }

  /** The process id of its shell. */
  started(): Promise<number> {
    return until('the command to start', () => this.starts[0]);
  }

  async killed(): Promise<void> {
    const pid = await this.started();
    await until('the command to be killed', () => !isAlive(pid));
  }

  open(): void {
    writeFileSync(join(this.folder, 'open'), '');
  }
}
