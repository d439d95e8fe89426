import type { Place } from './calls.js';
import type { Role } from './people.js';

export const OPEN_STATUSES = ['queued', 'working', 'waiting'] as const;
export const ENDED_STATUSES = ['done', 'failed', 'stopped', 'dropped'] as const;
export type EndedStatus = (typeof ENDED_STATUSES)[number];
export type TicketStatus = (typeof OPEN_STATUSES)[number] | EndedStatus;

export const MAX_REPORT_CHARS = 20_000;
export const REPORT_STATUSES = ['progress', 'answer', 'question', 'done', 'failed', 'dropped'] as const;

export interface Report {
  status: (typeof REPORT_STATUSES)[number];
  text: string;
  /** Set by code, once the branch is in the person's repository. */
  branch?: string;
  /** Where an answer belongs, when the question was asked outside the Ticket's own Thread. */
  answers?: string;
  /** Written by code about the Ticket, so it needs no Router to word it and may not be ignored. */
  notice?: boolean;
}

/** Never edited. The person's own words are the text of its Trigger. */
export interface Mandate {
  trigger: string;
  author: string;
  role: Role;
  origin: 'requested' | 'speculative';
}

/** What a tool call is answered with: text that is known already, or whatever comes of a machine call. */
export type Answer = { toolCall: string } & AnswerSource;
export type AnswerSource = { text: string; closes?: true } | { call: string };

/** Where the Worker stands between two steps. */
export interface Loop {
  /** Owed to the tool calls of the newest response. */
  answers: Answer[];
  /** A report that is filed as soon as its `publish` call has brought the branch back. */
  closing?: Report;
  /** Set after a turn with no tool call and nothing to wait for: the text of that turn, which nobody has heard. */
  silent?: string;
  /** Steps in a row in which every tool call was refused. */
  mistakes?: number;
  /** Set while the Worker waits for Jobs: when it is woken even if none has ended. */
  checkInAt?: number;
  /** Check-ins since anything last happened. Each doubles the wait for the next. */
  checkIns?: number;
  /** The newest message from a person that the Worker has read. */
  heard?: string;
  /** The person has been told that the model is out of reach. */
  outage?: boolean;
}

export interface Ticket {
  id: string;
  status: TicketStatus;
  thread: string;
  mandate: Mandate;
  goal: string;
  machine: string;
  /** The machine's first workspace if null. */
  workspace: string | null;
  /** Null until the machine has prepared it. */
  place: Place | null;
  branch: string | null;
  /** The text of the newest report. */
  result: string | null;
  loop: Loop;
  createdAt: Date;
  updatedAt: Date;
}

export function hasEnded(status: TicketStatus): status is EndedStatus {
  return (ENDED_STATUSES as readonly string[]).includes(status);
}
