/** One command, from its start to the end of all that it has left running. It lives in a runner. */
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, existsSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobEnding } from '../../domain/call-results.js';
import type { Secrets } from '../../domain/secrets.js';
import { readRecord, syncPath, writeRecord } from '../../runtime/files.js';
import { endMarked, signalProcess, TERM_GRACE_MS } from '../../runtime/marked-processes.js';
import { withoutOwnersCaches } from '../environment.js';
import type { Confined } from '../sandbox/confine.js';
import { jobFiles, type JobSpec, MARK_VARIABLE, type StopReason } from './folder.js';
import { LogWriter } from './log-writer.js';
import { redactingStream } from './redacting.js';

const FLOOD_BYTES = 2 ** 30;
/** How long after the shell's exit its output may stay open before that counts as something left running. */
const DRAIN_MS = 200;
const LEFTOVER_POLL_MS = 250;

/** Taken before the sandbox adds secrets to the runner's own. */
const INHERITED = { ...process.env };

/** Real pipes: Node's own are sockets, on which `echo > /dev/stderr` fails. */
function openPipe(path: string): { read: number; write: number } {
  rmSync(path, { force: true });
  execFileSync('mkfifo', ['-m', '600', path]);
  return { read: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), write: openSync(path, constants.O_WRONLY) };
}

export class Execution {
  private readonly files: ReturnType<typeof jobFiles>;
  private shell?: ChildProcess;
  /** The end that keeps an interactive command's stdin open. */
  private stdin?: number;
  private cutShort?: JobEnding['how'];
  private killed?: Promise<void>;
  private onKilled?: () => void;

  constructor(
    private readonly folder: string,
    private readonly spec: JobSpec,
    private readonly secrets: Secrets,
    private readonly confined?: Confined,
  ) {
    this.files = jobFiles(folder);
  }

  /** Does what the daemon has asked for in the Job's folder. */
  look(): void {
    const reason = readRecord<StopReason>(this.files.stop);
    if (reason) this.kill(reason);
    if (existsSync(this.files.closeStdin)) this.closeStdin();
  }

  /** The group catches processes that cleared their environment, and the mark those that left the group. */
  kill(how: JobEnding['how']): void {
    this.cutShort ??= how;
    this.killed ??= (async () => {
      this.signalGroup('SIGTERM');
      await Promise.all([
        endMarked(`${MARK_VARIABLE}=${this.spec.mark}`),
        sleep(TERM_GRACE_MS).then(() => this.signalGroup('SIGKILL')),
      ]);
      this.onKilled?.();
    })();
  }

  /** Calls `onEnding` once the ending is on disk. If this rejects, nothing of the command is running any more. */
  async run(onEnding: () => void): Promise<void> {
    const limit = setTimeout(() => this.kill('timeout'), this.spec.timeLimitMs);
    const log = new LogWriter(this.files, () => this.kill('unknown'));
    let output: Socket | undefined;
    try {
      output = this.start(log);
      writeRecord(this.files.ending, output ? await this.ending(output, log) : { how: this.cutShort });
      onEnding();
      // What the command left behind, such as a server, keeps its log and stays under the time limit.
      while (output && this.leftRunning(output)) await sleep(LEFTOVER_POLL_MS);
    } catch (error) {
      this.kill('unknown');
      throw error;
    } finally {
      clearTimeout(limit);
      await this.killed;
      output?.destroy();
      this.closeStdin();
      this.confined?.release();
      log.close();
    }
  }

  /** Returns the command's output, or nothing if it was stopped before it could start. */
  private start(log: LogWriter): Socket | undefined {
    const { files, spec, confined } = this;
    // Both streams share one pipe, to keep their order.
    const output = openPipe(files.stdout);
    // Otherwise stdin is empty, so that a command which reads it by surprise gets on with it.
    const input = spec.interactive ? openPipe(files.stdin) : undefined;
    this.stdin = input?.write;
    try {
      writeFileSync(files.started, String(process.pid), { flag: 'wx', flush: true });
      syncPath(this.folder);
      // Until now the daemon had no process to signal.
      this.look();
      if (this.cutShort) return undefined;
      this.shell = spawn('bash', confined?.args ?? [files.command], {
        cwd: spec.cwd,
        env: {
          ...(confined ? withoutOwnersCaches(INHERITED) : INHERITED),
          ...spec.variables,
          [MARK_VARIABLE]: spec.mark,
        },
        stdio: [input?.read ?? 'ignore', output.write, output.write],
        detached: true,
      });
    } finally {
      closeSync(output.write);
      if (input) closeSync(input.read);
      if (!this.shell) closeSync(output.read);
    }

    const redact = redactingStream(this.secrets);
    return new Socket({ fd: output.read, writable: false })
      .on('data', (chunk: Buffer) => {
        log.write(redact(chunk));
        if (log.totalBytes > FLOOD_BYTES) this.kill('flood');
      })
      .on('end', () => log.write(redact(Buffer.alloc(0), true)));
  }

  private async ending(output: Socket, log: LogWriter): Promise<JobEnding> {
    const shell = this.shell!;
    const drained = new Promise((resolve) => output.on('close', resolve));
    const exited = once(shell, 'exit').catch((error: Error) =>
      log.write(Buffer.from(`bash could not be started in ${this.spec.cwd}: ${error.message}\n`)),
    );
    // A process that is stuck in the kernel outlasts even SIGKILL.
    await Promise.race([exited, new Promise<void>((resolve) => (this.onKilled = resolve))]);
    await Promise.race([drained, sleep(DRAIN_MS)]);
    await this.killed;
    log.flush();
    return {
      how: this.cutShort ?? readRecord<StopReason>(this.files.stop) ?? (shell.signalCode ? 'killed' : 'exited'),
      code: shell.pid === undefined ? 127 : (shell.exitCode ?? undefined),
      signal: shell.signalCode ?? undefined,
      leftRunning: this.leftRunning(output),
      blocked: this.confined?.blockedHosts(),
    };
  }

  /** In Linux's sandbox nothing outlives the command. */
  private leftRunning(output: Socket): boolean {
    if (this.killed || (this.confined && process.platform === 'linux')) return false;
    return !output.closed || this.signalGroup(0);
  }

  private signalGroup(signal: NodeJS.Signals | 0): boolean {
    return this.shell?.pid !== undefined && signalProcess(-this.shell.pid, signal);
  }

  private closeStdin(): void {
    if (this.stdin !== undefined) closeSync(this.stdin);
    this.stdin = undefined;
  }
}
