import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Refusal } from '../domain/errors.js';
import { type Question, reply } from '../runtime/ask-start.js';
import { isDiskNearlyFull } from '../runtime/disk-space.js';
import { signalProcess } from '../runtime/marked-processes.js';
import type { PartMessage } from '../runtime/part.js';
import { rollingLog } from './rolling-log.js';

export interface PartSpec {
  name: string;
  command: string[];
  env: NodeJS.ProcessEnv;
  /** Whether the part is one of ours, which says over IPC when it is ready. Others are taken as ready at once. */
  usesIpc: boolean;
}

/** What the supervisor does for a program that cannot look after itself. */
export interface PartHooks {
  /** Runs before each start. If it throws, that counts as a failed start. */
  beforeStart(): Promise<void>;
  /** Whether this piece of its output shows that the part must be restarted. */
  isBroken(output: string): boolean;
  /** A sentence for the operator, if the part keeps failing to start. */
  advice: string;
}

/** How one run of a part ended. */
interface Exit {
  how: string;
  /** The part's own reason for not starting. */
  refusal?: string;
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
  private readonly hooks = new Map<string, PartHooks>();
  /** The parts that have been told to stop, so as to start again. */
  private readonly renewing = new Set<string>();
  private readonly readiness = new EventEmitter();
  private pauses = new AbortController();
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

  setHooks(name: string, hooks: PartHooks): void {
    this.hooks.set(name, hooks);
  }

  /** Restarts a part, if it is one of those that were started, and resolves once it is ready. */
  restart(name: string): Promise<void> {
    return this.renew([...this.specs.values()].filter((part) => part.name === name));
  }

  /** Ends the pauses of the parts that are waiting to be restarted. */
  endPauses(): void {
    this.pauses.abort();
    this.pauses = new AbortController();
  }

  /** Restarts these parts as they are now given, and resolves once they are ready. A part that was never started is left out. */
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
    this.endPauses();
    return this.end(names);
  }

  private async end(names: string[]): Promise<void> {
    await Promise.all(
      names.map(async (name) => {
        const child = this.children.get(name);
        if (!child) return;
        const timer = setTimeout(() => child.pid && signalProcess(-child.pid, 'SIGKILL'), STOP_PATIENCE_MS);
        // On SIGTERM one of our parts would drain, while a person waits.
        child.kill(this.specs.get(name)!.usesIpc ? 'SIGINT' : 'SIGTERM');
        await once(child, 'exit');
        clearTimeout(timer);
      }),
    );
  }

  /** Runs a part once, until it exits. */
  private async run(name: string, writeLog: (chunk: Buffer) => void): Promise<Exit> {
    const hooks = this.hooks.get(name);
    await hooks?.beforeStart();
    if (this.stopping) return { how: 'not started' };

    const { command, env, usesIpc } = this.specs.get(name)!;
    const [program = '', ...args] = command;
    const child = spawn(program, args, {
      env,
      cwd: this.logFolder,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', usesIpc ? 'ipc' : 'ignore'],
    });
    this.children.set(name, child);
    for (const stream of [child.stdout, child.stderr])
      stream?.on('data', (chunk: Buffer) => {
        writeLog(chunk);
        if (hooks?.isBroken(chunk.toString())) child.kill('SIGKILL');
      });

    let refusal: string | undefined;
    child.on('message', (message: PartMessage) => {
      if ('ready' in message) this.readiness.emit(name);
      else if ('refusal' in message) refusal = message.refusal;
      else if ('restart' in message) this.children.get(message.restart)?.kill('SIGKILL');
      else if ('question' in message) void reply(child, message.question, this.answer);
      else this.tell(message.notice);
    });
    if (!usesIpc) this.readiness.emit(name);

    try {
      const [code, signal] = (await once(child, 'exit')) as [number | null, string | null];
      return { how: signal ?? `exit code ${code}`, refusal };
    } finally {
      this.children.delete(name);
      // Whatever the part had started, such as a git, must not run on beside its successor.
      if (child.pid) signalProcess(-child.pid, 'SIGKILL');
    }
  }

  private async keepRunning(name: string): Promise<void> {
    const logFile = join(this.logFolder, `${name}.log`);
    const writeLog = rollingLog(logFile, this.tell);

    for (let deaths = 0; !this.stopping; deaths++) {
      const began = Date.now();
      const { how, refusal } = await this.run(name, writeLog).catch((error: unknown): Exit => ({
        how: messageOf(error),
      }));
      if (this.stopping) return;
      if (this.renewing.delete(name)) continue;

      if (!this.started && (refusal || deaths + 1 >= DEATHS_BEFORE_GIVING_UP_AT_START)) {
        const failing = `The ${name} part keeps failing to start (${how}); see ${logFile} for the cause.`;
        return this.giveUp(new Refusal(refusal ?? `${failing} ${this.hooks.get(name)?.advice ?? ''}`.trim()));
      }
      if (Date.now() - began > STABLE_MS) deaths = 0;
      const cause = isDiskNearlyFull(this.logFolder) ? 'The disk is full.' : `Its log is ${logFile}.`;
      this.tell(`The ${name} part stopped (${refusal ?? how}) and is being restarted. ${cause}`);
      const pauseMs = Math.min(FIRST_RESTART_MS * 2 ** deaths, LONGEST_RESTART_MS);
      // The only rejection is that of a pause which was ended early.
      await sleep(pauseMs, undefined, { signal: this.pauses.signal }).catch(() => undefined);
    }
  }
}
