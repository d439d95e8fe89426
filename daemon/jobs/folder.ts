/** A Job's folder is all that the daemon and the Job's runner share. */
import { join } from 'node:path';

export function jobFiles(folder: string) {
  const file = (name: string) => join(folder, name);
  return {
    /** A JobSpec. */
    spec: file('spec.json'),
    command: file('command'),
    /** Locked for as long as the runner lives. */
    lock: file('lock'),
    /** The runner's process id. It reaches the disk before the command starts, so a command can never start twice. */
    started: file('started'),
    /** A JobEnding. */
    ending: file('ending.json'),
    /** A StopReason, written before the runner is signalled. */
    stop: file('stop.json'),
    log: file('log'),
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
export const MAX_LOG_BYTES = 32 * 1024 * 1024;
export const HEAD_BYTES = 6000;
export const TAIL_BYTES = 10_000;
/** Tells the runner to close the command's stdin. */
export const CLOSE_STDIN_SIGNAL = 'SIGUSR2';
