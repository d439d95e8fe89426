/** A VEVENT with a RECURRENCE-ID moves, alters or cancels an occurrence of the series that has its UID. */
import { DAY_MS } from '../../domain/time.js';
import { wallTimeOf } from '../../domain/routines/wall-clock.js';
import type { CalendarEvent } from './calendar-event.js';
import type { Component } from './components.js';
import { overlaps, type Series, type Span, timeOf } from './series.js';
import { midnightOf, type Time, UTC } from './times.js';
import type { Zones } from './zones.js';

export interface Change {
  /** The occurrence's original start, as it was written. */
  time: Time;
  /** `RANGE=THISANDFUTURE`: the later occurrences change in the same way. */
  andLater: boolean;
  /** The RECURRENCE-ID in jCal. */
  property: unknown[];
}

/** An event with what it takes to work out its occurrences. */
export interface Entry {
  event: CalendarEvent;
  series: Series;
  /** Present if it changes an occurrence of another entry. */
  change?: Change;
}

export function changeOf(component: Component, zones: Zones): Change | undefined {
  const [property] = component.properties('RECURRENCE-ID');
  if (!property?.values[0]?.trim()) return undefined;
  const time = timeOf(property, property.values[0], zones);
  const written = new Date(time.wall).toISOString().slice(0, time.isDate ? 10 : 19) + (time.zone === UTC ? 'Z' : '');
  return {
    time,
    andLater: /^THISANDFUTURE$/i.test(String(property.parameters.range)),
    property: ['recurrence-id', property.parameters, time.isDate ? 'date' : 'date-time', written],
  };
}

/** The series' occurrences after the one that `entry` replaces and before `until`, each moved as that one was. */
function movedLikewise({ series }: Entry, entry: Entry, until: number, within: Span, replaced: Set<number>): Span[] {
  const { replaces = 0, start, end } = entry.event;
  const moved = entry.series;
  // The move is the same on the wall clock, whether or not it is summer time.
  const shift = moved.wall - wallTimeOf(replaces, series.zone);
  const originals = series.occurrences({
    start: Math.max(replaces + 1, within.start - (end - replaces) - DAY_MS),
    end: Math.min(until, within.end - (start - replaces) + DAY_MS),
  });
  return originals
    .filter((original) => original.start > replaces && !replaced.has(original.start))
    .map(({ wall }) => moved.occurrenceAt(moved.allDay ? midnightOf(wall + shift) : wall + shift));
}

/** Takes the changed occurrences out of the series, and gives each change the occurrences that it replaces. */
export function applyChanges(master: Entry, entries: Entry[], within: Span): void {
  const series = master.event;
  const excluded = new Set(series.excluded);
  for (const { event } of entries) {
    // Some programs keep an old change after its occurrence was deleted. Others exclude each occurrence that they move.
    const isDeleted = excluded.has(event.replaces!) || master.series.hasEndedBy(event.replaces!);
    event.cancelled ||= series.cancelled || (isDeleted && event.sequence < series.sequence);
  }

  const moved = new Set(entries.flatMap(({ event }) => (event.cancelled ? [] : event.replaces!)));
  series.excluded = series.excluded.filter((start) => !moved.has(start));

  const replaced = new Set(entries.map(({ event }) => event.replaces!));
  const ranges = entries.filter(({ change }) => change!.andLater).sort((a, b) => a.event.replaces! - b.event.replaces!);
  const untouchedUntil = ranges[0]?.event.replaces ?? Infinity;
  series.occurrences = series.occurrences.filter(({ start }) => start < untouchedUntil && !replaced.has(start));
  for (const [index, entry] of ranges.entries()) {
    const { event } = entry;
    const until = ranges[index + 1]?.event.replaces ?? Infinity;
    // A change with another rule than its series' goes by that rule.
    const spans =
      event.rule && event.rule !== series.rule
        ? event.occurrences.filter(({ start }) => start === event.start || (start < until && !replaced.has(start)))
        : [event, ...movedLikewise(master, entry, until, within, replaced)];
    event.occurrences = spans.filter((span) => overlaps(span, within)).map(({ start, end }) => ({ start, end }));
  }
}
