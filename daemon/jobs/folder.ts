/** A Job's folder is all that the daemon and the Job's runner share. */
import { basename, join } from 'node:path';
import type { Secrets } from '../../domain/secrets.js';
import type { Disk } from '../disk.js';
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
    /** Locked for as long as a runner has the Job. */
    lock: file('lock'),
    /** The runner's process id. It reaches the disk before the command starts, so a command can never start twice. */
    started: file('started'),
    /** A JobEnding. */
    ending: file('ending.json'),
    /** A StopReason, written before the runner is signalled. */
    stop: file('stop.json'),
    /** Made before the runner is signalled. */
    closeStdin: file('close-stdin'),
    log: shown('.log'),
    /** An Overflow. */
    overflow: file('overflow.json'),
    stdin: file('stdin'),
    stdout: file('stdout'),
    /** Why the runner could not start the command, or gave it up. */
    failure: file('failure'),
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
/** Every process of a Job carries this in its environment. Any start of it stands for all the Jobs below. */
export const markOf = (disk: Disk, ...parts: string[]): string => [disk.id, ...parts, ''].join('/');

export const MAX_LOG_BYTES = 32 * 1024 * 1024;
export const HEAD_BYTES = 6000;
export const TAIL_BYTES = 10_000;
/** Tells a runner to look into its Jobs' folders. */
export const CONTROL_SIGNAL = 'SIGUSR2';

/** What the daemon sends a runner. The machine's secrets go this way, and so stay off the disk. */
export interface JobRequest {
  folder: string;
  secrets: Secrets;
}

/** A runner answers each Order twice: once nothing can start the Job again, and once its folder says how it went. */
export interface Progress {
  folder: string;
  reached: 'taken' | 'ended';
}
