import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync } from 'node:fs';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { isAlive } from './files.js';
import { until } from './wait.js';

export const BIN = fileURLToPath(new URL('../../bin/super-agent.js', import.meta.url));

/**
 * A test's processes end before the optimising compiler has paid for itself, and have more memory to spare than processor
 * time. Benchmarks run them as people do.
 */
const FOR_TESTS = [
  '--no-opt',
  '--max-semi-space-size=32',
  '--initial-old-space-size=256',
  '--single-threaded-gc',
  '--liftoff-only',
];
export const NODE = [process.execPath, ...(process.argv.includes('bench') ? [] : FOR_TESTS)];

export type Variables = Record<string, string | undefined>;

export class Process {
  output = '';
  readonly child: ChildProcess;
  /** Its exit code, once its output is complete. */
  readonly exited: Promise<number | null>;
  private ended = false;

  constructor([program, ...args]: string[], options: { cwd: string; env: Variables; uid?: number; gid?: number }) {
    this.child = spawn(program!, args, options);
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => (this.output += text));
    }
    this.exited = once(this.child, 'close').then(([code]) => {
      this.ended = true;
      return code as number | null;
    });
  }

  async printed(text: string): Promise<void> {
    await until(`"${text}" to be printed`, () => this.ended || this.output.includes(text));
    if (!this.output.includes(text)) throw new Error(`It ended without printing "${text}":\n${this.output}`);
  }

  stop(signal: NodeJS.Signals = 'SIGINT'): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }
}

export function allProcesses(): { pid: number; parent: number; command: string }[] {
  return execFileSync('ps', ['-Aww', '-o', 'pid=,ppid=,command='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => /^\s*(\d+)\s+(\d+)\s+(.*)$/.exec(line)!)
    .map(([, pid, parent, command]) => ({ pid: Number(pid), parent: Number(parent), command: command! }));
}

/** Every living process below the given one. */
export function descendants(root: number): ReturnType<typeof allProcesses> {
  const all = allProcesses();
  const below = (pid: number): typeof all =>
    all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(root);
}

async function isFree(port: number): Promise<boolean> {
  const probe = createServer().listen(port, '127.0.0.1');
  return once(probe, 'listening').then(
    () => once(probe.close(), 'close').then(() => true),
    () => false,
  );
}

/** Two runs on one machine need ranges of their own. */
const FIRST_PORT = Number(process.env.TEST_PORT_BASE ?? 21_000);
const PORTS_PER_WORKER = 900;
let offset = (process.pid % 100) * 4;

/** The first of four. Each jest worker has a range of its own, below the ports that the system hands out. */
export function freePorts(): Promise<number> {
  return until('four free ports', async () => {
    offset = (offset + 4) % PORTS_PER_WORKER;
    const port = FIRST_PORT + Number(process.env.JEST_WORKER_ID) * PORTS_PER_WORKER + offset;
    return (await Promise.all([0, 1, 2, 3].map((n) => isFree(port + n)))).every(Boolean) && port;
  });
}

/** Servers refuse to run as root. Under root this hands the paths to "nobody", and returns that user. */
export function unprivileged(...paths: string[]): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const [uid = 0, gid = 0] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  for (const path of paths) chownSync(path, uid, gid);
  return { uid, gid };
}

export async function killTogether(pids: number[]): Promise<void> {
  // Frozen first, so that none of them can react to another's death.
  for (const signal of ['SIGSTOP', 'SIGKILL']) {
    for (const pid of pids) {
      try {
        process.kill(pid, signal);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
      }
    }
  }
  await until('the processes to die', () => !pids.some(isAlive));
}
