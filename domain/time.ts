import { DateTime, IANAZone } from 'luxon';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export const isTimeZone = (name: string): boolean => IANAZone.isValidZone(name);

/** Daily limits start afresh at this moment. */
export function startOfDay(zone: string): Date {
  return DateTime.now().setZone(zone).startOf('day').toJSDate();
}

/** Such as "Friday 2027-01-01 15:00". */
export function localTime(at: Date, zone: string): string {
  return DateTime.fromJSDate(at, { zone }).setLocale('en').toFormat('cccc yyyy-MM-dd HH:mm');
}

export const secondsSince = (then: Date): number => Math.max(0, Date.now() - then.getTime()) / 1000;
