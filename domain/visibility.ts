/** What Temporal shows of a Ticket, in search attributes and in the `state` query. It holds nobody's words. */
import type { Principal } from './machines/machines.js';
import type { TicketStatus, Wait } from './tickets/phase.js';

export interface TicketFacts {
  status: TicketStatus;
  waitsFor: Wait | null;
  machine: string | null;
  origin: Principal['origin'];
}

/** The search attribute of each fact. Operators register these names and use them in queries: do not change them. */
export const SEARCH_ATTRIBUTES = {
  status: 'TicketStatus',
  waitsFor: 'TicketWaitsFor',
  machine: 'TicketMachine',
  origin: 'TicketOrigin',
} as const satisfies Record<keyof TicketFacts, string>;

export const FACTS = Object.keys(SEARCH_ATTRIBUTES) as (keyof TicketFacts)[];

export interface TicketDisplay extends TicketFacts {
  /** A subagent's Ticket. */
  parent: string | null;
  /** Whether the namespace has the search attributes. A workflow that sets an unknown one can never go on. */
  searchable: boolean;
}

export function isSameDisplay(one: TicketDisplay, other: TicketDisplay): boolean {
  return one.searchable === other.searchable && FACTS.every((fact) => one[fact] === other[fact]);
}
