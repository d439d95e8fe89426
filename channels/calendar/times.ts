/** Dates, times and durations as calendars write them. */
import { DateTime, Duration } from 'luxon';
import { oneLine } from '../../domain/text.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../domain/time.js';
import { instantsOf, type Offsets, wallTimeOf } from '../../domain/routines/wall-clock.js';

export interface Time {
  /** A wall time, as domain/routines/wall-clock.ts defines it. For a date it is midnight. */
  wall: number;
  isDate: boolean;
  /** A date has no zone, and nor has a time that was written without one. */
  zone?: Offsets;
}

/** How long an occurrence lasts: days on the wall clock, which are not all 24 hours long, and then exact time. */
export interface Length {
  days: number;
  ms: number;
}

export const UTC: Offsets = () => 0;

export const midnightOf = (wall: number): number => Math.floor(wall / DAY_MS) * DAY_MS;

export const instantOf = ({ wall, zone }: Pick<Time, 'wall' | 'zone'>, otherwise: Offsets): number =>
  instantsOf(wall, zone ?? otherwise)[0];

/** What a clock in that zone shows at that time. */
export const wallIn = (time: Time, zone: Offsets): number =>
  !time.zone || time.zone === zone ? time.wall : wallTimeOf(instantOf(time, zone), zone);

/** The text decides whether it is a date, since many programs leave out `VALUE=DATE`. */
export function parseTime(written: string, zone?: Offsets): Time {
  const text = written.trim().toUpperCase();
  const [, date, clock, offset] = /^(\d{4}-?\d\d-?\d\d)(T[\d:.]+)?(Z|[+-][\d:]+)?$/.exec(text) ?? [];
  const read = DateTime.fromISO(clock ? text : (date ?? ''), { zone: 'UTC' });
  if (!read.isValid) throw new Error(`"${oneLine(written, 40)}" is no date or time`);
  return { wall: read.toMillis(), isDate: !clock, zone: clock ? (offset ? UTC : zone) : undefined };
}

export function parseLength(written: string): Length {
  const duration = Duration.fromISO(written.trim().toUpperCase().replace(/^\+/, ''));
  if (!duration.isValid) throw new Error(`"${oneLine(written, 40)}" is no duration`);
  const { days, milliseconds } = duration.set({ hours: 0, minutes: 0, seconds: 0 }).shiftTo('days', 'milliseconds');
  const ms = duration.hours * HOUR_MS + duration.minutes * MINUTE_MS + duration.seconds * 1000 + milliseconds;
  return { days: Math.max(0, days), ms: Math.max(0, ms) };
}

/** A time in UTC that is later than this could be midnight in a zone to the east, and an earlier one in the west. */
const EARLIEST_EASTERN_MIDNIGHT = 13 * HOUR_MS;

/**
 * The day that a time stands for in an all-day series. Exchange writes the day's first moment in its author's zone, and
 * others write its last, both in UTC and without naming that zone. So 23:00Z on 2 March is 3 March, whoever reads it,
 * and 22:59:59Z is 2 March. `likely` are the zones in which the author may be.
 */
export function dayOf({ wall, zone }: Time, likely: Offsets[]): number {
  if (zone !== UTC) return midnightOf(wall);
  const quarter = 15 * MINUTE_MS;
  const boundary = Math.ceil(wall / quarter) * quarter;
  if (boundary - wall > MINUTE_MS) return midnightOf(wallTimeOf(wall, likely[0]!));
  const midnight =
    likely.map((offsets) => wallTimeOf(boundary, offsets)).find((local) => local === midnightOf(local)) ??
    midnightOf(boundary + DAY_MS - EARLIEST_EASTERN_MIDNIGHT);
  return wall < boundary ? midnight - DAY_MS : midnight;
}
