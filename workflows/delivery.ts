import { continueAsNew, proxyActivities, setHandler } from '@temporalio/workflow';
import type { ServerActivities } from '../domain/workflows.js';
import { historyIsLong, RETRIED_WHILE_AWAY, wakeSignal } from './shared.js';

const { sendNext } = proxyActivities<ServerActivities>({
  ...RETRIED_WHILE_AWAY,
  startToCloseTimeout: '2m',
});

/** Empties one Thread's outbox in order, then ends. A channel that is down holds up its own Threads and no others. */
export async function delivery(thread: string): Promise<void> {
  let due = true;
  setHandler(wakeSignal, () => {
    due = true;
  });
  while (due) {
    if (historyIsLong()) await continueAsNew<typeof delivery>(thread);
    due = false;
    if (await sendNext(thread)) due = true;
  }
}
