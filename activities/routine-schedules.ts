/** A repeating routine's Temporal Schedule, which has the routine's id. */
import {
  type CalendarSpec,
  type Client,
  DAYS_OF_WEEK,
  MONTHS,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type ScheduleSpec,
} from '@temporalio/client';
import type { ScheduleCalendar, ScheduleTimes } from '../domain/routines/schedule-times.js';
import { inSpace } from '../domain/spaces/keys.js';
import { workflowSummary } from '../domain/summaries.js';
import { TASK_QUEUE, workflowId, type WorkflowType } from '../domain/workflows.js';

/** A laptop that was shut when a routine was due still runs it on waking, once. */
const CATCH_UP = '365d';

/** Joins neighbours, so that 1, 2, 3, 7 shows in Temporal's Web UI as 1-3, 7. */
function rangesOf(values: number[]): { start: number; end: number }[] {
  const ends = values.filter((value) => !values.includes(value + 1));
  return values.filter((value) => !values.includes(value - 1)).map((start, index) => ({ start, end: ends[index]! }));
}

function calendarSpec({ years, months, days, weekdays, hours, minutes }: ScheduleCalendar): CalendarSpec {
  return {
    year: rangesOf(years),
    month: months.map((month) => MONTHS[month - 1]!),
    dayOfMonth: rangesOf(days),
    dayOfWeek: weekdays.map((day) => DAYS_OF_WEEK[day]!),
    hour: rangesOf(hours),
    minute: rangesOf(minutes),
  };
}

function scheduleSpec({ zone, calendars, instants }: ScheduleTimes): ScheduleSpec {
  return {
    timezone: zone,
    calendars: calendars.map(calendarSpec),
    // Only an interval can name an instant. Intervals count from 1970, so one that is as long as the time from then
    // to the instant ends at it. The Schedule is written again decades before such an interval could end twice.
    intervals: instants.map((instant) => ({ every: instant })),
  };
}

/** Makes the Schedule, or replaces its times. One that an operator has paused stays paused. */
export async function writeSchedule(temporal: Client, space: string, id: string, times: ScheduleTimes): Promise<void> {
  const spec = scheduleSpec(times);
  try {
    await temporal.schedule.create({
      scheduleId: inSpace(space, id),
      spec,
      policies: { catchupWindow: CATCH_UP, overlap: 'BUFFER_ONE' },
      action: {
        type: 'startWorkflow',
        workflowType: 'occurrence' satisfies WorkflowType,
        workflowId: workflowId(space, 'occurrence', id),
        taskQueue: TASK_QUEUE,
        args: [id],
        staticSummary: workflowSummary('occurrence', id),
      },
    });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    await temporal.schedule.getHandle(inSpace(space, id)).update((previous) => ({ ...previous, spec }));
  }
}

export async function deleteSchedule(temporal: Client, space: string, id: string): Promise<void> {
  try {
    await temporal.schedule.getHandle(inSpace(space, id)).delete();
  } catch (error) {
    // If the Schedule is missing, an earlier attempt deleted it.
    if (!(error instanceof ScheduleNotFoundError)) throw error;
  }
}
