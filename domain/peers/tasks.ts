/** A task follows a peer's request to its answer, or to the end of its Tickets. */
import type { StoredFile } from '../messages/files.js';
import type { Outcome } from '../messages/outcomes.js';
import { type Phase, waitOf } from '../tickets/phase.js';

export const MAX_OPEN_TASKS = 100;
export const MAX_REQUESTS_PER_TASK = 100;

export const OPEN_STATES = ['submitted', 'working', 'input-required'] as const;
export type TaskState = (typeof OPEN_STATES)[number] | 'completed' | 'failed' | 'canceled' | 'rejected';

export interface PeerTask {
  /** The id of the Trigger that opened it. */
  id: string;
  peer: string;
  thread: string;
  /** The name by which the peer knows the Thread. */
  context: string;
  state: TaskState;
  /** The ids of the peer's Triggers, of the Tickets that they have reached, and of what the agent has said. */
  requests: string[];
  tickets: string[];
  messages: string[];
  changedAt: Date;
}

/** Something that either side has said in a task. */
export interface TaskMessage {
  /** For a request, this is the id that the peer gave it. */
  id: string;
  fromPeer: boolean;
  text: string;
  files: StoredFile[];
  /** It is the Router's answer or the last that a Ticket said, and no notice on the way there. */
  isResult: boolean;
}

/** What the store knows of an open task's requests. */
export interface Progress {
  awaitsRouter: boolean;
  /** Something that was said is still in the outbox. */
  isSending: boolean;
  phases: Phase[];
  /** The record of the newest request. */
  outcomes: Outcome[];
}

export const isOver = (state: TaskState): boolean => !(OPEN_STATES as readonly string[]).includes(state);

/** Nothing more happens in such a state unless the peer writes. */
export const isAtRest = (state: TaskState): boolean => isOver(state) || state === 'input-required';

function stateWithoutTickets(outcomes: Outcome[]): TaskState {
  const kinds = outcomes.map(({ kind }) => kind);
  if (kinds.includes('refused')) return 'rejected';
  if (!kinds.includes('settledByCode')) return 'completed';
  return kinds.includes('decisionRefused') ? 'rejected' : 'failed';
}

/** A Ticket that waits for a review has handed in its result, and what follows is between it and the team. */
function stateOfTicket(phase: Phase): TaskState {
  if (waitOf(phase) === 'answer') return 'input-required';
  if (waitOf(phase) === 'review') return 'completed';
  const endings: Partial<Record<Phase['status'], TaskState>> = {
    done: 'completed',
    failed: 'failed',
    stopped: 'canceled',
    dropped: 'rejected',
  };
  return endings[phase.status] ?? 'working';
}

/** Where a task has several Tickets, the first of these that any of them is in stands for all. */
const PRECEDENCE: TaskState[] = ['input-required', 'working', 'failed', 'completed', 'canceled', 'rejected'];

export function stateOf({ awaitsRouter, isSending, phases, outcomes }: Progress): TaskState {
  if (awaitsRouter) return phases.length === 0 ? 'submitted' : 'working';
  if (isSending) return 'working';
  const states = phases.map(stateOfTicket);
  return PRECEDENCE.find((state) => states.includes(state)) ?? stateWithoutTickets(outcomes);
}
