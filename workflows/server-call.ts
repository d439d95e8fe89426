import { CancellationScope, isCancellation, proxyActivities, setHandler } from '@temporalio/workflow';
import type { ServerActivities } from '../domain/workflows.js';
import { LONGEST_JOB, RETRIED_WHILE_AWAY, wakeSignal } from './shared.js';

const { serve } = proxyActivities<ServerActivities>({ ...RETRIED_WHILE_AWAY, startToCloseTimeout: LONGEST_JOB });

/**
 * Does one Job on the server. The Job has a workflow of its own, because its Ticket could not attach to it again after
 * continuing as new.
 */
export async function serverCall(job: string): Promise<void> {
  const scope = new CancellationScope();
  let due = true;
  setHandler(wakeSignal, ({ reasons }) => {
    if (reasons.includes('stop')) scope.cancel();
    // An approval can come before the activity that asked for it has returned.
    else due = true;
  });

  try {
    while (due) {
      due = false;
      await scope.run(() => serve(job));
    }
  } catch (error) {
    if (!isCancellation(error)) throw error;
  }
}
