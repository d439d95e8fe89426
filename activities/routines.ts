/** Keeps Temporal's Schedules in step with the routines, and fires what is due. */
import type { Client } from '@temporalio/client';
import type { Outcome } from '../domain/messages/outcomes.js';
import { ROUTINE_EVENT } from '../domain/messages/triggers.js';
import { hasAuthority, personWithId } from '../domain/people/people.js';
import { EVERYTHING } from '../domain/people/reader.js';
import { reminderOf } from '../domain/routines/routine-texts.js';
import { occurrenceAt, type Routine } from '../domain/routines/routines.js';
import { RENEW_AFTER_MS, scheduleTimes } from '../domain/routines/schedule-times.js';
import type { Database, Slice } from '../store/database.js';
import { deleteSchedule, writeSchedule } from './routine-schedules.js';

type Tables = 'routines' | 'settings' | 'triggers' | 'deliveries' | 'outbox';

async function fire(tx: Slice<Tables>, routine: Routine, occurrence: string): Promise<void> {
  const { id, thread, kind, text } = routine;
  const { id: author, name, role } = personWithId(await tx.settings.current(), routine.author);
  const add = (admitted: 'request' | 'ignored', outcome: Outcome) =>
    tx.triggers.add({
      thread,
      kind: admitted,
      event: ROUTINE_EVENT,
      author,
      role,
      text,
      outcomes: [{ kind: 'due', routine: id, occurrence }, outcome],
    });

  if (!hasAuthority(role)) {
    await add('ignored', { kind: 'ignored', why: `${name} is no longer a member` });
  } else if (kind === 'reminder') {
    await add('request', { kind: 'reminded' });
    await tx.outbox.say(thread, reminderOf(text), { reader: author });
  } else if (await tx.routines.isBehind(routine)) {
    await add('ignored', { kind: 'skipped', why: 'its last run has not ended' });
  } else {
    const trigger = await add('request', { kind: 'sent', to: 'Router' });
    await tx.routines.noteTrigger(id, trigger.id);
    await tx.deliveries.toRouter(trigger);
  }
}

export function fireRoutine(db: Database<Tables>, id: string, nowMs: number): Promise<void> {
  return db.transaction(async (tx) => {
    const { timing } = (await tx.routines.find(id, EVERYTHING)) ?? {};
    // The Schedule's clock may be ahead of this one.
    const occurrence = timing && occurrenceAt(timing, new Date(Math.max(nowMs, Date.now())));
    const routine = occurrence && (await tx.routines.takeOccurrence(id, occurrence));
    if (!routine) return;
    await fire(tx, routine, occurrence);
    if (timing.at) await tx.routines.end(id);
  });
}

export async function tendRoutine(db: Database<Tables>, temporal: Client, id: string): Promise<number | null> {
  const routine = await db.read.routines.find(id, EVERYTHING);
  if (!routine) return null;
  const { active, synced, fired, timing } = routine;
  if (timing.cron !== undefined && active) {
    await writeSchedule(temporal, db.space, id, scheduleTimes(timing.cron, timing.timezone, Date.now()));
    // A Schedule does not fire for times before it was made, and the confirmed first time may have passed meanwhile.
    const isLate = !synced && fired === null && timing.first !== undefined && Date.parse(timing.first) <= Date.now();
    if (isLate) await fireRoutine(db, id, Date.now());
    timing.renew = new Date(Date.now() + RENEW_AFTER_MS).toISOString();
  } else if (timing.cron !== undefined) {
    await deleteSchedule(temporal, db.space, id);
  }
  await db.transaction((tx) => tx.routines.markSynced(routine));
  if (!active || timing.at === undefined) return null;

  const waitMs = Date.parse(timing.at) - Date.now();
  if (waitMs > 0) return waitMs;
  await fireRoutine(db, id, Date.now());
  return null;
}
