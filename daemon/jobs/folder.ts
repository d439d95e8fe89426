/** A Job's folder is all that the daemon and the Job's runner share. */
import { basename, join } from 'node:path';
import type { Confinement } from '../sandbox/confine.js';

export function jobFiles(folder: string) {
  const file = (name: string) => join(folder, name);
  // These are all that a sandboxed command sees of its Job.
  const shown = (suffix: string) => join(folder, '..', '..', 'jobs', basename(folder) + suffix);
  return {
    /** A JobSpec. */
    spec: file('spec.json'),
    command: shown('.sh'),
    changes: shown('.patch'),
    /** Locked for as long as the runner lives. */
    lock: file('lock'),
    /** The runner's process id. It reaches the disk before the command starts, so a command can never start twice. */
    started: file('started'),
    /** A JobEnding. */
    ending: file('ending.json'),
    /** A StopReason, written before the runner is signalled. */
    stop: file('stop.json'),
    log: shown('.log'),
    /** An Overflow. */
    overflow: file('overflow.json'),
    stdin: file('stdin'),
    stdout: file('stdout'),
    runnerErrors: file('runner-errors'),
  };
}

export interface JobSpec {
  cwd: string;
  interactive: boolean;
  timeLimitMs: number;
  variables: Record<string, string>;
  /** Without it, the command runs with the owner's rights. */
  confinement?: Confinement;
  /** The value of MARK_VARIABLE in every process of the Job. */
  mark: string;
}

export type StopReason = 'stopped' | 'shutdown';

/** What came after the log was full: how much in all, and its end. */
export interface Overflow {
  totalBytes: number;
  tailBase64: string;
}

export const MARK_VARIABLE = 'SUPER_AGENT_JOB';
/** How the runner gets the machine's secrets, which stay off the disk. The command does not inherit it. */
export const SECRETS_VARIABLE = 'SUPER_AGENT_SECRETS';
export const MAX_LOG_BYTES = 32 * 1024 * 1024;
export const HEAD_BYTES = 6000;
export const TAIL_BYTES = 10_000;
/** Tells the runner to close the command's stdin. */
export const CLOSE_STDIN_SIGNAL = 'SIGUSR2';
