import type { Span } from './series.js';

/** One VEVENT: a single event, a series, or one changed occurrence of a series. */
export interface CalendarEvent extends Span {
  uid: string;
  /** The original start of the occurrence that it replaces. */
  replaces?: number;
  /** Its RECURRENCE-ID in jCal, for an answer to repeat. */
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
