import type { Place } from '../calls/results.js';
import type { Pull } from '../forge/pulls.js';
import type { Principal } from '../machines/machines.js';
import type { Account } from '../models/budgets.js';
import type { AuthorRole } from '../people/people.js';
import { excerpt } from '../text.js';
import type { Loop } from './loop.js';
import type { MergedBranch } from './merged.js';
import { pauseOf, type Phase, type Takeover, type TicketStatus, type Wait, waitOf } from './phase.js';
import type { PlanStep } from './plan.js';

/** How many subagents a Ticket may have open at once. */
export const MAX_SUBAGENTS = 5;

/** How many speculative Tickets may be open at once. */
export const MAX_SPECULATIVE = 50;

/** Who asked for a Ticket. Only a hand-over replaces it. The person's own words are the text of its Trigger. */
export interface Mandate {
  trigger: string;
  author: string;
  role: AuthorRole;
  origin: 'requested' | 'speculative';
  /** The policy under which a speculative Ticket was started. */
  policy?: string;
  /** The person in whose mail or calendar the work was found. The Ticket works for them alone, and on no machine. */
  recipient?: string;
  /** The person who handed the Ticket to `author`. Code has written the Trigger's text, from what they handed on. */
  handedBy?: string;
}

export interface Ticket {
  id: string;
  /** Set on a subagent: the Ticket whose Mandate, folder, slot and budget it shares. */
  parent: string | null;
  phase: Phase;
  /** The same as `phase.status`. */
  status: TicketStatus;
  thread: string;
  /** The person to whom the Ticket is private, because it began in their chat. */
  chat: string | null;
  /** Set on what a reader outside that chat is given: the Ticket's outline, or the part of it that is shared. */
  withheld?: true;
  /** The team sees the title, state, diff and result of this private Ticket. */
  shared: boolean;
  /** The setting decides whether the Ticket is shared, since its person has not. */
  sharedByDefault: boolean;
  /** The people who have handed this private Ticket on. They see what the team would see if it were shared. */
  givers: string[];
  /** The person whose Ticket it is: the Mandate's author, or whoever adopted it. */
  author: string;
  mandate: Mandate;
  /** Nobody has asked for the work so far. */
  speculative: boolean;
  /** The request that adopted a speculative Ticket. */
  adoptedBy: string | null;
  /** A few words by which people know the Ticket. Unlike the goal, it changes when the task does. */
  title: string;
  goal: string;
  /** The Ticket's machine. It is null if no machine takes such work, or if the one that the Ticket had is gone. */
  machine: string | null;
  /** One of the machine's workspaces, or a repository on the forge. Null means the machine's first. */
  workspace: string | null;
  /**
   * The Ticket's folder, and what its Worker is told about it. It is null until the machine has prepared the folder.
   */
  place: Place | null;
  branch: string | null;
  /** The first of the Ticket's pull requests, in the order of its workspaces. */
  pull: Pull | null;
  /** The further workspaces and repositories that the Ticket holds. A Ticket with one has none of these three. */
  otherWorkspaces?: string[];
  /** The branch in each of those that has commits, by the workspace's name. */
  otherBranches?: Record<string, string>;
  otherPulls?: Pull[];
  /** Those of its branches that have been merged, if any has. */
  merged?: MergedBranch[];
  /** The newest commits that the Ticket has pushed. */
  pushed: string[];
  /** The newest report's text, and its Trigger. */
  result: string | null;
  report: string | null;
  /** The text of the newest report that finished the work. Unlike `result`, it is never a question or an answer. */
  finalResult: string | null;
  plan: PlanStep[];

  loop: Loop;
  createdAt: Date;
  updatedAt: Date;
}

export const workspacesOf = ({ workspace, otherWorkspaces = [] }: Ticket): string[] => [
  ...(workspace === null ? [] : [workspace]),
  ...otherWorkspaces,
];

/** The Ticket's pull requests, of which each repository has at most one. */
export const pullsOf = ({ pull, otherPulls = [] }: Pick<Ticket, 'pull' | 'otherPulls'>): Pull[] =>
  pull ? [pull, ...otherPulls] : [];

export const openPullsOf = (ticket: Ticket): Pull[] => pullsOf(ticket).filter(({ open }) => open);

export const pullIn = (ticket: Ticket, repo: string): Pull | undefined =>
  pullsOf(ticket).find((pull) => pull.repo === repo);

export const pullOn = (ticket: Ticket, thread: string): Pull | undefined =>
  pullsOf(ticket).find((pull) => pull.thread === thread);

export function isGuestTicket({ mandate }: Ticket): boolean {
  return mandate.role === 'guest';
}

export const isPeerTicket = ({ mandate }: Pick<Ticket, 'mandate'>): boolean => mandate.role === 'peer';

export function principalOf(ticket: Ticket): Principal {
  return {
    person: ticket.author,
    origin: isGuestTicket(ticket) ? 'guest' : ticket.speculative ? 'speculative' : 'requested',
  };
}

/** Speculation that came to nothing leaves no branch, and a guest puts nothing in the team's repository. */
export function leavesBranch(ticket: Ticket, status: string): boolean {
  return !isGuestTicket(ticket) && (!ticket.speculative || status === 'done');
}

export const reasonForWaiting = ({ phase }: Pick<Ticket, 'phase'>): Wait | null => waitOf(phase);

export const takeoverOf = ({ phase }: Ticket): Takeover | undefined => pauseOf(phase)?.takeover;

/** Whether the Worker has handed in its pull request, even if a pause or a comment has come between since. */
export const isInReview = ({ phase, loop }: Ticket): boolean =>
  [phase, pauseOf(phase)?.idle, loop.woken?.from].some((each) => each && waitOf(each) === 'review');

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

/** Who pays for a Ticket's model calls. This takes the Ticket itself, and not one of its subagents. */
export const accountOf = ({ id, author, mandate, speculative }: Ticket): Account => ({
  ticket: id,
  // Work that was found in someone's mail has the sender as its author.
  person: mandate.recipient ?? author,
  speculative,
});
