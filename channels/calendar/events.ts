/** Reads iCalendar text into events and their occurrences. */
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { createContext, runInContext } from 'node:vm';
import { hasCode } from '../../domain/errors.js';
import { excerpt, oneLine } from '../../domain/text.js';
import { digest } from '../common/digest.js';
import type { CalendarEvent } from './calendar-event.js';
import { applyChanges, changeOf, type Entry } from './changes.js';
import { type Component, parseCalendars } from './components.js';
import { Series, type Span } from './series.js';
import { instantOf, parseTime, UTC } from './times.js';
import { zoneFinder, type Zones } from './zones.js';

export type { CalendarEvent };

/** A second guard behind the limit on a rule's steps, because anyone can send an event that is slow to expand. */
const TIMEOUT_MS = 3000;
const MAX_ATTENDEES = 50;

export interface CalendarContents {
  events: CalendarEvent[];
  unreadable: { uid: string; why: string }[];
  /** An invitation's METHOD, such as REQUEST. */
  method?: string;
}

const guard = createContext();
const withTimeout = <T>(work: () => T): T =>
  runInContext('work()', Object.assign(guard, { work }), { timeout: TIMEOUT_MS }) as T;

function reasonFor(error: Error): string {
  const isPastLimit = hasCode(error, 'ERR_SCRIPT_EXECUTION_TIMEOUT') || /^Maximum .* exceeded/.test(error.message);
  return isPastLimit ? 'its repetition takes too long to work out' : oneLine(error.message, 200);
}

const addressOf = (value: string) =>
  value
    .trim()
    .replace(/^mailto:/i, '')
    .toLowerCase();

/** The stamp only breaks ties, so a bad one is no reason to lose the event. */
function stampOf(component: Component): number {
  try {
    return instantOf(parseTime(component.text('DTSTAMP')), UTC);
  } catch {
    return 0;
  }
}

function readEntry(component: Component, zones: Zones, within: Span): Entry {
  const text = (name: string) => component.text(name).trim();
  const change = changeOf(component, zones);
  const series = new Series(component, zones, !change || change.andLater);
  const { start, end } = series.first;
  const event: CalendarEvent = {
    uid: component.text('UID') || `${start} ${component.text('SUMMARY')}`,
    occurrenceId: change?.property,
    sequence: Number(text('SEQUENCE')) || 0,
    stamp: stampOf(component),
    start,
    end,
    allDay: series.allDay,
    title: oneLine(text('SUMMARY'), 300),
    location: oneLine(text('LOCATION'), 300),
    description: excerpt(text('DESCRIPTION'), 10_000),
    organizer: addressOf(text('ORGANIZER')) || undefined,
    attendees: component.descriptive('ATTENDEE', MAX_ATTENDEES).map(({ values, parameters }) => ({
      address: addressOf(values.join()),
      answer: String(parameters.partstat ?? 'needs-action').toLowerCase(),
    })),
    cancelled: text('STATUS').toUpperCase() === 'CANCELLED' || series.hasEndedBy(start),
    free: text('TRANSP').toUpperCase() === 'TRANSPARENT',
    rule: series.rules[0]?.text,
    excluded: series.excluded,
    occurrences: series.occurrences(within).map(({ start, end }) => ({ start, end })),
  };
  return { event, series, change };
}

export const idOf = ({ uid, replaces }: CalendarEvent): string => `${digest(uid)}${replaces ? `/${replaces}` : ''}`;

const compareVersions = (a: CalendarEvent, b: CalendarEvent) => a.sequence - b.sequence || a.stamp - b.stamp;

function keepNewest(newest: Map<string, Entry>, entry: Entry): void {
  const { event } = entry;
  const other = newest.get(idOf(event))?.event;
  // Some feeds give all their events one UID. Those are not versions of each other, and nobody answers them.
  if (other && compareVersions(event, other) === 0 && other.start !== event.start && !entry.change && !event.organizer)
    event.uid += ` ${event.start}`;
  if (!other || compareVersions(event, other) >= 0) newest.set(idOf(event), entry);
}

/**
 * Reads each event separately, so that a bad one loses no other. `unreadable` lists the bad events, and those that were
 * not yet read when `signal` aborted.
 */
export async function readCalendar(
  ics: string,
  zone: string,
  within: Span,
  signal?: AbortSignal,
): Promise<CalendarContents> {
  const unreadable: CalendarContents['unreadable'] = [];
  async function attempt(uid: string, work: () => void): Promise<void> {
    if (signal?.aborted) return void unreadable.push({ uid, why: 'the events before it took too long to work out' });
    await yieldToEventLoop();
    try {
      withTimeout(work);
    } catch (error) {
      unreadable.push({ uid, why: reasonFor(error as Error) });
    }
  }

  const calendars = parseCalendars(ics);
  const zonesOf = zoneFinder(zone);
  const newest = new Map<string, Entry>();
  const changed: Entry[] = [];
  for (const calendar of calendars) {
    const zones = zonesOf(calendar);
    for (const component of calendar.named('VEVENT')) {
      await attempt(component.text('UID') || component.text('SUMMARY'), () => {
        const entry = readEntry(component, zones, within);
        if (entry.change) changed.push(entry);
        else keepNewest(newest, entry);
      });
    }
  }

  // Which occurrence a change means depends on its series, which may come after it.
  for (const entry of changed) {
    const { series } = newest.get(digest(entry.event.uid)) ?? entry;
    entry.event.replaces = series.startNamedBy(entry.change!.time);
    keepNewest(newest, entry);
  }
  const changes = new Map<Entry, Entry[]>();
  for (const entry of newest.values()) {
    const master = entry.change && newest.get(digest(entry.event.uid));
    if (master) (changes.get(master) ?? changes.set(master, []).get(master)!).push(entry);
  }
  for (const [master, entries] of changes) await attempt(master.event.uid, () => applyChanges(master, entries, within));

  const method = calendars.map((calendar) => calendar.text('METHOD').trim().toUpperCase()).find(Boolean);
  return { events: [...newest.values()].map(({ event }) => event), unreadable, method };
}

/** What the person with these addresses has answered, if they are invited. */
export const answerOf = ({ attendees }: CalendarEvent, own: string[]): string | undefined =>
  attendees.find(({ address }) => own.includes(address))?.answer;
