import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, existsSync, openSync, readdirSync, writeFileSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { CallResult, JobEnding } from '../../domain/call-results.js';
import { hasCode, Refusal } from '../../domain/errors.js';
import type { Secrets } from '../../domain/secrets.js';
import { oneLine } from '../../domain/text.js';
import { privateFolder, readIfThere, readRecord, writeRecord } from '../../runtime/files.js';
import { isLocked, lock } from '../../runtime/lock.js';
import { endMarked, signalProcess } from '../../runtime/marked-processes.js';
import type { Disk } from '../disk.js';
import { commandEnvironment } from '../environment.js';
import { blockedPaths } from '../sandbox/blocked.js';
import {
  CLOSE_STDIN_SIGNAL,
  jobFiles,
  type JobSpec,
  MARK_VARIABLE,
  SECRETS_VARIABLE,
  type StopReason,
} from './folder.js';
import { summariseOutput } from './output.js';

const RUNNER = fileURLToPath(new URL('./runner.js', import.meta.url));
const POLL_MS = 100;
const STOP_POLL_MS = 20;
const STOP_PATIENCE_MS = 5000;
const MAX_BLOCKED = 10;

/** Every process of a Job carries this in its environment. Any start of it stands for all the Jobs below. */
const markOf = (disk: Disk, ...parts: string[]) => [disk.id, ...parts, ''].join('/');

/** The daemon's handle on a Job. It holds no state of its own: the Job's folder says all. */
export class Job {
  readonly folder: string;
  readonly files: ReturnType<typeof jobFiles>;
  private readonly mark: string;
  /** Saves waiting for the next poll, where this handle is the one that launched the runner. */
  private runnerExit?: Promise<unknown>;

  constructor(disk: Disk, ticket: string, id: string) {
    this.folder = join(disk.callsFolder(ticket), id);
    this.files = jobFiles(this.folder);
    this.mark = markOf(disk, ticket, id);
  }

  /** For as long as it does, the log may grow. */
  get hasRunner(): boolean {
    return existsSync(this.files.lock) && isLocked(this.files.lock);
  }

  /** Whether the command has been started, or is about to be. */
  get hasBegun(): boolean {
    return this.hasRunner || existsSync(this.files.started);
  }

  /** Does nothing if the Job has begun, however often it is called and whatever crashed in between. */
  launch(command: string, spec: Omit<JobSpec, 'mark'>, secrets: Secrets): void {
    privateFolder(this.folder);
    privateFolder(dirname(this.files.log));
    const held = lock(this.files.lock);
    if (held === undefined) return;
    const errors = openSync(this.files.runnerErrors, 'a');
    try {
      if (existsSync(this.files.started)) return;
      writeFileSync(this.files.command, command);
      writeFileSync(this.files.spec, JSON.stringify({ ...spec, mark: this.mark } satisfies JobSpec));
      // The runner inherits the lock, so there is no moment at which it lives and the Job looks unstarted.
      const runner = spawn(process.execPath, [RUNNER, this.folder], {
        cwd: this.folder,
        env: { ...commandEnvironment(), [SECRETS_VARIABLE]: JSON.stringify(secrets) },
        stdio: ['ignore', 'ignore', errors, held],
        detached: true,
      });
      runner.unref();
      this.runnerExit = once(runner, 'exit').catch((error: Error) =>
        writeFileSync(this.files.runnerErrors, error.message),
      );
    } finally {
      closeSync(errors);
      closeSync(held);
    }
  }

  private async ending(): Promise<JobEnding | undefined> {
    // In this order, because the runner writes its ending before it lets go of the lock.
    const alive = this.hasRunner;
    const ending = readRecord<JobEnding>(this.files.ending);
    if (ending || alive) return ending;
    if (!existsSync(this.files.started)) {
      throw new Refusal(`the command was not started. ${oneLine(readIfThere(this.files.runnerErrors) ?? '', 500)}`);
    }
    // With its runner gone, nothing would bound what is left of the command or record its end.
    await endMarked(`${MARK_VARIABLE}=${this.mark}`);
    return { how: 'unknown' };
  }

  /** Waits for the end, for at most `patienceMs`. Aborting ends the wait and leaves the Job alone. */
  async result(patienceMs: number, signal?: AbortSignal): Promise<CallResult> {
    const deadline = Date.now() + patienceMs;
    let ending = await this.ending();
    const exited = this.runnerExit?.then(() => (this.runnerExit = undefined));
    while (!ending && Date.now() < deadline) {
      await Promise.race([sleep(POLL_MS), ...(this.runnerExit && exited ? [exited] : [])]);
      signal?.throwIfAborted();
      ending = await this.ending();
    }
    const output = summariseOutput(this.folder);
    return ending
      ? { kind: 'ended', ending: this.withBlockedPaths(ending, output), output }
      : { kind: 'running', output };
  }

  private withBlockedPaths(ending: JobEnding, output: string): JobEnding {
    const reach = readRecord<JobSpec>(this.files.spec)?.confinement?.reach;
    const paths = reach ? blockedPaths(reach, readIfThere(this.files.command) ?? '', output) : [];
    return { ...ending, blocked: [...new Set([...(ending.blocked ?? []), ...paths])].slice(0, MAX_BLOCKED) };
  }

  /** The id is safe to use only while the lock shows that the runner lives. */
  private signalRunner(signal: NodeJS.Signals): void {
    const pid = Number(readIfThere(this.files.started));
    if (pid > 0 && this.hasRunner) signalProcess(pid, signal);
  }

  /** Ends the command and everything that it started. */
  async stop(reason: StopReason): Promise<void> {
    if (this.hasRunner) {
      // A runner that is still starting has no id yet, and finds this file instead.
      writeRecord(this.files.stop, reason);
      this.signalRunner('SIGTERM');
      const deadline = Date.now() + STOP_PATIENCE_MS;
      while (this.hasRunner && Date.now() < deadline) await sleep(STOP_POLL_MS);
      this.signalRunner('SIGKILL');
    }
    await endMarked(`${MARK_VARIABLE}=${this.mark}`);
  }

  type(text: string, close: boolean): void {
    if (!readRecord<JobSpec>(this.files.spec)?.interactive) {
      throw new Refusal('this Job has no stdin. To type into a command, start it with interactive: true');
    }
    const bytes = Buffer.from(text);
    let fd: number | undefined;
    try {
      fd = openSync(this.files.stdin, constants.O_WRONLY | constants.O_NONBLOCK);
      const written = writeSync(fd, bytes);
      if (written < bytes.length)
        throw new Refusal(`the command is not reading its input; only ${written} bytes were sent`);
    } catch (error) {
      if (hasCode(error, 'ENXIO', 'EPIPE', 'ENOENT', 'EAGAIN'))
        throw new Refusal('the command is not reading its input; nothing was sent');
      throw error;
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
    if (close) this.signalRunner(CLOSE_STDIN_SIGNAL);
  }

  static async stopAll(disk: Disk, reason: StopReason, ticket?: string): Promise<void> {
    const named = (folder: string, prefix: string) =>
      existsSync(folder) ? readdirSync(folder).filter((name) => name.startsWith(prefix)) : [];
    const tickets = ticket ? [ticket] : named(disk.ticketsFolder, 'tkt_');
    const jobs = tickets.flatMap((each) => named(disk.callsFolder(each), 'job_').map((id) => new Job(disk, each, id)));
    await Promise.all(jobs.filter((job) => job.hasRunner).map((job) => job.stop(reason)));
    await endMarked(`${MARK_VARIABLE}=${ticket ? markOf(disk, ticket) : markOf(disk)}`);
  }
}
