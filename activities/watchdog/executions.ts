/** What Temporal knows of a workflow, in the few terms that the Watchdog needs. */
import { type Client, WorkflowNotFoundError, type WorkflowExecutionStatusName } from '@temporalio/client';
import { defaultPayloadConverter, fromPayloadsAtIndex, optionalTsToDate } from '@temporalio/common';
import type { temporal as api } from '@temporalio/proto';
import { oneLine } from '../../domain/text.js';

const MAX_FAILURE_CHARS = 300;
const ACTIVITY_STARTED = 2;

export interface PendingActivity {
  type: string;
  queue: string;
  attempt: number;
  started: boolean;
  scheduledAt?: Date;
  failure?: { text: string; type?: string; at?: Date };
}

export interface Execution {
  id: string;
  status: WorkflowExecutionStatusName | 'ABSENT';
  /** The attempt number of the workflow's pending task, or zero. */
  taskAttempt: number;
  activities: PendingActivity[];
  /** The children that the workflow has asked for, and that Temporal has yet to start. */
  starting: string[];
}

const failureText = (failure?: api.api.failure.v1.IFailure | null) =>
  oneLine(failure?.message ?? '', MAX_FAILURE_CHARS);

function toActivity(pending: api.api.workflow.v1.IPendingActivityInfo): PendingActivity {
  const { lastFailure } = pending;
  return {
    type: pending.activityType?.name ?? '',
    queue: pending.activityOptions?.taskQueue?.name ?? '',
    attempt: pending.attempt ?? 1,
    started: Number(pending.state) === ACTIVITY_STARTED,
    scheduledAt: optionalTsToDate(pending.scheduledTime),
    failure: lastFailure
      ? {
          text: failureText(lastFailure),
          type: lastFailure.applicationFailureInfo?.type ?? undefined,
          at: optionalTsToDate(pending.lastAttemptCompleteTime),
        }
      : undefined,
  };
}

export async function describeExecution(temporal: Client, id: string): Promise<Execution> {
  try {
    const { status, raw } = await temporal.workflow.getHandle(id).describe();
    const activities = (raw.pendingActivities ?? []).map(toActivity);
    const starting = (raw.pendingChildren ?? []).flatMap(({ workflowId, runId }) => (runId ? [] : (workflowId ?? [])));
    return { id, status: status.name, taskAttempt: raw.pendingWorkflowTask?.attempt ?? 0, activities, starting };
  } catch (error) {
    if (error instanceof WorkflowNotFoundError)
      return { id, status: 'ABSENT', taskAttempt: 0, activities: [], starting: [] };
    throw error;
  }
}

interface HistoryEvent {
  at: Date;
  what: 'task done' | 'task failed' | 'signal' | 'activity begun' | 'activity done' | 'activity failed' | 'ended';
  detail?: unknown;
}

const decoded = (payloads?: api.api.common.v1.IPayloads | null) =>
  fromPayloadsAtIndex<unknown>(defaultPayloadConverter, 0, payloads?.payloads);

function summarise(event: api.api.history.v1.IHistoryEvent): Omit<HistoryEvent, 'at'> | undefined {
  const {
    workflowTaskFailedEventAttributes: taskFailed,
    workflowExecutionSignaledEventAttributes: signal,
    activityTaskScheduledEventAttributes: begun,
    activityTaskCompletedEventAttributes: done,
    workflowExecutionTerminatedEventAttributes: terminated,
    workflowExecutionFailedEventAttributes: failed,
  } = event;
  const activityFailed = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
  if (event.workflowTaskCompletedEventAttributes) return { what: 'task done' };
  if (taskFailed) return { what: 'task failed', detail: failureText(taskFailed.failure) };
  if (event.workflowTaskTimedOutEventAttributes) return { what: 'task failed', detail: 'it timed out' };
  if (signal) return { what: 'signal', detail: decoded(signal.input) };
  if (begun) return { what: 'activity begun', detail: begun.activityType?.name };
  if (done) return { what: 'activity done', detail: decoded(done.result) };
  if (activityFailed) return { what: 'activity failed', detail: failureText(activityFailed.failure) };
  if (terminated)
    return { what: 'ended', detail: `terminated by ${terminated.identity}: ${terminated.reason || 'no reason given'}` };
  return failed ? { what: 'ended', detail: `failed: ${failureText(failed.failure)}` } : undefined;
}

/** The events of the workflow's newest run that say something of its health, oldest first. */
export async function historyOf(temporal: Client, { id, status }: Execution): Promise<HistoryEvent[]> {
  const { events } = status === 'ABSENT' ? { events: [] } : await temporal.workflow.getHandle(id).fetchHistory();
  return (events ?? []).flatMap((event) => {
    const summary = summarise(event);
    return summary ? [{ at: optionalTsToDate(event.eventTime) ?? new Date(), ...summary }] : [];
  });
}
