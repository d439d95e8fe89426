import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../domain/errors.js';
import { type Question, reply } from '../runtime/ask-start.js';
import { signalProcess } from '../runtime/marked-processes.js';
import type { PartMessage } from '../runtime/part.js';
import { rollingLog } from './rolling-log.js';

export interface PartSpec {
  name: string;
  command: string[];
  env: NodeJS.ProcessEnv;
  /** Whether it is one of ours, which says over IPC when it is ready. Others are taken as ready at once. */
  speaks: boolean;
}

const FIRST_RESTART_MS = 100;
const LONGEST_RESTART_MS = 30_000;
/** A part that has run this long is restarted promptly again. */
const STABLE_MS = 30_000;
const DEATHS_BEFORE_GIVING_UP_AT_START = 3;
const STOP_PATIENCE_MS = 5000;

/** Keeps the parts of `start` running, each in a process group of its own so that they can be stopped in order. */
export class Supervisor {
  private readonly children = new Map<string, ChildProcess>();
  private readonly specs = new Map<string, PartSpec>();
  /** Those that have been told to stop, so as to start again. */
  private readonly renewing = new Set<string>();
  private readonly readiness = new EventEmitter();
  private stopping = false;
  private started = false;
  private giveUp!: (reason: Error) => void;
  private readonly failed = new Promise<never>((_resolve, reject) => (this.giveUp = reject));

  constructor(
    private readonly logFolder: string,
    private readonly tell: (line: string) => void,
    private readonly answer: (question: Question) => Promise<unknown>,
  ) {}

  /** Resolves once every part is ready. From then on, a part that dies is restarted for as long as it takes. */
  async start(parts: PartSpec[]): Promise<void> {
    const ready = Promise.all(parts.map(({ name }) => once(this.readiness, name)));
    for (const part of parts) this.add(part);
    await Promise.race([this.failed, ready]);
    this.started = true;
  }

  /** Starts a part without waiting for it. */
  add(part: PartSpec): void {
    this.specs.set(part.name, part);
    void this.keepRunning(part.name);
  }

  /** Starts those of these parts that it runs again, as they are now given, and resolves once they are ready. */
  async renew(parts: PartSpec[]): Promise<void> {
    const started = parts.filter(({ name }) => this.specs.has(name));
    for (const part of started) this.specs.set(part.name, part);
    const names = started.map(({ name }) => name);
    for (const name of names) if (this.children.has(name)) this.renewing.add(name);
    await Promise.all(names.map((name) => this.end([name]).then(() => once(this.readiness, name))));
  }

  /** Stops the named parts together. After the first call nothing is restarted. */
  stop(...names: string[]): Promise<void> {
    this.stopping = true;
    return this.end(names);
  }

  private async end(names: string[]): Promise<void> {
    const running = names.map((name) => this.children.get(name)).filter((child) => child !== undefined);
    await Promise.all(
      running.map(async (child) => {
        const timer = setTimeout(() => child.pid && signalProcess(-child.pid, 'SIGKILL'), STOP_PATIENCE_MS);
        child.kill('SIGTERM');
        await once(child, 'exit');
        clearTimeout(timer);
      }),
    );
  }

  private async keepRunning(name: string): Promise<void> {
    const logFile = join(this.logFolder, `${name}.log`);
    const writeLog = rollingLog(logFile);
    const ready = () => this.readiness.emit(name);

    for (let deaths = 0; !this.stopping; deaths++) {
      const { command, env, speaks } = this.specs.get(name)!;
      const [program = '', ...args] = command;
      const began = Date.now();
      let refusal: string | undefined;
      const child = spawn(program, args, {
        env,
        cwd: this.logFolder,
        detached: true,
        stdio: ['pipe', 'pipe', 'pipe', speaks ? 'ipc' : 'ignore'],
      });
      this.children.set(name, child);
      child.stdout?.on('data', writeLog);
      child.stderr?.on('data', writeLog);
      child.on('message', (message: PartMessage) => {
        if ('ready' in message) ready();
        else if ('refusal' in message) refusal = message.refusal;
        else if ('restart' in message) this.children.get(message.restart)?.kill('SIGKILL');
        else if ('question' in message) void reply(child, message.question, this.answer);
        else this.tell(message.notice);
      });
      if (!speaks) ready();

      const how = await once(child, 'exit').then(
        ([code, signal]) => (signal ? String(signal) : `exit code ${code}`),
        (error: Error) => error.message,
      );
      this.children.delete(name);
      // Whatever it had started, such as a git, must not run on beside its successor.
      if (child.pid) signalProcess(-child.pid, 'SIGKILL');
      if (this.stopping) return;
      if (this.renewing.delete(name)) continue;

      if (!this.started && (refusal || deaths + 1 >= DEATHS_BEFORE_GIVING_UP_AT_START)) {
        return this.giveUp(
          new Refusal(refusal ?? `The ${name} part keeps failing to start (${how}); see ${logFile} for the cause.`),
        );
      }
      if (Date.now() - began > STABLE_MS) deaths = 0;
      this.tell(`The ${name} part stopped (${refusal ?? how}) and is being restarted. Its log is ${logFile}.`);
      await sleep(Math.min(FIRST_RESTART_MS * 2 ** deaths, LONGEST_RESTART_MS));
    }
  }
}
