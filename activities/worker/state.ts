/** Where a Ticket stands, read afresh from the store for every step. That is what makes a step safe to repeat. */
import { type Call, isHousekeeping, isSettled } from '../../domain/calls.js';
import { hasEnded, type Ticket } from '../../domain/tickets.js';
import type { Trigger } from '../../domain/triggers.js';
import type { StepResult } from '../../domain/workflows.js';
import type { Slice } from '../../store/database.js';
import type { RecallTables } from '../recall/access.js';

/** A Worker's slice of the store. It has no `outbox`, so it cannot speak to people. */
export type WorkerTables = RecallTables | 'deliveries' | 'passes' | 'lifecycle' | 'calls' | 'transcripts' | 'usage';

const MAX_INBOX = 20;

export interface State {
  ticket: Ticket;
  /** Those whose final result the Ticket has not yet taken in. */
  calls: Call[];
  inbox: Trigger[];
}

export async function readState(store: Slice<WorkerTables>, id: string): Promise<State> {
  return {
    ticket: await store.tickets.get(id),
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

export function modelIsDue({ ticket, calls, inbox }: State): boolean {
  const { status, loop } = ticket;
  if (status !== 'working' || needsPlace(ticket) || loop.closing || calls.some(isHousekeeping)) return false;
  if (inbox.length > 0) return true;
  if (loop.checkInAt !== undefined) return calls.some(isSettled) || loop.checkInAt <= Date.now();
  return loop.answers.every(
    (answer) => 'text' in answer || calls.some(({ id, result }) => id === answer.call && result !== null),
  );
}

export function whatNext(state: State): StepResult {
  const { status, machine, loop } = state.ticket;
  const open = state.calls.filter((call) => !isSettled(call)).map(({ id }) => id);
  if (housekeepingIsDue(state) || modelIsDue(state)) return { next: 'step', machine, open };
  if (hasEnded(status) && open.length === 0) return { next: 'end', machine, open };
  const waitMs =
    status === 'working' && loop.checkInAt !== undefined ? Math.max(1, loop.checkInAt - Date.now()) : undefined;
  return { next: 'wait', machine, open, waitMs };
}
