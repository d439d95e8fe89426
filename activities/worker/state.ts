/** Where a Ticket stands, read afresh from the store for every step. That is what makes a step safe to repeat. */
import { awaitsApproval, type Call, isHousekeeping, isSettled } from '../../domain/calls/calls.js';
import { isForServer } from '../../domain/calls/inputs.js';
import { isHeldBack } from '../../domain/calls/waits.js';
import type { Machine } from '../../domain/machines/machines.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { isAsk } from '../../domain/peers/asks.js';
import { hasEnded, type Obstacle, obstacleOf, pauseOf } from '../../domain/tickets/phase.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { StepResult } from '../../domain/workflows.js';
import type { Slice } from '../../store/database.js';
import type { TurnTables } from '../conversation/turn.js';
import type { RecallTables } from '../recall/lookup.js';
import { endsOfWaits, isCutShort, isReady, isServing, peeksDue } from './waits.js';

/** A Worker's slice of the store. It has no `outbox`, so it cannot speak to people. */
export type WorkerTables =
  | RecallTables
  | 'deliveries'
  | 'inbox'
  | 'lifecycle'
  | 'budgetWaits'
  | 'subagents'
  | 'defaultSharing'
  | 'calls'
  | 'web'
  | 'asks'
  | 'receipts'
  | 'drafting'
  | 'languages'
  | 'waiting'
  | 'machines'
  | 'branches'
  | 'setUpProposals'
  | 'previews'
  | 'moves'
  | TurnTables;

const MAX_INBOX = 20;

export interface State {
  ticket: Ticket;
  /** The Ticket itself, or a subagent's parent. */
  root: Ticket;
  /** The Ticket's subagents that have not ended. */
  subagents: Ticket[];
  /** The calls whose final result the Ticket has not yet taken in. */
  calls: Call[];
  /** The calls that remain on machines which the Ticket has left. It does not wait for them. */
  leftBehind: Call[];
  machine?: Machine;
  inbox: Trigger[];
}

export async function readState(store: Slice<WorkerTables>, id: string): Promise<State> {
  const ticket = await store.tickets.get(id);
  const calls = await store.calls.outstanding(id);
  const isLeftBehind = (call: Call) =>
    !isForServer(call.input) && call.machine !== ticket.machine && (isHousekeeping(call) || !isSettled(call));
  return {
    ticket,
    root: await store.tickets.rootOf(ticket),
    subagents: ticket.parent ? [] : await store.subagents.open(id),
    calls: calls.filter((call) => !isLeftBehind(call)),
    leftBehind: calls.filter(isLeftBehind),
    machine: ticket.machine === null ? undefined : await store.machines.get(ticket.machine),
    inbox: await store.deliveries.pending(id, MAX_INBOX),
  };
}

const needsPlace = ({ machine, place }: Ticket) => machine !== null && place === null;

export const atWork = (subagents: Ticket[]): Ticket[] => subagents.filter(({ status }) => status === 'working');

export function housekeepingIsDue({ ticket, calls, leftBehind, machine }: State): boolean {
  // A report is filed only by a Ticket that has its slot, so the answer to its `close` must wait for that.
  if (ticket.status === 'queued' || obstacleOf(ticket.phase) || pauseOf(ticket.phase)) return false;
  if (leftBehind.some(isSettled)) return true;
  const own = calls.filter(isHousekeeping);
  if (own.length > 0) return own.some(isSettled);
  return (
    ticket.status === 'working' &&
    (needsPlace(ticket) || ticket.loop.turn.state === 'closing' || machine?.state === 'revoked')
  );
}

