import type { Period } from '../models/budgets.js';
import type { Place } from '../calls/results.js';
import type { Pull } from '../forge/forge.js';
import type { Mark } from '../machines/inspections.js';
import type { Principal } from '../machines/machines.js';
import type { Person, Standing } from '../people/people.js';
import { excerpt } from '../text.js';
import type { Card } from '../models/transcript.js';

export const OPEN_STATUSES = ['queued', 'working', 'waiting'] as const;
export const ENDED_STATUSES = ['done', 'failed', 'stopped', 'dropped'] as const;
export type EndedStatus = (typeof ENDED_STATUSES)[number];
export const TICKET_STATUSES = [...OPEN_STATUSES, ...ENDED_STATUSES] as const;
export type TicketStatus = (typeof TICKET_STATUSES)[number];

export const WAITS = ['answer', 'approval', 'review', 'machine', 'budget', 'resume'] as const;
export type Wait = (typeof WAITS)[number];

/** How many a Ticket may have open at once. */
export const MAX_SUBAGENTS = 5;

/** How many speculative Tickets may be open at once. */
export const MAX_SPECULATIVE = 50;

export const MAX_REPORT_CHARS = 20_000;
export const REPORT_STATUSES = ['progress', 'answer', 'question', 'done', 'failed', 'dropped'] as const;

export interface Report {
  status: (typeof REPORT_STATUSES)[number];
  text: string;
  /** Set by code, once the branch has been brought back into the person's repository. */
  branch?: string;
  /** Whose repository that is, unless it is the server's own machine. */
  machine?: string;
  /** What code knows of the work. These end the text, and are added to any other wording of it. */
  caveats?: string[];
  /** The address of the Ticket's pull request. */
  pull?: string;
  /** The requests that it answers. It is said in the Thread of each. */
  to?: string[];
  /** It goes to `to` alone. Otherwise it also goes to everyone who has asked something of the Ticket. */
  only?: boolean;
  /** Written by code about the Ticket, so it needs no Router to word it and may not be ignored. */
  notice?: boolean;
  /** A key. Of the reports that have the same one, each person hears only the first. */
  once?: string;
}

/** Never edited. The person's own words are the text of its Trigger. */
export interface Mandate {
  trigger: string;
  author: string;
  role: Standing;
  origin: 'requested' | 'speculative';
  /** The policy under which a speculative Ticket was started. */
  policy?: string;
  /** The person in whose mail or calendar it was found. It works for them alone, and on no machine. */
  recipient?: string;
}

/** What a tool call is answered with: text that is known already, or whatever comes of a machine call. */
export type Answer = { toolCall: string } & AnswerSource;
export type AnswerSource = { text: string; images?: string[]; closes?: true } | { call: string };

/** Where the Worker stands between two steps. */
export interface Loop {
  /** One for each tool call of the model's newest response. They go into the transcript in the next step. */
  answers: Answer[];
  /** A report that is filed as soon as the machine has answered its `close` call. */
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
  /** The requests that it has read and not yet answered, its Mandate included. Only the newest are kept. */
  owed?: string[];
  /**
   * Set when a message wakes a waiting or finished Ticket, until its Worker gets to work: the status to go back to if
   * the message needs no work, and the requests that must be answered or handed back first.
   */
  rest?: { status: 'waiting' | Exclude<EndedStatus, 'stopped'>; unanswered: string[] };
  /** The person has been told that the model is out of reach. */
  outage?: boolean;
  /** Its model has been called. */
  begun?: boolean;
  /** What code has to tell it in its next step. */
  news?: Card[];
  /** Its next step begins from a summary, in place of its context. */
  afresh?: boolean;
}

export interface Takeover {
  by: string;
  at: string;
  /** Its clone as the person found it. There is none of another folder, or if the machine did not answer. */
  mark?: Mark;
}

export interface Ticket {
  id: string;
  /** Set on a subagent: the Ticket whose Mandate, folder, slot and budget it shares. */
  parent: string | null;
  status: TicketStatus;
  thread: string;
  /** Whose it is: the Mandate's author, or whoever adopted it. */
  author: string;
  mandate: Mandate;
  /** Nobody has asked for it, so far. */
  speculative: boolean;
  /** The request that adopted it. */
  adoptedBy: string | null;
  goal: string;
  /** Null if no machine takes such work, or the one that it had is gone. */
  machine: string | null;
  /** One of the machine's workspaces, or a repository on the forge. Null means the machine's first. */
  workspace: string | null;
  /** Its folder, and what its Worker is told of that. Null until the machine has prepared it. */
  place: Place | null;
  branch: string | null;
  pull: Pull | null;
  /** The newest commits that it has pushed. */
  pushed: string[];
  /** The newest report's text, and its Trigger. */
  result: string | null;
  report: string | null;
  /** Set while it waits for a budget. */
  budget: Period | null;
  /** Set while it waits for its machine or for an approval. `reasonForWaiting` knows the other waits too. */
  waitsFor: 'machine' | 'approval' | null;
  /** Set while it waits to be resumed: a person's name, or the Watchdog's. */
  pausedBy: string | null;
  /** Set while it is paused for a person who works in its folder. */
  takeover: Takeover | null;
  loop: Loop;
  createdAt: Date;
  updatedAt: Date;
}

export function hasEnded(status: TicketStatus): status is EndedStatus {
  return (ENDED_STATUSES as readonly string[]).includes(status);
}

/** Whether it is a guest's Ticket. */
export function isGuests({ mandate }: Ticket): boolean {
  return mandate.role === 'guest';
}

/** A guest's Ticket hears only guests, and whoever it assists. Nobody else's hears a guest. */
export function hears(ticket: Ticket, { name, role }: Person): boolean {
  return isGuests(ticket) === (role === 'guest') || name === ticket.mandate.recipient;
}

export function principalOf(ticket: Ticket): Principal {
  return {
    person: ticket.author,
    origin: isGuests(ticket) ? 'guest' : ticket.speculative ? 'speculative' : 'requested',
  };
}

/** Speculation that came to nothing leaves no branch, and a guest puts nothing in the team's repository. */
export function leavesBranch(ticket: Ticket, status: string): boolean {
  return !isGuests(ticket) && (!ticket.speculative || status === 'done');
}

export function reasonForWaiting({ status, budget, waitsFor, pausedBy, pull }: Ticket): Wait | null {
  if (status !== 'waiting') return null;
  return waitsFor ?? (pausedBy ? 'resume' : budget ? 'budget' : pull?.inReview ? 'review' : 'answer');
}

export const withNews = (loop: Loop, card: Card): Loop => ({ ...loop, news: [...(loop.news ?? []), card] });

/** Withdraws a report that has not been filed yet, since what it says may be true no more. */
export function withoutClosing({ closing, ...loop }: Loop, why: string): Loop {
  if (!closing) return loop;
  const text = `Not filed, because ${why}. Report again when that is due.`;
  const answers = loop.answers.map((answer) => ('closes' in answer ? { toolCall: answer.toolCall, text } : answer));
  return { ...loop, answers };
}

const SUMMARY_CHARS = { request: 1500, result: 4000 };

/**
 * What an ended Ticket leaves for search. Code writes it, so that it costs nothing and a stopped Ticket has one too.
 */
export function summarise({ goal, status, result, workspace }: Ticket, request: string): string {
  return [
    workspace ? `${goal} (${workspace})` : goal,
    ...(request === goal ? [] : [`> ${excerpt(request, SUMMARY_CHARS.request)}`]),
    result === null ? status : `${status}: ${excerpt(result, SUMMARY_CHARS.result)}`,
  ].join('\n');
}
