import { CronExpressionParser } from 'cron-parser';
import { DateTime } from 'luxon';
import ms from 'ms';
import { messageOf, Refusal } from './errors.js';
import { oneLine } from './text.js';
import { isTimeZone, localTime } from './time.js';

/** Once, at an instant; or again and again, by the wall clock of its zone. */
export type Timing = { timezone: string } & ({ at: string; cron?: never } | { cron: string; at?: never });

export interface Routine {
  id: string;
  /** The request that made it, in whose Thread it happens. */
  source: string;
  thread: string;
  author: string;
  /** A reminder's text is said by code. A task's is put to the Router, as a request of its author. */
  kind: 'reminder' | 'routine';
  text: string;
  timing: Timing;
  active: boolean;
  trigger: string | null;
}

const MAX_YEARS_AHEAD = 10;

const parseCron = (cron: string, tz: string, currentDate = new Date()) =>
  CronExpressionParser.parse(cron, { tz, currentDate });

/** The values that each field matches. Temporal gets these, so that it cannot read the expression another way. */
export function cronFields(cron: string) {
  const { minute, hour, dayOfMonth, month, dayOfWeek } = parseCron(cron, 'UTC').fields;
  return {
    minutes: minute.values.map(Number),
    hours: hour.values.map(Number),
    days: dayOfMonth.values.map(Number),
    months: month.values.map(Number),
    /** Sunday is 0. */
    weekdays: [...new Set(dayOfWeek.values.map((day) => Number(day) % 7))],
  };
}

function checkedCron(cron: string, timezone: string): Timing {
  const fields = cron.trim().split(/\s+/);
  const [, , day = '', , weekday = ''] = fields;
  if (fields.length !== 5) throw new Refusal('cron needs five fields: minute, hour, day of month, month, day of week');
  if (/#|(?<![a-z])[LH](?![a-z])/i.test(cron)) throw new Refusal('cron cannot use L, H or #');
  // Cron takes the two as "either", and Temporal as "both".
  if (![day, weekday].some((field) => field === '*' || field === '?')) {
    throw new Refusal('cron cannot name both days of the month and days of the week');
  }
  try {
    parseCron(cron, timezone).next();
  } catch (error) {
    throw new Refusal(`cron is not valid (${oneLine(messageOf(error), 100)})`);
  }
  return { cron: fields.join(' '), timezone };
}

function checkedMoment(at: string, timezone: string): Timing {
  const now = DateTime.now();
  const parts = /^(\d[\d.]* ?[a-z]+ ?)+$/i.test(at) ? at.match(/\d[\d.]* ?[a-z]+/gi) : null;
  const delay = parts?.reduce((sum, part) => sum + ms(part as ms.StringValue), 0);
  const moment = delay ? now.plus(delay) : DateTime.fromISO(at.replace(' ', 'T'), { zone: timezone });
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
  if (cron && !at) return checkedCron(cron, timezone);
  throw new Refusal('it needs either at or cron');
}

export function nextTime({ at, cron, timezone }: Timing): Date {
  return cron === undefined ? new Date(at) : parseCron(cron, timezone).next().toDate();
}

/**
 * The newest occurrence up to `now`, by the wall clock. All those that were missed while the machine was off come to
 * the same one, and so do the two of an hour that is repeated when summer time ends.
 */
export function occurrenceAt({ at, cron, timezone }: Timing, now: Date): string {
  const moment =
    cron === undefined
      ? new Date(at)
      : parseCron(cron, timezone, new Date(now.getTime() + 1000))
          .prev()
          .toDate();
  return localTime(moment, timezone);
}

export const describeNext = (timing: Timing): string =>
  `${localTime(nextTime(timing), timing.timezone)} (${timing.timezone})`;
