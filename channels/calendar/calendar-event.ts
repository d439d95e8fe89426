import type { Span } from './series.js';

/** One VEVENT: a single event, a series, or one changed occurrence of a series. */
export interface CalendarEvent extends Span {
  uid: string;
  /** The original start of the occurrence that it replaces. */
  replaces?: number;
  /** The event's RECURRENCE-ID in jCal, which a reply to the invitation must repeat. */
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
  /** The event is marked as free, so it blocks no time. */
  free: boolean;
  rule?: string;
  excluded: number[];
  /** The occurrences within the span that was asked for. */
  occurrences: Span[];
}
