import {
  ActivityFailure,
  continueAsNew,
  log,
  proxyActivities,
  setHandler,
  sleep,
  startChild,
  TimeoutFailure,
} from '@temporalio/workflow';
import { workflowSummary } from '../domain/summaries.js';
import {
  type DueReview,
  type ServerActivities,
  TASK_QUEUE,
  type WatchdogActivities,
  workflowId,
} from '../domain/workflows.js';
import { historyIsLong, ownSpace, RETRIED_WHILE_AWAY, wakeSignal } from './shared.js';

const own = proxyActivities<WatchdogActivities>({ ...RETRIED_WHILE_AWAY, startToCloseTimeout: '30m' });

/** Whether a Temporal worker takes tasks. Temporal's list of pollers would not do: it keeps a dead poller for minutes. */
async function ping(timeoutMs: number): Promise<boolean> {
  const server = proxyActivities<ServerActivities>({
    ...RETRIED_WHILE_AWAY,
    taskQueue: TASK_QUEUE,
    scheduleToCloseTimeout: timeoutMs,
    heartbeatTimeout: '2s',
  });
  try {
    await server.ping();
    return true;
  } catch (error) {
    if (error instanceof ActivityFailure && error.cause instanceof TimeoutFailure) return false;
    throw error;
  }
}

/** One patrol. A Schedule starts it, and skips a turn while the last patrol still runs. */
export async function watchdog(): Promise<void> {
  let due: DueReview[] | null = null;
  while (!due) {
    const { waitMs, pingMs } = await own.prepare();
    if (waitMs > 0) await sleep(waitMs, { summary: 'Let the parts catch up' });
    due = await own.patrol(await ping(pingMs));
  }
  for (const each of due) {
    await startChild(review, {
      workflowId: workflowId(ownSpace(), 'review', each.ticket),
      args: [each],
      parentClosePolicy: 'ABANDON',
      staticSummary: workflowSummary('review', each.ticket),
    }).catch((error: unknown) => log.info('The last review has not ended', { ticket: each.ticket, error }));
  }
  await own.announce();
}

/** A review is a workflow of its own, so that a slow model never delays a patrol. The next patrol acts on the verdict. */
export async function review(due: DueReview): Promise<void> {
  await own.review(due);
}

export async function consultation(): Promise<void> {
  let due = true;
  setHandler(wakeSignal, () => {
    due = true;
  });
  while (due) {
    if (historyIsLong()) await continueAsNew<typeof consultation>();
    due = false;
    if (await own.consult()) due = true;
  }
}

export async function retention(): Promise<void> {
  while (await own.prune()) if (historyIsLong()) await continueAsNew<typeof retention>();
}
