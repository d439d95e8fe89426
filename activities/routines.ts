/** Keeps Temporal's Schedules in step with the routines, and fires what is due. */
import { DAYS_OF_WEEK, MONTHS, ScheduleAlreadyRunning, ScheduleNotFoundError, type Client } from '@temporalio/client';
import { hasAuthority, personNamed } from '../domain/people.js';
import { cronFields, occurrenceAt, type Routine } from '../domain/routines.js';
import { workflowSummary } from '../domain/summaries.js';
import { ROUTINE_EVENT } from '../domain/triggers.js';
import { TASK_QUEUE, workflowId, type WorkflowType } from '../domain/workflows.js';
import type { Database, Slice } from '../store/database.js';

type Tables = 'routines' | 'settings' | 'triggers' | 'deliveries' | 'outbox';

/** A laptop that was shut at the time still does it on waking, once. */
const CATCH_UP = '365d';

async function fire(tx: Slice<Tables>, routine: Routine, occurrence: string): Promise<void> {
  const { id, thread, kind, text } = routine;
  const { name: author, role } = personNamed(await tx.settings.current(), routine.author);
  const add = (admitted: 'request' | 'ignored', outcome: string) =>
    tx.triggers.add({
      thread,
      kind: admitted,
      event: ROUTINE_EVENT,
      author,
      role,
      text,
      outcome: `${id} was due on ${occurrence}; ${outcome}`,
    });

  if (!hasAuthority(role)) {
    await add('ignored', `ignored, because ${author} is no longer a member`);
  } else if (kind === 'reminder') {
    await add('request', 'said by code');
    await tx.outbox.say(thread, `Reminder: ${text}`);
  } else if (await tx.routines.isBehind(routine)) {
    await add('ignored', 'skipped, because its last run has not ended');
  } else {
    const trigger = await add('request', 'sent to the Router');
    await tx.routines.noteTrigger(id, trigger.id);
    await tx.deliveries.toRouter(trigger);
  }
}

export function fireRoutine(db: Database<Tables>, id: string, nowMs: number): Promise<void> {
  return db.transaction(async (tx) => {
    const { timing } = (await tx.routines.find(id)) ?? {};
    // The Schedule's clock may be ahead of this one.
    const occurrence = timing && occurrenceAt(timing, new Date(Math.max(nowMs, Date.now())));
    const routine = occurrence && (await tx.routines.takeOccurrence(id, occurrence));
    if (!routine) return;
    await fire(tx, routine, occurrence);
    if (timing.at) await tx.routines.end(id);
  });
}

async function createSchedule(temporal: Client, id: string, cron: string, timezone: string): Promise<void> {
  const { minutes, hours, days, months, weekdays } = cronFields(cron);
  const calendar = {
    minute: minutes,
    hour: hours,
    dayOfMonth: days,
    month: months.map((month) => MONTHS[month - 1]!),
    dayOfWeek: weekdays.map((day) => DAYS_OF_WEEK[day]!),
  };
  await temporal.schedule.create({
    scheduleId: id,
    spec: { calendars: [calendar], timezone },
    policies: { catchupWindow: CATCH_UP, overlap: 'BUFFER_ONE' },
    action: {
      type: 'startWorkflow',
      workflowType: 'occurrence' satisfies WorkflowType,
      workflowId: workflowId('occurrence', id),
      taskQueue: TASK_QUEUE,
      args: [id],
      staticSummary: workflowSummary('occurrence', id),
    },
  });
}

export async function tendRoutine(db: Database<Tables>, temporal: Client, id: string): Promise<number | null> {
  const routine = await db.read.routines.find(id);
  if (!routine) return null;
  const { active, timing } = routine;
  if (timing.cron !== undefined) {
    try {
      await (active
        ? createSchedule(temporal, id, timing.cron, timing.timezone)
        : temporal.schedule.getHandle(id).delete());
    } catch (error) {
      // An earlier attempt did it.
      if (!(error instanceof ScheduleAlreadyRunning || error instanceof ScheduleNotFoundError)) throw error;
    }
  }
  await db.transaction((tx) => tx.routines.markSynced(routine));
  if (!active || timing.at === undefined) return null;

  const waitMs = Date.parse(timing.at) - Date.now();
  if (waitMs > 0) return waitMs;
  await fireRoutine(db, id, Date.now());
  return null;
}
