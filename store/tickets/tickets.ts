import type { Period } from '../../domain/models/budgets.js';
import {
  type Loop,
  OPEN_STATUSES,
  type Ticket,
  TICKET_STATUSES,
  type TicketStatus,
} from '../../domain/tickets/tickets.js';
import { count, json, only, type Session } from '../sql.js';
import type { Subscription } from './subscriptions.js';

export type TicketRow = Omit<Ticket, 'adoptedBy' | 'waitsFor' | 'pausedBy' | 'createdAt' | 'updatedAt'> & {
  adopted_by: string | null;
  waits_for: Ticket['waitsFor'];
  paused_by: string | null;
  created_at: Date;
  updated_at: Date;
};

export const toTicket = ({ adopted_by, waits_for, paused_by, created_at, updated_at, ...row }: TicketRow): Ticket => ({
  ...row,
  adoptedBy: adopted_by,
  waitsFor: waits_for,
  pausedBy: paused_by,
  createdAt: created_at,
  updatedAt: updated_at,
});

export interface TicketFilter {
  statuses?: readonly TicketStatus[];
  author?: string;
  speculative?: boolean;
  /** Only those that wait for this budget. */
  budget?: Period;
  /** Leaves out those from other people's chats. */
  reader?: string;
  /** A Ticket's id: only older ones. */
  before?: string;
  skip?: number;
  limit: number;
}

/** Reads Tickets and keeps their notes. A status changes only through the lifecycle. */
export function ticketsTable({ sql, wake }: Session) {
  async function get(id: string): Promise<Ticket> {
    return toTicket(only(await sql<TicketRow>`SELECT * FROM tickets WHERE id = ${id}`));
  }

  /** Newest first, and without subagents. */
  async function list({
    statuses = TICKET_STATUSES,
    author,
    speculative,
    budget,
    reader,
    before,
    skip = 0,
    limit,
  }: TicketFilter) {
    const rows = await sql<TicketRow>`
      SELECT * FROM tickets
      WHERE parent IS NULL AND status = ANY (${statuses}) AND (${author}::text IS NULL OR author = ${author})
        AND (${speculative}::boolean IS NULL OR speculative = ${speculative})
        AND (${budget}::text IS NULL OR budget = ${budget})
        AND (${reader}::text IS NULL OR (SELECT coalesce(chat = ${reader}, true) FROM threads WHERE id = thread))
        AND (${before}::text IS NULL OR position < (SELECT position FROM tickets WHERE id = ${before}))
      ORDER BY position DESC LIMIT ${limit} OFFSET ${skip}`;
    return rows.map(toTicket);
  }

  return {
    list,

    async find(id: string, { subagents = false } = {}): Promise<Ticket | undefined> {
      return (await sql<TicketRow>`SELECT * FROM tickets WHERE id = ${id} AND (parent IS NULL OR ${subagents})`).map(
        toTicket,
      )[0];
    },

    get,

    /** The Ticket itself or, of a subagent, its parent. */
    rootOf: async (ticket: Ticket): Promise<Ticket> => (ticket.parent ? get(ticket.parent) : ticket),

    /** Newest first. */
    async subagentsOf(
      parent: string,
      limit: number,
      statuses: readonly TicketStatus[] = TICKET_STATUSES,
    ): Promise<Ticket[]> {
      const rows = await sql<TicketRow>`
        SELECT * FROM tickets WHERE parent = ${parent} AND status = ANY (${statuses}) ORDER BY position DESC LIMIT ${limit}`;
      return rows.map(toTicket);
    },

    /** Subagents included. */
    async working(): Promise<string[]> {
      return (await sql<TicketRow>`SELECT id FROM tickets WHERE status = 'working'`).map(({ id }) => id);
    },

    async countOpen(): Promise<number> {
      return count(await sql`SELECT count(*) FROM tickets WHERE status = ANY (${OPEN_STATUSES}) AND parent IS NULL`);
    },

    /** The Tickets that have subscribed to a Thread, each with how: open ones first, then the most recently active. */
    async onThread(thread: string, limit: number): Promise<(Ticket & { subscription: Subscription })[]> {
      const rows = await sql<TicketRow & { subscription: Subscription }>`
        SELECT t.*, to_json(s) AS subscription FROM subscriptions s JOIN tickets t ON t.id = s.ticket
        WHERE s.thread = ${thread} ORDER BY t.status = ANY (${OPEN_STATUSES}) DESC, t.updated_at DESC LIMIT ${limit}`;
      return rows.map((row) => ({ ...toTicket(row), subscription: row.subscription }));
    },

    /** Changes a Worker's Loop from outside. That voids its model call in flight, which is therefore cut short. */
    async interrupt(id: string, loop: Loop): Promise<void> {
      await sql`UPDATE tickets SET loop = ${json(loop)}, updated_at = now() WHERE id = ${id}`;
      wake({ workflow: 'ticket', key: id, reason: 'stop' });
    },

    /** Its folder there is yet to be made. */
    async moveTo(id: string, machine: string | null, workspace: string | null): Promise<void> {
      await sql`UPDATE tickets SET machine = ${machine}, workspace = ${workspace}, place = NULL WHERE id = ${id}`;
    },

    async update(
      id: string,
      { loop, place, branch, pull }: Partial<Pick<Ticket, 'loop' | 'place' | 'branch' | 'pull'>>,
    ): Promise<void> {
      await sql`
        UPDATE tickets SET loop = coalesce(${json(loop)}, loop), place = coalesce(${json(place)}, place),
                           branch = coalesce(${branch}, branch), pull = coalesce(${json(pull)}, pull), updated_at = now()
        WHERE id = ${id}`;
    },
  };
}
