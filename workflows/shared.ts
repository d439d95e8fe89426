import { type ActivityOptions, defineSignal, proxyActivities, workflowInfo } from '@temporalio/workflow';
import { spaceOf } from '../domain/spaces/keys.js';
import { type Paused, type ServerActivities, type Wake, WAKE_SIGNAL } from '../domain/workflows.js';

export const wakeSignal = defineSignal<[Wake]>(WAKE_SIGNAL);

/**
 * Every activity heartbeats, so the death of its process is noticed in seconds however long it may take. Retries go on
 * while the store or a machine is away, at a bounded rate; activities turn every other fault into a result.
 */
export const RETRIED_WHILE_AWAY = {
  heartbeatTimeout: '6s',
  retry: { initialInterval: '500ms', maximumInterval: '5s' },
} satisfies ActivityOptions;

/** This time-out is above any time limit that settings can give a Job. */
export const LONGEST_JOB = '25h';

export const server = proxyActivities<ServerActivities>({
  ...RETRIED_WHILE_AWAY,
  startToCloseTimeout: '2h',
  // A stop must not wait for the model call that it cancels.
  cancellationType: 'TRY_CANCEL',
});

/** Short histories replay quickly after a restart. */
const MAX_HISTORY_EVENTS = 600;

/** The key of the space that this workflow belongs to. */
export const ownSpace = (): string => spaceOf(workflowInfo().workflowId);

export function historyIsLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > MAX_HISTORY_EVENTS;
}

export const AWAITS_MODEL = { summary: 'Wait for the model or the budget' };

const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 300_000;

/** How long to leave the model alone after the given number of pauses in a row. */
export function pauseMs({ retryAfterMs = 0 }: Paused, pausesSoFar: number): number {
  return Math.max(retryAfterMs, Math.min(FIRST_PAUSE_MS * 2 ** pausesSoFar, LONGEST_PAUSE_MS));
}

/** Whether a signal cuts a pause short. The sweep only repeats earlier signals, and a slot does not mend a model. */
export function isNews({ reasons }: Wake): boolean {
  return reasons.some((reason) => reason !== 'sweep' && reason !== 'slots');
}