/** What keeps the Worker's calls from getting anywhere. A machine on demand that is starting keeps its slot. */
function obstacle({ calls, subagents, machine }: State): Obstacle | null {
  const open = calls.filter((call) => !isSettled(call) && !isHeldBack(call, calls));
  const delegating = atWork(subagents).length > 0;
  const away = machine?.state === 'offline' || (machine?.state === 'invited' && machine.pool === null);
  if (away && (delegating || open.some(({ input }) => !isForServer(input)))) return 'machine';
  if (delegating || open.some(({ result }) => result === null)) return null;
  if (open.some(awaitsApproval)) return 'approval';
  return open.some(isAsk) && open.every((call) => isAsk(call) || isServing(call)) ? 'peer' : null;
}

function hasNews(state: State): boolean {
  const { ticket, calls, inbox } = state;
  const { turn, news } = ticket.loop;
  if (turn.state === 'closing') return false;
  // The person may want the Worker to move to another machine, or not to wait.
  if (obstacle(state) === 'machine' && inbox.some(({ kind }) => kind === 'request')) return true;
  if (needsPlace(ticket) || calls.some(isHousekeeping)) return false;
  if (inbox.length > 0 || news.length > 0) return true;

  switch (turn.state) {
    case 'new':
    case 'silent':
      return true;
    case 'sleeping':
      return calls.some(isSettled) || (turn.checkInAt <= Date.now() && !obstacle(state));
    case 'calling': {
      const working = atWork(state.subagents).map(({ id }) => id);
      return turn.answers.every((answer) => isReady(answer, calls, working)) || isCutShort(ticket.loop, calls);
    }
  }
}

export function modelIsDue(state: State): boolean {
  // A subagent works only while its Ticket holds a slot.
  return (
    state.root.status === 'working' && state.ticket.status === 'working' && !housekeepingIsDue(state) && hasNews(state)
  );
}

/** What the Ticket should be waiting for now, without its slot. */
export function shouldWaitFor(state: State): Obstacle | null {
  const { parent, status, phase } = state.ticket;
  const mayWait = !parent && (status === 'working' || obstacleOf(phase) !== null);
  return mayWait && !housekeepingIsDue(state) && !hasNews(state) ? obstacle(state) : null;
}

/** The Jobs whose output must be fetched before the Worker is called. */
export const jobsToPeekAt = (state: State): string[] =>
  state.ticket.status === 'working' && !hasNews(state) ? peeksDue(state.ticket.loop, state.calls) : [];

/** A report waits for the commands of its step, but not if that would keep a message from the Worker. */
function mustWait(call: Call, { ticket, calls, inbox }: State): boolean {
  const isUrgent = isHousekeeping(call) && (inbox.length > 0 || ticket.loop.news.length > 0);
  return !isUrgent && isHeldBack(call, calls);
}

export function whatNext(state: State): StepResult {
  // The time is taken first, so that a wait which ends during this function still gets its timer.
  const now = Date.now();
  const { status, loop } = state.ticket;
  const unsettled = [...state.leftBehind, ...state.calls].filter(
    (call) => !isSettled(call) && !isForServer(call.input),
  );
  const open: Record<string, string[]> = Object.fromEntries(
    [...new Set(unsettled.map(({ machine }) => machine))].map((machine) => [
      machine,
      unsettled
        .filter((call) => call.machine === machine && !awaitsApproval(call) && !mustWait(call, state))
        .map(({ id }) => id),
    ]),
  );
  const toTend = { open, subagents: atWork(state.subagents).map(({ id }) => id) };
  if (housekeepingIsDue(state) || modelIsDue(state) || jobsToPeekAt(state).length > 0)
    return { next: 'step', ...toTend };
  if (hasEnded(status) && unsettled.length === 0) return { next: 'end', ...toTend };
  const checksIn =
    status === 'working' && state.root.status === 'working' && !obstacle(state) && !needsPlace(state.ticket);
  const alarms = [
    ...endsOfWaits(loop, state.calls, now),
    ...(checksIn && loop.turn.state === 'sleeping' ? [loop.turn.checkInAt] : []),
  ];
  return { next: 'wait', ...toTend, waitMs: alarms.length > 0 ? Math.max(1, Math.min(...alarms) - now) : undefined };
}
