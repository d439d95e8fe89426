import { CancellationScope, isCancellation, proxyActivities, setHandler } from '@temporalio/workflow';
import type { ServerActivities } from '../domain/workflows.js';
import { LONGEST_JOB, RETRIED_WHILE_AWAY, wakeSignal } from './shared.js';

const { callMcp } = proxyActivities<ServerActivities>({ ...RETRIED_WHILE_AWAY, startToCloseTimeout: LONGEST_JOB });

/** A workflow of its own, because a call cannot be attached to again when its Ticket continues as new. */
export async function mcpCall(job: string): Promise<void> {
  const scope = new CancellationScope();
  setHandler(wakeSignal, ({ reasons }) => {
    if (reasons.includes('stop')) scope.cancel();
  });
  try {
    await scope.run(() => callMcp(job));
  } catch (error) {
    if (!isCancellation(error)) throw error;
  }
}
