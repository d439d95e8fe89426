import { DateTime } from 'luxon';
import ms from 'ms';
import { checkedCron, dueAfter, dueBefore } from './cron.js';
import { Refusal } from '../errors.js';
import { scheduleZone } from './schedule-times.js';
import { oneLine } from '../text.js';
import { isTimeZone, localTime } from '../time.js';
import { instantsOf, offsetsOf, wallTimeOf } from './wall-clock.js';

interface Repeating {
  cron: string;
  at?: never;
  /** The time of the first run, as it was confirmed to the person. */
  first?: string;
  /** When the routine's Schedule must be written again. If this is missing, it must be written at once. */
  renew?: string;
}

/** A routine is due once, at an instant, or repeatedly, by the wall clock of its zone. */
export type Timing = { timezone: string } & ({ at: string; cron?: never } | Repeating);

export interface Routine {
  id: string;
  /** The request that made the routine. The routine runs in that request's Thread. */
  source: string;
  thread: string;
  author: string;
  /** Code sends a reminder's text as it is. A routine's text goes to the Router, as a request of its author. */
  kind: 'reminder' | 'routine';
  text: string;
  timing: Timing;
  active: boolean;
  /** Temporal has the routine's newest change. */
  synced: boolean;
  /** The routine's last occurrence. */
  fired: string | null;
  trigger: string | null;
}

const MAX_YEARS_AHEAD = 10;

function checkedRepetition(given: string, timezone: string): Timing {
  const cron = checkedCron(given);
  if (!scheduleZone(timezone)) throw new Refusal(`a routine needs a named zone, such as Asia/Kolkata, not ${timezone}`);
  return { cron, timezone, first: nextTime({ cron, timezone }).toISOString() };
}

/** A local time that comes twice means the first that is still ahead. An offset in the text decides for itself. */
function parseMoment(at: string, timezone: string, now: DateTime): DateTime {
  const text = at.replace(' ', 'T');
  const read = DateTime.fromISO(text, { zone: 'UTC' });
  if (!read.isValid || /T.*[Z+[-]/i.test(text)) return read;
  const instants = instantsOf(read.toMillis(), offsetsOf(timezone));
  return DateTime.fromMillis(instants.find((instant) => instant >= now.toMillis()) ?? instants[0]);
}

function checkedMoment(at: string, timezone: string): Timing {
  const now = DateTime.now();
  const parts = /^(\d[\d.]* ?[a-z]+ ?)+$/i.test(at) ? at.match(/\d[\d.]* ?[a-z]+/gi) : null;
  const delay = parts?.reduce((sum, part) => sum + ms(part as ms.StringValue), 0);
  const moment = delay ? now.plus(delay) : parseMoment(at, timezone, now);
  if (!moment.isValid || (!delay && !/-\d\d[T ]\d/.test(at))) {
    throw new Refusal('at must be a local date and time such as 2027-01-31T15:00, or a delay such as 20m');
  }
  if (moment < now) {
    throw new Refusal(`that time has passed: it is ${localTime(now.toJSDate(), timezone)} in ${timezone}`);
  }
  if (moment > now.plus({ years: MAX_YEARS_AHEAD })) throw new Refusal(`that is over ${MAX_YEARS_AHEAD} years away`);
  return { at: moment.toJSDate().toISOString(), timezone };
}

export function timingOf({ at, cron, timezone }: { at?: string; cron?: string; timezone: string }): Timing {
  if (!isTimeZone(timezone))
    throw new Refusal(`"${oneLine(timezone, 60)}" is no IANA time zone, such as Europe/Berlin`);
  if (at && !cron) return checkedMoment(at.trim(), timezone);
  if (cron && !at) return checkedRepetition(cron, timezone);
  throw new Refusal('it needs either at or cron');
}

export function nextTime({ at, cron, timezone }: Timing, now = new Date()): Date {
  return new Date(cron === undefined ? at : dueAfter(cron, offsetsOf(timezone), now.getTime()));
}

/** The instants at which the clock shows what it shows at this one: two in an hour that is repeated. */
function withSameTime(moment: Date, timezone: string): number[] {
  const offsets = offsetsOf(timezone);
  return instantsOf(wallTimeOf(moment.getTime(), offsets), offsets);
}

/** Names the newest occurrence up to `now`. All occurrences that were missed while the machine was off count as one. */
export function occurrenceAt({ at, cron, timezone }: Timing, now: Date): string {
  const moment = new Date(cron === undefined ? at : dueBefore(cron, offsetsOf(timezone), now.getTime() + 1000));
  const isRepeated = withSameTime(moment, timezone)[1] === moment.getTime();
  return `${localTime(moment, timezone)}${isRepeated ? ', after the clocks went back' : ''}`;
}

export function describeTime(moment: Date, timezone: string): string {
  const [first, second] = withSameTime(moment, timezone);
  const which = second === undefined ? '' : `, ${moment.getTime() === first ? 'before' : 'after'} the clocks go back`;
  return `${localTime(moment, timezone)} (${timezone}${which})`;
}

export const describeNext = (timing: Timing): string => describeTime(nextTime(timing), timing.timezone);
