/**
 * Recurrence rules. rrule-temporal expands them on the wall clock, as if in UTC, and the caller applies the zone. That
 * way a zone that only the file defines works too, and a meeting in a skipped hour moves instead of vanishing.
 */
import { allowedFreq, RRuleTemporal } from 'rrule-temporal';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import { DAY_MS, HOUR_MS } from '../../domain/time.js';
import { parseTime, type Time } from './times.js';

/** Enough to count through a daily series of two centuries. A rule that needs more is reported as unreadable. */
const MAX_STEPS = 100_000;

/** Very frequent rules are expanded a little at a time, so that the caller can stop once it has enough. */
const WINDOW_MS: Record<string, number> = { SECONDLY: HOUR_MS, MINUTELY: DAY_MS, HOURLY: 50 * DAY_MS };

const listOf = <T>(item: z.ZodType<T, string>) =>
  z
    .string()
    .transform((text) => text.split(',').filter(Boolean))
    .pipe(z.array(item))
    .optional();
const integer = z
  .string()
  .regex(/^[+-]?\d{1,9}$/, 'expected a whole number')
  .transform(Number);
const upTo = (max: number) => listOf(integer.pipe(z.number().min(0).max(max)));
const position = (max: number) =>
  listOf(integer.refine((value) => value !== 0 && Math.abs(value) <= max, `expected 1 to ${max}, or its negative`));
/** Some programs write 0 or -1 for "not set". */
const ifPositive = integer.transform((value) => (value > 0 ? value : undefined)).optional();

/** The schema is strict, because a misspelt UNTIL would otherwise make a series endless. */
const partsSchema = z.strictObject({
  FREQ: z.enum(allowedFreq),
  INTERVAL: ifPositive,
  COUNT: ifPositive,
  UNTIL: z.string().optional(),
  BYSECOND: upTo(60),
  BYMINUTE: upTo(59),
  BYHOUR: upTo(23),
  BYDAY: listOf(z.string().regex(/^([+-]?[1-9]\d?)?(MO|TU|WE|TH|FR|SA|SU)$/, 'expected a day, such as MO or 2TU')),
  BYMONTHDAY: position(31),
  BYYEARDAY: position(366),
  BYWEEKNO: position(53),
  BYMONTH: listOf(z.string().regex(/^(0?[1-9]|1[0-3])L?$/, 'expected a month')),
  BYSETPOS: position(366),
  WKST: z.enum(['MO', 'TU', 'WE', 'TH', 'FR', 'SA', 'SU']).optional(),
  RSCALE: z.enum(['GREGORIAN', 'CHINESE', 'HEBREW', 'INDIAN']).optional(),
  SKIP: z.enum(['OMIT', 'BACKWARD', 'FORWARD']).optional(),
});

export interface Rule {
  /** The rule in a canonical spelling, so that a server which rewrites the rule does not seem to change the event. */
  text: string;
  parts: z.infer<typeof partsSchema>;
  until?: Time;
}

function canonicalText(parts: string[]): string {
  const rank = (part: string) =>
    ['FREQ', 'COUNT', 'INTERVAL', 'BY', 'UNTIL', 'WKST'].findIndex((name) => part.startsWith(name));
  const saysSomething = (part: string) => !/^(INTERVAL=[01]|COUNT=(0|-1)|WKST=MO)$/.test(part);
  return parts
    .filter(saysSomething)
    .sort((a, b) => rank(a) - rank(b))
    .join(';');
}

/** Returns undefined for an empty rule. */
export function parseRule(written: string): Rule | undefined {
  const parts = written
    .toUpperCase()
    .replace(/\s|^RRULE:/g, '')
    .split(';')
    .filter((part) => part && !part.endsWith('=') && !part.startsWith('X-'));
  if (parts.length === 0) return undefined;
  const entries = parts.map((part): [string, string] => [part.split('=', 1)[0]!, part.slice(part.indexOf('=') + 1)]);
  const checked = parseOrRefuse(z.object({ RRULE: partsSchema }), { RRULE: Object.fromEntries(entries) }).RRULE;
  return { text: canonicalText(parts), parts: checked, until: checked.UNTIL ? parseTime(checked.UNTIL) : undefined };
}

export const isAtMostDaily = ({ parts }: Rule): boolean =>
  !(parts.FREQ in WINDOW_MS) && [parts.BYHOUR, parts.BYMINUTE].every((values) => (values?.length ?? 0) <= 1);

const inUtc = (wall: number) => ({ timeZoneId: 'UTC', toString: () => `${new Date(wall).toISOString()}[UTC]` });

function expansionOf({ parts }: Rule, start: Time, end: number): RRuleTemporal {
  // Calendars mean "once a year" by a yearly rule that gives a day but no month. The library would take every month.
  const lacksMonth =
    parts.FREQ === 'YEARLY' &&
    parts.BYMONTHDAY &&
    !(parts.BYDAY ?? parts.BYWEEKNO ?? parts.BYYEARDAY ?? parts.BYSETPOS ?? parts.RSCALE);
  const months = parts.BYMONTH?.map((month) => (month.endsWith('L') ? month : Number(month)));
  return new RRuleTemporal({
    dtstart: inUtc(start.wall),
    until: inUtc(end),
    freq: parts.FREQ,
    interval: parts.INTERVAL,
    count: parts.COUNT,
    ...(!start.isDate && { byHour: parts.BYHOUR, byMinute: parts.BYMINUTE, bySecond: parts.BYSECOND }),
    byDay: parts.BYDAY,
    byMonthDay: parts.BYMONTHDAY,
    byYearDay: parts.BYYEARDAY,
    byWeekNo: parts.BYWEEKNO,
    byMonth: months ?? (lacksMonth ? [new Date(start.wall).getUTCMonth() + 1] : undefined),
    bySetPos: parts.BYSETPOS,
    wkst: parts.WKST,
    rscale: parts.RSCALE,
    skip: parts.SKIP,
    maxIterations: MAX_STEPS,
    maxCandidateEvaluations: MAX_STEPS,
  });
}

/** The wall times of a rule from `from` to `to`, both included. UNTIL is the caller's to apply, since it needs the zone. */
export function* wallTimesOf(rule: Rule, start: Time, from: number, to: number): Generator<number> {
  if (to < Math.max(from, start.wall)) return;
  const { COUNT: count, FREQ: frequency } = rule.parts;
  let expansion = expansionOf(rule, start, to);
  // An event's start counts as its first occurrence, even if its rule would not give it.
  if (count && !expansion.matches(new Date(start.wall))) {
    if (count === 1) return;
    expansion = expansion.with({ count: count - 1 });
  }
  const windowMs = WINDOW_MS[frequency] ?? Infinity;
  for (let low = Math.max(from, start.wall); low <= to; low += windowMs) {
    const high = Math.min(to, low + windowMs - 1);
    const found = expansion.between(new Date(low), new Date(high), true);
    yield* found.map(({ epochMilliseconds }) => epochMilliseconds);
    // Without this, a frequent rule that has run out would be counted through again for each window.
    if (count && found.length === 0 && high < to && !expansion.next(new Date(high))) return;
  }
}
