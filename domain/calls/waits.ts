/** How long a Worker waits for a Job with no model call, and which of its calls are held back meanwhile. */
import { ASK_LIFE_MS } from '../peers/asks.js';
import { type Call, isSettled, JOB_GRACE_MS } from './calls.js';
import type { CallInput, InputOf } from './inputs.js';

export const DEFAULT_WAIT_MS = 120_000;

interface Limits {
  checkIn: number;
  jobTime: number;
}

/** A wait that is longer than any Job can run is cut to that, since some models give it in milliseconds. */
export const waitMsOf = (seconds: number | undefined, { jobTime }: Limits): number =>
  seconds === undefined ? DEFAULT_WAIT_MS : Math.round(Math.min(seconds * 1000, jobTime + DEFAULT_WAIT_MS));

/** Only a command has output to show while it runs, so any other Job is awaited until the first check-in, and a peer until it answers. */
export function firstWaitMs(input: CallInput, limits: Limits): number {
  if (input.kind === 'peer') return ASK_LIFE_MS;
  if (input.kind !== 'bash') return Math.min(limits.checkIn, limits.jobTime + DEFAULT_WAIT_MS);
  // An interactive command probably waits for the Worker.
  const { interactive, wait, until } = input;
  return interactive && wait === undefined && !until ? JOB_GRACE_MS : waitMsOf(wait, limits);
}

/** How long a machine waits for a Job before it answers that the Job is running. */
export function graceMsOf(input: CallInput): number {
  if (input.kind !== 'bash') return JOB_GRACE_MS;
  return input.until ? 0 : Math.min((input.wait ?? Infinity) * 1000, JOB_GRACE_MS);
}

/** A Job's wait begins when it runs, so time spent on an approval or behind another Job does not count. */
export const isAwaited = (call: Call, now = Date.now()): boolean =>
  !isSettled(call) && call.waitMs > 0 && (call.waitsUntil === null || Number(call.waitsUntil) > now);

/** The calls of one step run in order: each is held back while the Worker waits for the Job before it. */
export const isHeldBack = (call: Call, calls: Call[]): boolean =>
  call.result === null && calls.some((earlier) => earlier.id === call.follows && isAwaited(earlier));

export type Peek = Call & { input: InputOf<'job'> };

/** A peek fetches a running Job's output at the end of a wait. It is shown only as part of that Job's result. */
export const isPeek = (call: Call): call is Peek => call.input.kind === 'job' && call.input.peek === true;

export const peekAt = (job: string, calls: Call[]): Peek | undefined =>
  calls.filter(isPeek).findLast(({ input }) => input.job === job);

/** Whether a Job has ended badly, and not because its Worker stopped it. */
export const hasFailed = ({ result, cancelled }: Call): boolean =>
  !cancelled && (result?.kind === 'error' || (result?.kind === 'ended' && result.ending.code !== 0));
