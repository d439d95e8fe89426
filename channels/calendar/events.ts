/** Reads iCalendar text into events and their occurrences. */
import { setImmediate as breathe } from 'node:timers/promises';
import { createContext, runInContext } from 'node:vm';
import ICAL from 'ical.js';
import { excerpt, oneLine } from '../../domain/text.js';
import { digest } from '../common/digest.js';
import { calendarWithZones, instantOf } from './zones.js';

/** A rule that can never match, such as one for 30 February, keeps ical.js looking for ever. */
const PATIENCE_MS = 3000;
const MAX_OCCURRENCES = 1000;
const MAX_ATTENDEES = 50;

export interface Span {
  start: number;
  end: number;
}

/** One VEVENT: a single event, a series, or one changed occurrence of a series. */
export interface CalendarEvent extends Span {
  uid: string;
  /** The original start of the occurrence that it replaces. */
  replaces?: number;
  occurrenceId?: unknown[];
  sequence: number;
  stamp: number;
  allDay: boolean;
  title: string;
  location: string;
  description: string;
  organizer?: string;
  attendees: { address: string; answer: string }[];
  cancelled: boolean;
  /** It takes up no time. */
  free: boolean;
  rule?: string;
  excluded: number[];
  /** Those within the span that was asked for. */
  occurrences: Span[];
}

export interface Reading {
  events: CalendarEvent[];
  unreadable: { uid: string; why: string }[];
  /** An invitation's METHOD, such as REQUEST. */
  method?: string;
}

const guard = createContext();
const inTime = <T>(work: () => T): T =>
  runInContext('work()', Object.assign(guard, { work }), { timeout: PATIENCE_MS }) as T;

const addressOf = (value: unknown) =>
  String(value)
    .replace(/^mailto:/i, '')
    .toLowerCase();

function timesOf(component: ICAL.Component, name: string): ICAL.Time[] {
  const values = component
    .getAllProperties(name)
    .flatMap((property) => property.getValues() as (ICAL.Time | ICAL.Period)[]);
  return values.map((value) => (value instanceof ICAL.Period ? value.start : value));
}

function* startsOf(
  component: ICAL.Component,
  first: ICAL.Time,
  isPast: (time: ICAL.Time) => boolean,
): Generator<ICAL.Time> {
  yield* [first, ...timesOf(component, 'rdate')];
  for (const rule of component.getAllProperties('rrule')) {
    const iterator = (rule.getFirstValue() as ICAL.Recur).iterator(first);
    for (let time = iterator.next() as ICAL.Time | null; time && !isPast(time); time = iterator.next())
      yield time.clone();
  }
}

