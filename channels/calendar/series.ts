/** When one VEVENT takes place: its start, its length, and what repeats, adds to or takes from that. */
import { DAY_MS, HOUR_MS } from '../../domain/time.js';
import { type Offsets, wallTimeOf } from '../../domain/routines/wall-clock.js';
import type { Component, Property } from './components.js';
import { isAtMostDaily, parseRule, type Rule, wallTimesOf } from './rules.js';
import { dayOf, instantOf, type Length, midnightOf, parseLength, parseTime, type Time, wallIn } from './times.js';
import type { Zones } from './zones.js';

const MAX_OCCURRENCES = 1000;
/** The most by which clocks change. */
const CLOCK_CHANGE_MS = 2 * HOUR_MS;

export interface Span {
  start: number;
  end: number;
}

export interface Occurrence extends Span {
  /** Its start on the clock of its series. */
  wall: number;
}

export function timeOf({ parameters, type }: Property, written: string, zones: Zones): Time {
  const isZoned = parameters.tzid !== undefined && /T[\d:]+$/i.test(written.trim());
  const time = parseTime(written, isZoned ? zones.named(String(parameters.tzid).trim()) : undefined);
  return type === 'date' && time.wall === midnightOf(time.wall) ? { wall: time.wall, isDate: true } : time;
}

const isWritten = (value: string) => value.trim() !== '';

/** An event that does not repeat is a series of one. */
export class Series {
  readonly allDay: boolean;
  readonly rules: Rule[];
  /** The zone in which the series repeats. For an all-day event, that is the zone of the calendar's owner. */
  readonly zone: Offsets;
  /** The series' start, as a wall time in that zone. */
  readonly wall: number;
  private readonly length: Length;
  private readonly exclusions: Time[];

  /** Without `repeats`, rules and lists of dates are ignored: some programs copy them into a changed occurrence. */
  constructor(
    private readonly component: Component,
    private readonly zones: Zones,
    private readonly repeats: boolean,
  ) {
    const [start] = this.times('DTSTART');
    if (!start) throw new Error('it has no start');
    // Outlook's invitations give an all-day event from midnight to midnight in the organiser's zone.
    this.allDay = start.isDate || /^true/i.test(component.text('X-MICROSOFT-CDO-ALLDAYEVENT'));
    this.zone = this.allDay ? zones.owner : (start.zone ?? zones.floating);
    this.wall = this.wallOf(start);
    this.length = this.readLength(start);
    this.rules = this.readRules('RRULE');
    this.exclusions = repeats ? this.times('EXDATE') : [];
  }

  get first(): Span {
    const { start, end } = this.occurrenceAt(this.wall);
    return { start, end };
  }

  /** The starts that EXDATE takes out. */
  get excluded(): number[] {
    return this.exclusions.map((time) => this.startNamedBy(time));
  }

  /** Whether it ends on a day before that start. Some programs delete a series by ending it before it begins. */
  hasEndedBy(start: number): boolean {
    const day = midnightOf(wallTimeOf(start, this.zone));
    const rulesHaveEnded = this.rules.length > 0 && this.rules.every((rule) => this.lastOf(rule) < day);
    return rulesHaveEnded && this.additions().every((added) => added.start < start);
  }

  /** The start of the occurrence that an EXDATE or a RECURRENCE-ID means. */
  startNamedBy(time: Time): number {
    if (!this.allDay && !this.namesDay(time)) return instantOf(time, this.zone);
    const wall = midnightOf(this.wallOf(time)) + this.wall - midnightOf(this.wall);
    return instantOf({ wall }, this.zone);
  }

  occurrenceAt(wall: number, { days, ms } = this.length): Occurrence {
    const start = instantOf({ wall }, this.zone);
    return { wall, start, end: (days ? instantOf({ wall: wall + days * DAY_MS }, this.zone) : start) + ms };
  }

