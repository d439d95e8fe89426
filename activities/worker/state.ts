/** Where a Ticket stands, read afresh from the store for every step. That is what makes a step safe to repeat. */
import { type Call, isHousekeeping, isSettled } from '../../domain/calls.js';
import { hasEnded, type Ticket } from '../../domain/tickets.js';
import type { Trigger } from '../../domain/triggers.js';
import type { StepResult } from '../../domain/workflows.js';
import type { Slice } from '../../store/database.js';
import type { TurnTables } from '../conversation/turn.js';
import type { RecallTables } from '../recall/access.js';

/** A Worker's slice of the store. It has no `outbox`, so it cannot speak to people. */
export type WorkerTables =
  RecallTables | 'deliveries' | 'passes' | 'lifecycle' | 'holds' | 'subagents' | 'calls' | TurnTables;

const MAX_INBOX = 20;

export interface State {
  ticket: Ticket;
  /** The Ticket itself, or a subagent's parent. */
  root: Ticket;
  /** Those that are open. */
  subagents: Ticket[];
  /** Those whose final result the Ticket has not yet taken in. */
  calls: Call[];
  inbox: Trigger[];
}

export async function readState(store: Slice<WorkerTables>, id: string): Promise<State> {
  const ticket = await store.tickets.get(id);
  return {
    ticket,
    root: ticket.parent ? await store.tickets.get(ticket.parent) : ticket,
    subagents: ticket.parent ? [] : await store.subagents.open(id),
    calls: await store.calls.outstanding(id),
    inbox: await store.deliveries.pending(id, MAX_INBOX),
  };
}

const needsPlace = ({ machine, place }: Ticket) => machine !== null && place === null;

export function housekeepingIsDue({ ticket, calls }: State): boolean {
  const own = calls.filter(isHousekeeping);
  if (own.length > 0) return own.some(isSettled);
  return ticket.status === 'working' && (needsPlace(ticket) || ticket.loop.closing !== undefined);
}

export function modelIsDue({ ticket, root, calls, inbox }: State): boolean {
  const { status, loop } = ticket;
  // A subagent works only while its Ticket holds a slot.
  if (root.status !== 'working') return false;
  if (status !== 'working' || needsPlace(ticket) || loop.closing || calls.some(isHousekeeping)) return false;
  if (inbox.length > 0) return true;
  if (loop.checkInAt !== undefined) return calls.some(isSettled) || loop.checkInAt <= Date.now();
  return loop.answers.every(
    (answer) => 'text' in answer || calls.some(({ id, result }) => id === answer.call && result !== null),
  );
}

export const atWork = (subagents: Ticket[]): Ticket[] => subagents.filter(({ status }) => status === 'working');

export function whatNext(state: State): StepResult {
  const { status, machine, loop } = state.ticket;
  const open = state.calls.filter((call) => !isSettled(call) && call.input.kind !== 'mcp').map(({ id }) => id);
  const toTend = { machine, open, subagents: atWork(state.subagents).map(({ id }) => id) };
  if (housekeepingIsDue(state) || modelIsDue(state)) return { next: 'step', ...toTend };
  if (hasEnded(status) && open.length === 0) return { next: 'end', ...toTend };
  const checkInAt = status === 'working' && state.root.status === 'working' ? loop.checkInAt : undefined;
  return { next: 'wait', ...toTend, waitMs: checkInAt && Math.max(1, checkInAt - Date.now()) };
}
