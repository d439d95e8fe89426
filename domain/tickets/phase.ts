/** Where a Ticket stands, as people see it. Only `transition` changes a phase. */
import type { Mark } from '../machines/inspections.js';
import type { Period } from '../models/budgets.js';

export const OPEN_STATUSES = ['queued', 'working', 'waiting'] as const;
export const ENDED_STATUSES = ['done', 'failed', 'stopped', 'dropped'] as const;
export type EndedStatus = (typeof ENDED_STATUSES)[number];
export const TICKET_STATUSES = [...OPEN_STATUSES, ...ENDED_STATUSES] as const;
export type TicketStatus = (typeof TICKET_STATUSES)[number];

export const WAITS = ['answer', 'approval', 'review', 'machine', 'budget', 'resume', 'peer'] as const;
export type Wait = (typeof WAITS)[number];

/** What a Worker's calls can be blocked on. */
export type Obstacle = 'machine' | 'approval' | 'peer';

export interface Takeover {
  by: string;
  at: string;
  /** The clone as the person found it. It is missing for a folder that is no clone, or if the machine did not answer. */
  mark?: Mark;
}

/** The Worker has reported, and has nothing to do until someone writes. */
export interface AwaitingPeople {
  status: 'waiting';
  for: 'answer' | 'review';
}

/** A paused Ticket has no slot and calls no model. Its Jobs run on, and what is written to it is kept. */
export interface Paused {
  status: 'waiting';
  for: 'resume';
  /** A person, or the Watchdog. */
  by: string;
  /** Set while that person works in the Ticket's folder. */
  takeover?: Takeover;
  /** Set while the Worker would have nothing to do if it were resumed. Resuming then returns to this phase. */
  idle?: AwaitingPeople;
}

/** The phases from which a message wakes a Worker, and to which it returns if the message needs no work. */
export type IdlePhase = AwaitingPeople | { status: Exclude<EndedStatus, 'stopped'> };

export type Phase =
  | { status: 'queued' }
  | { status: 'working' }
  | { status: 'waiting'; for: Obstacle }
  | { status: 'waiting'; for: 'budget'; period: Period }
  | Paused
  | IdlePhase
  | { status: 'stopped' };

export function hasEnded(status: TicketStatus): status is EndedStatus {
  return (ENDED_STATUSES as readonly string[]).includes(status);
}

export const waitOf = (phase: Phase): Wait | null => (phase.status === 'waiting' ? phase.for : null);

export const pauseOf = (phase: Phase): Paused | undefined =>
  phase.status === 'waiting' && phase.for === 'resume' ? phase : undefined;

export function obstacleOf(phase: Phase): Obstacle | null {
  const wait = waitOf(phase);
  return wait === 'machine' || wait === 'approval' || wait === 'peer' ? wait : null;
}

export const isAwaitingPeople = (phase: Phase): phase is AwaitingPeople =>
  waitOf(phase) === 'answer' || waitOf(phase) === 'review';

export const isIdle = (phase: Phase): phase is IdlePhase =>
  isAwaitingPeople(phase) || (hasEnded(phase.status) && phase.status !== 'stopped');

/** A take-over's mark names a branch, which tells what the work is about. */
export function withoutMark(phase: Phase): Phase {
  const pause = pauseOf(phase);
  return pause?.takeover ? { ...pause, takeover: { by: pause.takeover.by, at: pause.takeover.at } } : phase;
}
