import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import { FIRST_SPACE } from '../domain/spaces/keys.js';
import { workflowSummary } from '../domain/summaries.js';
import {
  LANES,
  queueOf,
  WAKE_SIGNAL,
  workflowId,
  type Wake,
  type WakeReason,
  type Wakeup,
  type WorkflowType,
} from '../domain/workflows.js';
import { log } from './log.js';
import { finishBeforeExit } from './part.js';

/** One workflow takes about a hundred signals a second. */
const PACE_MS = 20;
/** Each signal costs Temporal more than its message costs the API, and a flooded Router has no use for more than a few. */
const FLOODED_PACE_MS = 250;
const SIGNALS_BEFORE_FLOOD = 5;
const DEADLINE_MS = 10_000;
const MAX_IDS = 20;

/**
 * A workflow of these types may sit for days in one activity that is being retried, and cannot continue as new
 * meanwhile. A signal from every sweep would fill its history, so the sweep only starts it.
 */
const ENDS_WHEN_DONE: WorkflowType[] = [
  'delivery',
  'watchdogDelivery',
  'consultation',
  'serverCall',
  'peerCall',
  'machine',
  'spaceDeletion',
];

async function send(client: Client, { space = FIRST_SPACE, workflow, key }: Wakeup, wake: Wake): Promise<void> {
  const options = {
    workflowId: workflowId(space, workflow, key),
    taskQueue: queueOf(workflow),
    staticSummary: workflowSummary(workflow, key),
    args: key ? [key] : [],
  };
  const isOnly = (reason: WakeReason) => wake.reasons.every((each) => each === reason);
  if (isOnly('status')) {
    // A queued Ticket may have no workflow, and it is for the Router to start one, as its child.
    await client.workflow
      .getHandle(options.workflowId)
      .signal(WAKE_SIGNAL, wake)
      .catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
  } else if (isOnly('sweep') && ENDS_WHEN_DONE.includes(workflow)) {
    await client.workflow.start(workflow, { ...options, workflowIdConflictPolicy: 'USE_EXISTING' });
  } else {
    await client.workflow.signalWithStart(workflow, { ...options, signal: WAKE_SIGNAL, signalArgs: [wake] });
  }
}

/**
 * Turns wake-ups into signals, starting the workflow if need be. Each workflow has at most one signal in flight from
 * this process; wake-ups that come meanwhile are merged into the next signal.
 */
export function createSender(connecting: Promise<Client>): (wakeup: Wakeup) => void {
  const waiting = new Map<string, Wake>();

  async function drain(id: string, target: Wakeup): Promise<void> {
    // This wait lets the rest of the same transaction's wake-ups join the first signal.
    const client = await connecting;
    let inARow = 0;
    for (let wake = waiting.get(id); wake?.reasons.length; wake = waiting.get(id)) {
      waiting.set(id, { reasons: [], ids: [] });
      try {
        await client.withDeadline(Date.now() + DEADLINE_MS, () => send(client, target, wake));
      } catch (err) {
        log.warn({ err, workflow: id, ids: wake.ids }, 'A signal was not delivered; the sweep will repeat it');
      }
      inARow = LANES.has(target.workflow) && wake.reasons.join() === 'message' ? inARow + 1 : 0;
      await sleep(inARow < SIGNALS_BEFORE_FLOOD ? PACE_MS : FLOODED_PACE_MS);
    }
    waiting.delete(id);
  }

  return (wakeup) => {
    const id = workflowId(wakeup.space ?? FIRST_SPACE, wakeup.workflow, wakeup.key);
    const draining = waiting.get(id);
    const wake = draining ?? { reasons: [], ids: [] };
    if (!wake.reasons.includes(wakeup.reason)) wake.reasons.push(wakeup.reason);
    if (wakeup.id && wake.ids.length < MAX_IDS) wake.ids.push(wakeup.id);
    if (draining) return;
    waiting.set(id, wake);
    void finishBeforeExit(drain(id, wakeup));
  };
}
