import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { workflowSummary } from '../domain/summaries.js';
import { queueOf, WAKE_SIGNAL, workflowId, type Wake, type Wakeup } from '../domain/workflows.js';
import { log } from './log.js';

/** One workflow takes about a hundred signals a second. */
const PACE_MS = 20;
const DEADLINE_MS = 10_000;
const MAX_IDS = 20;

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
        signal: WAKE_SIGNAL,
        signalArgs: [wake],
      };
      try {
        await client.withDeadline(Date.now() + DEADLINE_MS, () => client.workflow.signalWithStart(workflow, options));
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
