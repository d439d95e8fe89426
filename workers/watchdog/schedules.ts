import {
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type Client,
  type ScheduleOptionsAction,
} from '@temporalio/client';
import { workflowSummary } from '../../domain/summaries.js';
import { WATCHDOG_QUEUE, workflowId, type WorkflowType } from '../../domain/workflows.js';

export const RETENTION_EVERY_MS = 3_600_000;

/**
 * Makes the Schedule, named as its workflow is, or brings it up to date. Without an interval it runs only when it is
 * triggered. A Schedule that an operator has paused stays paused.
 */
export async function keepSchedule(
  temporal: Client,
  space: string,
  type: WorkflowType,
  everyMs: number | null,
  workflowExecutionTimeout?: number,
): Promise<void> {
  const id = workflowId(space, type);
  const spec = { intervals: everyMs === null ? [] : [{ every: everyMs }] };

  const action: ScheduleOptionsAction = {
    type: 'startWorkflow',
    workflowType: type,
    workflowId: id,
    taskQueue: WATCHDOG_QUEUE,
    workflowExecutionTimeout,
    staticSummary: workflowSummary(type),
  };
  const handle = temporal.schedule.getHandle(id);
  try {
    const present = await handle.describe();
    const isCurrent =
      (present.spec.intervals?.[0]?.every ?? null) === everyMs &&
      (present.action.workflowExecutionTimeout || undefined) === workflowExecutionTimeout;
    if (!isCurrent) await handle.update((previous) => ({ ...previous, spec, action }));
  } catch (error) {
    if (!(error instanceof ScheduleNotFoundError)) throw error;
    await temporal.schedule
      .create({ scheduleId: id, spec, action, policies: { overlap: 'SKIP', catchupWindow: '1m' } })
      .catch((refusal: unknown) => {
        // Another Watchdog may have made the Schedule first.
        if (!(refusal instanceof ScheduleAlreadyRunning)) throw refusal;
      });
  }
}
