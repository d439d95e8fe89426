/**
 * Says a cron expression in the terms of a Temporal Schedule, so that the Schedule acts exactly when `cron.ts` says.
 *
 * Temporal's calendars are right on ordinary days. When the clocks change, they leave out a skipped time, act once or
 * twice in a repeated hour depending on the zone, and take the wrong weekday if midnight is skipped. So such a day is
 * cut out of the calendars, and its times around the change are given as instants.
 */
import { cronFields, dueTimesOf, wallTimesBetween } from './cron.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../time.js';
import { type ClockChange, clockChanges, offsetsOf } from './wall-clock.js';

/** A calendar matches a wall time if each of its fields does. */
export interface ScheduleCalendar {
  years: number[];
  months: number[];
  days: number[];
  /** Sunday is 0. */
  weekdays: number[];
  hours: number[];
  minutes: number[];
}

export interface ScheduleTimes {
  zone: string;
  calendars: ScheduleCalendar[];
  instants: number[];
}

/** A Schedule is written again after this time, to take in further changes of the clocks. */
export const RENEW_AFTER_MS = 30 * DAY_MS;
const HORIZON_MS = 12 * 366 * DAY_MS;
/** A routine that runs every minute has some 200 instants for each change, so it is given fewer changes at a time. */
const ENOUGH_INSTANTS = 500;

const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
const except = (values: number[], left: number[]) => values.filter((value) => !left.includes(value));
const among = (values: number[], kept: number[]) => values.filter((value) => kept.includes(value));
const matchesAnything = (calendar: ScheduleCalendar) =>
  Object.values<number[]>({ ...calendar }).every((values) => values.length > 0);

/** Temporal's calendars know no other years. */
const YEARS = range(2000, 2099);
const LEAP_YEARS = YEARS.filter((year) => year % 4 === 0);
const WEEKDAYS = range(0, 6);
const MONTH_LENGTHS = [
  { length: 31, months: [1, 3, 5, 7, 8, 10, 12], years: YEARS },
  { length: 30, months: [4, 6, 9, 11], years: YEARS },
  { length: 29, months: [2], years: LEAP_YEARS },
  { length: 28, months: [2], years: except(YEARS, LEAP_YEARS) },
];

/**
 * The zone under a name that Temporal knows. Node also takes names in any case, abbreviations such as PST and, from
 * version 22, offsets. Only an offset of whole hours has a name.
 */
export function scheduleZone(timezone: string): string | undefined {
  const name = new Intl.DateTimeFormat('en', { timeZone: timezone }).resolvedOptions().timeZone;
  if (!/^[+-]/.test(name)) return name;
  // The Etc zones have their signs the other way round.
  return name.endsWith(':00') ? `Etc/GMT${name.startsWith('+') ? '-' : '+'}${Math.abs(parseInt(name))}` : undefined;
}

/** Temporal has no `L` or `#`, but the second Monday is the Monday among days 8 to 14, and so on. */
function ordinaryCalendars(cron: string): ScheduleCalendar[] {
  const { lastDay, nthWeekday, lastWeekdays, ...fields } = cronFields(cron);
  const plain = { ...fields, years: YEARS };
  const atMonthsEnd = (days: number, weekdays: number[]) =>
    MONTH_LENGTHS.map(({ length, months, years }) => ({
      ...plain,
      years,
      months: among(plain.months, months),
      days: range(length - days + 1, length),
      weekdays,
    }));
  return [
    nthWeekday ? { ...plain, days: among(plain.days, range(nthWeekday * 7 - 6, nthWeekday * 7)) } : plain,
    ...(lastDay ? atMonthsEnd(1, WEEKDAYS) : []),
    ...atMonthsEnd(7, lastWeekdays),
  ].filter(matchesAnything);
}

function dateOf(wall: number): Pick<ScheduleCalendar, 'years' | 'months' | 'days'> {
  const date = new Date(wall);
  return { years: [date.getUTCFullYear()], months: [date.getUTCMonth() + 1], days: [date.getUTCDate()] };
}

/** A Schedule's own `skip` would not do: it goes by the wall clock, and so would skip the instants too. */
function withoutDay(calendar: ScheduleCalendar, midnight: number): ScheduleCalendar[] {
  const { years, months, days } = dateOf(midnight);
  const shared = {
    years: among(calendar.years, years),
    months: among(calendar.months, months),
    days: among(calendar.days, days),
  };
  if (!matchesAnything({ ...calendar, ...shared })) return [calendar];
  return [
    { ...calendar, years: except(calendar.years, years) },
    { ...calendar, years, months: except(calendar.months, months) },
    { ...calendar, years, months, days: except(calendar.days, days) },
  ].filter(matchesAnything);
}

const startOf = (wall: number, unit: number) => wall - (wall % unit);
const hourOf = (wall: number) => new Date(wall).getUTCHours();

/** The starts of the wall clock's hours that a change touches, and of the one before, which Temporal may repeat. */
function hoursAround({ at, before, after }: ClockChange): number[] {
  const first = startOf(at + Math.min(before, after), HOUR_MS) - HOUR_MS;
  const count = Math.ceil((at + Math.max(before, after) - first) / HOUR_MS);
  return range(0, count - 1).map((index) => first + index * HOUR_MS);
}

export function scheduleTimes(cron: string, timezone: string, now: number): ScheduleTimes {
  const offsets = offsetsOf(timezone);
  const dueTimes = dueTimesOf(cron, offsets);
  const { hours, minutes, weekdays, lastWeekdays } = cronFields(cron);
  const namesWeekdays = weekdays.length < 7 || lastWeekdays.length > 0;
  let calendars = ordinaryCalendars(cron);
  const instants = new Set<number>();

  for (const change of clockChanges(offsets, now - DAY_MS, now + HORIZON_MS)) {
    if (instants.size >= ENOUGH_INSTANTS) break;
    const around = hoursAround(change);
    for (const midnight of new Set(around.map((hour) => startOf(hour, DAY_MS)))) {
      const unsafe = around.filter((hour) => startOf(hour, DAY_MS) === midnight);
      const walls = unsafe
        .filter((hour) => hours.includes(hourOf(hour)))
        .flatMap((hour) => wallTimesBetween(cron, hour, hour + HOUR_MS));
      const isSkipped = change.at + change.before <= midnight && midnight < change.at + change.after;
      if (walls.length === 0 && !(isSkipped && namesWeekdays)) continue;

      for (const instant of walls.flatMap(dueTimes)) instants.add(instant);
      calendars = calendars.flatMap((calendar) => withoutDay(calendar, midnight));
      const rest = { ...dateOf(midnight), weekdays: WEEKDAYS, hours: except(hours, unsafe.map(hourOf)), minutes };
      const firstTime = midnight + hours[0]! * HOUR_MS + minutes[0]! * MINUTE_MS;
      if (matchesAnything(rest) && wallTimesBetween(cron, firstTime, firstTime + 1).length > 0) calendars.push(rest);
    }
  }
  return { zone: scheduleZone(timezone) ?? timezone, calendars, instants: [...instants].sort((a, b) => a - b) };
}
