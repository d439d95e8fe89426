/** What the dashboard shows that no other part has a type for. */
import type { Action } from './approvals.js';
import type { Button } from './channels.js';
import type { Letter } from './mail.js';
import type { Report, Ticket, TicketStatus } from './tickets.js';

/** An open page is told which of these have changed, and no more. */
export type Topic = 'tickets' | 'messages' | 'settings' | 'system';

/** A Ticket as a list shows it. */
export interface TicketLine extends Pick<Ticket, 'id' | 'status' | 'goal' | 'author' | 'speculative' | 'updatedAt'> {
  waitsFor: string | null;
  branch: string | null;
  pull: string | null;
}

export interface Column {
  status: TicketStatus;
  count: number;
  tickets: TicketLine[];
}

interface Needed {
  /** That of the Ticket, approval, draft or incident. */
  id: string;
  at: Date;
}

/** Something that waits for a person. */
export type Need = Needed &
  (
    | {
        kind: 'question' | 'budget' | 'paused' | 'review' | 'result' | 'failure';
        ticket: TicketLine;
        text: string;
        report: string | null;
      }
    | {
        kind: 'approval';
        ticket: TicketLine;
        machine: string;
        action: Action;
        why: string | null;
        /** What "for the rest of the Ticket" would allow. Null for a merge, which is approved once or not at all. */
        rest: string | null;
        /** Why this person can only deny it here, if so. */
        obstacle: string | null;
        expiresAt: Date;
      }
    | {
        kind: 'draft';
        ticket: TicketLine;
        letter: Pick<Letter, 'mailbox' | 'to' | 'subject' | 'text'>;
        answer: string | null;
      }
    | { kind: 'takeover'; ticket: TicketLine }
    | { kind: 'incident'; text: string; remedy: string; evidence: string[]; repairs: string[] }
  );

export interface ChatMessage {
  id: string;
  thread: string;
  from: string;
  text: string;
  images: string[];
  buttons: Button[];
  /** Those that it started, or was passed to. */
  tickets: TicketLine[];
  /** The Router, or the Watchdog, has yet to read it. */
  pending: boolean;
  at: Date;
}

/** One thing that happened in a Ticket. */
export type Moment = { id: string; at: Date } & (
  | { kind: 'message'; from: string; text: string; images: string[] }
  | { kind: 'report'; status: Report['status']; text: string }
  | { kind: 'note'; text: string }
  | { kind: 'call'; tool: string; command: string; state: string; running: boolean; problem: string | null }
  | { kind: 'event'; from: string; text: string }
);