  /** The occurrences that overlap the span, in order. */
  occurrences(within: Span): Occurrence[] {
    const { days, ms } = this.length;
    const from = wallTimeOf(within.start, this.zone) - days * DAY_MS - ms - CLOCK_CHANGE_MS;
    const to = wallTimeOf(within.end, this.zone) + CLOCK_CHANGE_MS;
    const excluded = new Set(this.excluded);
    const excludedDays = new Set(this.exclusions.filter(({ isDate }) => isDate).map(({ wall }) => wall));
    const ruledOut = new Set(this.readRules('EXRULE').flatMap((rule) => [...this.expand(rule, from, to)]));

    const found = new Map<number, Occurrence>();
    const add = (each: Occurrence) => {
      const isOut = excluded.has(each.start) || excludedDays.has(midnightOf(each.wall)) || ruledOut.has(each.wall);
      if (!isOut && overlaps(each, within)) found.set(each.start, each);
    };
    add(this.occurrenceAt(this.wall));
    for (const rule of this.rules) {
      for (const wall of this.expand(rule, from, to)) {
        if (found.size >= MAX_OCCURRENCES) break;
        add(this.occurrenceAt(wall));
      }
    }
    if (this.repeats) this.additions().forEach(add);
    return [...found.values()].sort((a, b) => a.start - b.start).slice(0, MAX_OCCURRENCES);
  }

  private *expand(rule: Rule, from: number, to: number): Generator<number> {
    const start = { wall: this.wall, isDate: this.allDay };
    for (const wall of wallTimesOf(rule, start, from, Math.min(to, this.lastOf(rule))))
      yield this.allDay ? midnightOf(wall) : wall;
  }

  /** The latest wall time that UNTIL allows. A date includes the whole of its day. */
  private lastOf({ until }: Rule): number {
    return until ? this.wallOf(until) + (until.isDate ? DAY_MS - 1 : 0) : Infinity;
  }

  /** An RDATE is a start, or a period with an end or a length of its own. */
  private additions(): Occurrence[] {
    return this.component.properties('RDATE').flatMap((property) =>
      property.values.filter(isWritten).map((value) => {
        const [begin = '', end] = value.split('/');
        const start = timeOf(property, begin, this.zones);
        const wall = this.wallOf(start) + (start.isDate ? this.wall - midnightOf(this.wall) : 0);
        if (end === undefined) return this.occurrenceAt(wall);
        const length = /P/i.test(end) ? parseLength(end) : this.between(start, timeOf(property, end, this.zones));
        return this.occurrenceAt(wall, length);
      }),
    );
  }

  /**
   * Whether an EXDATE or a RECURRENCE-ID means a day and not an instant. Outlook has been seen to name an occurrence by
   * the midnight before it.
   */
  private namesDay(time: Time): boolean {
    if (time.isDate) return true;
    const isLocalMidnight = time.wall === midnightOf(time.wall) && (time.zone ?? this.zone) === this.zone;
    return isLocalMidnight && this.rules.length > 0 && this.rules.every(isAtMostDaily);
  }

  private wallOf(time: Time): number {
    return this.allDay ? dayOf(time, this.zones.likely()) : wallIn(time, this.zone);
  }

  private between(start: Time, end: Time): Length {
    if (!this.allDay) return { days: 0, ms: Math.max(0, instantOf(end, this.zone) - instantOf(start, this.zone)) };
    // An end such as 23:59 is on the event's last day, and not on the day after it.
    const last = this.wallOf(end.isDate ? end : { ...end, wall: end.wall - 1000 }) + (end.isDate ? 0 : DAY_MS);
    return { days: Math.max(1, (last - this.wallOf(start)) / DAY_MS), ms: 0 };
  }

  private readLength(start: Time): Length {
    const [end] = this.times('DTEND');
    const duration = this.component.text('DURATION');
    if (end || !isWritten(duration)) return this.between(start, end ?? start);
    const { days, ms } = parseLength(duration);
    return this.allDay ? { days: Math.max(1, days + Math.ceil(ms / DAY_MS)), ms: 0 } : { days, ms };
  }

  private readRules(name: string): Rule[] {
    const properties = this.repeats ? this.component.properties(name) : [];
    return properties.flatMap(({ values }) => parseRule(values.join(',')) ?? []);
  }

  private times(name: string): Time[] {
    return this.component
      .properties(name)
      .flatMap((property) => property.values.filter(isWritten).map((value) => timeOf(property, value, this.zones)));
  }
}

export const overlaps = ({ start, end }: Span, within: Span): boolean =>
  start < within.end && Math.max(end, start + 1) > within.start;