function readEvent(component: ICAL.Component, zone: string, within: Span): CalendarEvent {
  const at = (time: ICAL.Time) => instantOf(time, zone);
  const text = (name: string) => String(component.getFirstPropertyValue(name) ?? '');
  const [first] = timesOf(component, 'dtstart');
  if (!first) throw new Error('it has no start');
  const { endDate } = new ICAL.Event(component, { exceptions: [] });
  const [start, end] = [at(first), Math.max(at(first), at(endDate))];
  const exclusions = timesOf(component, 'exdate');
  const excluded = exclusions.map(at);
  const isExcluded = (time: ICAL.Time) =>
    excluded.includes(at(time)) ||
    exclusions.some((each) => each.isDate && time.toString().startsWith(each.toString()));

  function endOf(time: ICAL.Time): number {
    if (!time.isDate) return at(time) + end - start;
    // A day is not always 24 hours long.
    const last = time.clone();
    last.addDuration(endDate.subtractDate(first!));
    return at(last);
  }
  const occurrences = new Map<number, Span>();
  for (const time of startsOf(
    component,
    first,
    (each) => at(each) >= within.end || occurrences.size >= MAX_OCCURRENCES,
  )) {
    const span = { start: at(time), end: endOf(time) };
    if (span.start < within.end && Math.max(span.end, span.start + 1) > within.start && !isExcluded(time))
      occurrences.set(span.start, span);
  }

  const organizer = component.getFirstPropertyValue('organizer');
  return {
    uid: text('uid') || `${start} ${text('summary')}`,
    replaces: timesOf(component, 'recurrence-id').map(at)[0],
    occurrenceId: component.getFirstProperty('recurrence-id')?.toJSON() as unknown[] | undefined,
    sequence: Number(text('sequence')) || 0,
    stamp: timesOf(component, 'dtstamp').map(at)[0] ?? 0,
    start,
    end,
    allDay: first.isDate,
    title: oneLine(text('summary'), 300),
    location: oneLine(text('location'), 300),
    description: excerpt(text('description').trim(), 10_000),
    organizer: organizer ? addressOf(organizer) : undefined,
    attendees: component
      .getAllProperties('attendee')
      .slice(0, MAX_ATTENDEES)
      .map((each) => ({
        address: addressOf(each.getFirstValue()),
        answer: String(each.getParameter('partstat') ?? 'needs-action').toLowerCase(),
      })),
    cancelled: text('status').toUpperCase() === 'CANCELLED',
    free: text('transp').toUpperCase() === 'TRANSPARENT',
    rule: text('rrule') || undefined,
    excluded,
    occurrences: [...occurrences.values()].sort((a, b) => a.start - b.start),
  };
}

export const idOf = ({ uid, replaces }: CalendarEvent): string => `${digest(uid)}${replaces ? `/${replaces}` : ''}`;

const isOlder = (a: Pick<CalendarEvent, 'sequence' | 'stamp'>, b: Pick<CalendarEvent, 'sequence' | 'stamp'>): boolean =>
  a.sequence < b.sequence || (a.sequence === b.sequence && a.stamp < b.stamp);

/** Each block is parsed by itself, so that one bad line costs one event. */
export async function readCalendar(ics: string, zone: string, within: Span): Promise<Reading> {
  const blocks = (name: string) =>
    `\n${ics}`
      .split(new RegExp(`^(?=BEGIN:${name}\\s*$)`, 'im'))
      .slice(1)
      .map((rest) => rest.split(new RegExp(`(?<=^END:${name})`, 'im'), 1)[0]!);
  const unreadable: Reading['unreadable'] = [];
  function attempt<T>(block: string, read: (component: ICAL.Component) => T): T[] {
    try {
      return [inTime(() => read(ICAL.Component.fromString(block)))];
    } catch (error) {
      const uid = /^(?:UID|TZID)[^:]*:(.*)/im.exec(block.replace(/\r?\n[ \t]/g, ''))?.[1]?.trim() ?? '';
      unreadable.push({ uid, why: oneLine(String((error as Error).message), 200) });
      return [];
    }
  }

  const calendar = calendarWithZones(
    blocks('VTIMEZONE').flatMap((block) => attempt(block, (component) => component)),
    zone,
  );
  const newest = new Map<string, CalendarEvent>();
  for (const block of blocks('VEVENT')) {
    await breathe();
    for (const event of attempt(block, (component) =>
      readEvent(Object.assign(component, { parent: calendar }), zone, within),
    )) {
      const other = newest.get(idOf(event));
      if (!other || !isOlder(event, other)) newest.set(idOf(event), event);
    }
  }

  for (const event of newest.values()) {
    const series = event.replaces === undefined ? undefined : newest.get(digest(event.uid));
    if (series) series.occurrences = series.occurrences.filter(({ start }) => start !== event.replaces);
    event.cancelled ||= series?.cancelled ?? false;
  }
  return { events: [...newest.values()], unreadable, method: /^METHOD:(\w+)/im.exec(ics)?.[1]?.toUpperCase() };
}

/** What the person with these addresses has answered, if they are invited. */
export const answerOf = ({ attendees }: CalendarEvent, own: string[]): string | undefined =>
  attendees.find(({ address }) => own.includes(address))?.answer;
