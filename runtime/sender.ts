import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { workflowSummary } from '../domain/summaries.js';
import { queueOf, WAKE_SIGNAL, workflowId, type Wake, type Wakeup, type WorkflowType } from '../domain/workflows.js';
import { log } from './log.js';

/** One workflow takes about a hundred signals a second. */
const PACE_MS = 20;
const DEADLINE_MS = 10_000;
const MAX_IDS = 20;

/**
 * One of these may sit for days in one activity that is being retried, and cannot continue as new meanwhile. A
 * signal from every sweep would fill its history, so the sweep only starts it.
 */
const ENDS_WHEN_DONE: WorkflowType[] = ['delivery', 'watchdogDelivery', 'consultation', 'serverCall', 'machine'];

/**
 * Turns wake-ups into signals, starting the workflow if need be. Each workflow has at most one signal in flight from
 * this process; what comes meanwhile is merged into the next.
 */
export function createSender(connecting: Promise<Client>): (wakeup: Wakeup) => void {
  const waiting = new Map<string, Wake>();

  async function drain(id: string, { workflow, key }: Wakeup): Promise<void> {
    // Lets the rest of the same transaction's wake-ups join the first signal.
    const client = await connecting;
    for (let wake = waiting.get(id); wake?.reasons.length; wake = waiting.get(id)) {
      waiting.set(id, { reasons: [], ids: [] });
      const options = {
        workflowId: id,
        taskQueue: queueOf(workflow),
        staticSummary: workflowSummary(workflow, key),
        args: key ? [key] : [],
      };
      const onlyStarts = ENDS_WHEN_DONE.includes(workflow) && wake.reasons.every((reason) => reason === 'sweep');
      const signalArgs = [wake];
      const send = (): Promise<unknown> =>
        onlyStarts
          ? client.workflow.start(workflow, { ...options, workflowIdConflictPolicy: 'USE_EXISTING' })
          : client.workflow.signalWithStart(workflow, { ...options, signal: WAKE_SIGNAL, signalArgs });
      try {
        await client.withDeadline(Date.now() + DEADLINE_MS, send);
      } catch (err) {
        log.warn({ err, workflow: id, ids: wake.ids }, 'A signal was not delivered; the sweep will repeat it');
      }
      await sleep(PACE_MS);
    }
    waiting.delete(id);
  }

  return (wakeup) => {
    const id = workflowId(wakeup.workflow, wakeup.key);
    const draining = waiting.get(id);
    const wake = draining ?? { reasons: [], ids: [] };
    if (!wake.reasons.includes(wakeup.reason)) wake.reasons.push(wakeup.reason);
    if (wakeup.id && wake.ids.length < MAX_IDS) wake.ids.push(wakeup.id);
    if (draining) return;
    waiting.set(id, wake);
    void drain(id, wakeup);
  };
}
