import type { Pull } from '../../domain/forge/pulls.js';
import type { Period } from '../../domain/models/budgets.js';
import { maySeeTicket, ticketAsSeenBy } from '../../domain/people/access.js';
import type { Reader } from '../../domain/people/reader.js';
import { redactShapes } from '../../domain/secrets.js';
import { oneLine } from '../../domain/text.js';
import type { Loop } from '../../domain/tickets/loop.js';
import { OPEN_STATUSES, TICKET_STATUSES, type TicketStatus } from '../../domain/tickets/phase.js';
import { MAX_STEP_CHARS, type PlanStep } from '../../domain/tickets/plan.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { titleOf } from '../../domain/tickets/titles.js';
import { heldBy } from '../../domain/tickets/workspaces.js';
import { count, json, only, type Session } from '../sql.js';
import type { Subscription } from './subscriptions.js';

type Others = 'otherWorkspaces' | 'otherBranches' | 'otherPulls';
type Renamed = Others | 'adoptedBy' | 'sharedByDefault' | 'finalResult' | 'createdAt' | 'updatedAt';

export type TicketRow = Omit<Ticket, Renamed | 'withheld' | 'title'> & {
  shared_by_default: boolean;
  final_result: string | null;
  title: string | null;
  adopted_by: string | null;
  other_workspaces: string[] | null;
  other_branches: Ticket['otherBranches'] | null;
  other_pulls: Ticket['otherPulls'] | null;
  created_at: Date;
  updated_at: Date;
};

/** Names each field, so that no other column, such as the summary, travels with a Ticket's outline. */
export function toTicket(row: TicketRow): Ticket {
  const { id, parent, phase, status, thread, chat, author, mandate, speculative, goal, loop } = row;
  const { machine, workspace, place, branch, pull, pushed, result, report, shared, givers } = row;
  return {
    ...{ id, parent, phase, status, thread, chat, author, mandate, speculative, goal, loop },
    ...{ machine, workspace, place, branch, pull, pushed, result, report, shared, givers },
    ...(row.other_workspaces?.length && { otherWorkspaces: row.other_workspaces }),
    ...(row.other_branches && { otherBranches: row.other_branches }),
    ...(row.other_pulls?.length && { otherPulls: row.other_pulls }),
    ...(row.merged?.length && { merged: row.merged }),
    title: row.title ?? titleOf(goal),
    plan: row.plan,
    adoptedBy: row.adopted_by,
    sharedByDefault: row.shared_by_default,
    finalResult: row.final_result,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}

export const ticketsSeenBy = (reader: Reader, rows: TicketRow[]): Ticket[] =>
  rows.flatMap((row) => ticketAsSeenBy(reader, toTicket(row)) ?? []);

/** Leaves out the Tickets that are only shared with the reader, for code that goes on to act on what it finds. */
const ticketsOverseenBy = (reader: Reader, rows: TicketRow[]): Ticket[] =>
  ticketsSeenBy(
    reader,
    rows.filter((row) => maySeeTicket(reader, toTicket(row))),
  );

export interface TicketFilter {
  statuses?: readonly TicketStatus[];
  author?: string;
  speculative?: boolean;
  /** Lists only the Tickets that wait for this budget. */
  budget?: Period;
  /** Someone else's private Ticket is listed as what is shared of it, or as its outline. */
  reader: Reader;
  /** Lists only the Tickets that are older than the one with this id. */
  before?: string;
  skip?: number;
  limit: number;
}

/** Reads Tickets and updates their other fields. A phase changes only through the lifecycle. */
export function ticketsTable({ sql, wake, redact }: Session) {
  /**
   * Gets a Ticket by an id that the store itself has given. An id from a person or a model is looked up with `find`.
   */
  async function get(id: string): Promise<Ticket> {
    return toTicket(only(await sql<TicketRow>`SELECT * FROM tickets WHERE id = ${id}`));
  }

  /** Lists Tickets, newest first, without subagents. */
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
        AND (${budget}::text IS NULL OR phase ->> 'period' = ${budget})
        AND (may_see(${json(reader)}, chat, thread) OR is_shared_with(${json(reader)}, shared, givers))
        AND (${before}::text IS NULL OR position < (SELECT position FROM tickets WHERE id = ${before}))
      ORDER BY position DESC LIMIT ${limit} OFFSET ${skip}`;
    return ticketsSeenBy(reader, rows);
  }

  const rowsWithId = (id: string, subagents: boolean) =>
    sql<TicketRow>`SELECT * FROM tickets WHERE id = ${id} AND (parent IS NULL OR ${subagents})`;

  /** The Ticket, if the reader may stop it. Of someone else's private one they get only what they may see. */
  async function findOutline(id: string, reader: Reader, { subagents = true } = {}): Promise<Ticket | undefined> {
    return ticketsOverseenBy(reader, await rowsWithId(id, subagents))[0];
  }

  return {
    list,

    findOutline,

    /** Whatever the reader may see of the Ticket, even if it is only shared with them. It gives no right to act. */
    async findVisible(id: string, reader: Reader, { subagents = true } = {}): Promise<Ticket | undefined> {
      return ticketsSeenBy(reader, await rowsWithId(id, subagents))[0];
    },

    async find(id: string, reader: Reader, { subagents = false } = {}): Promise<Ticket | undefined> {
      const ticket = await findOutline(id, reader, { subagents });
      return ticket?.withheld ? undefined : ticket;
    },

    get,

    /** The Ticket itself or, of a subagent, its parent. */
    rootOf: async (ticket: Ticket): Promise<Ticket> => (ticket.parent ? get(ticket.parent) : ticket),

    /** Lists the Ticket's subagents, newest first. Those from before a hand-over stay private to the giver. */
    async subagentsOf(
      { id: parent, withheld }: Pick<Ticket, 'id' | 'withheld'>,
      limit: number,
      statuses: readonly TicketStatus[] = TICKET_STATUSES,
    ): Promise<Ticket[]> {
      if (withheld) return [];
      const rows = await sql<TicketRow>`
        SELECT s.* FROM tickets s JOIN tickets t ON t.id = s.parent
        WHERE s.parent = ${parent} AND s.status = ANY (${statuses}) AND s.chat IS NOT DISTINCT FROM t.chat
        ORDER BY s.position DESC LIMIT ${limit}`;
      return rows.map(toTicket);
    },

    /** The ids of the working Tickets, including subagents. */
    async working(): Promise<string[]> {
      return (await sql<{ id: string }>`SELECT id FROM tickets WHERE status = 'working'`).map(({ id }) => id);
    },

    /** The Tickets that have ended last, newest first. */
    async recentlyEnded(reader: Reader, limit: number): Promise<Ticket[]> {
      const rows = await sql<TicketRow>`
        SELECT * FROM tickets WHERE ended_at IS NOT NULL AND parent IS NULL
          AND (may_see(${json(reader)}, chat, thread) OR is_shared_with(${json(reader)}, shared, givers))
        ORDER BY ended_at DESC LIMIT ${limit}`;
      return ticketsSeenBy(reader, rows);
    },

    /** The newest few Tickets of each of these people, that are open or have changed since a time. */
    async newestOf(people: string[], reader: Reader, since: Date, each: number): Promise<Ticket[]> {
      if (people.length === 0) return [];
      const rows = await sql<TicketRow>`
        SELECT t.* FROM unnest(${people}::text[]) AS asking (person), LATERAL (
          SELECT * FROM tickets WHERE author = person AND parent IS NULL AND NOT speculative
            AND (may_see(${json(reader)}, chat, thread) OR is_shared_with(${json(reader)}, shared, givers))
          ORDER BY position DESC LIMIT ${each}) t
        WHERE t.status = ANY (${OPEN_STATUSES}) OR t.updated_at > ${since}`;
      return ticketsSeenBy(reader, rows);
    },

    /** The Tickets that a person's messages in a team's Thread have started or reached after they were passed on. */
    async passedOnFrom(thread: string, person: string, reader: Reader): Promise<Ticket[]> {
      const rows = await sql<TicketRow>`
        WITH copies AS (
          SELECT copy.id FROM triggers g JOIN triggers copy ON copy."passedFrom" = g.id
          WHERE g.thread = ${thread} AND g.author = ${person})
        SELECT * FROM tickets WHERE parent IS NULL AND id IN (
          SELECT t.id FROM copies JOIN tickets t ON t.mandate ->> 'trigger' = copies.id
          UNION SELECT p.ticket FROM copies JOIN passes p ON p.trigger = copies.id AND p.state = 'held')`;
      return ticketsOverseenBy(reader, rows);
    },

    async countOpen(reader: Reader): Promise<number> {
      return count(
        await sql`
        SELECT count(*) FROM tickets WHERE status = ANY (${OPEN_STATUSES}) AND parent IS NULL
          AND (may_see(${json(reader)}, chat, thread) OR is_shared_with(${json(reader)}, shared, givers))`,
      );
    },

    /**
     * The Tickets that have subscribed to a Thread and that the reader may stop, each with its Subscription. Open ones
     * come first, then the most recently active.
     */
    async onThread(
      thread: string,
      reader: Reader,
      limit: number,
    ): Promise<(Ticket & { subscription: Subscription })[]> {
      const rows = await sql<TicketRow & { subscription: Subscription }>`
        SELECT t.*, to_json(s) AS subscription FROM subscriptions s JOIN tickets t ON t.id = s.ticket
        WHERE s.thread = ${thread} ORDER BY t.status = ANY (${OPEN_STATUSES}) DESC, t.updated_at DESC LIMIT ${limit}`;
      return rows.flatMap((row) =>
        ticketsOverseenBy(reader, [row]).map((ticket) => ({ ...ticket, subscription: row.subscription })),
      );
    },

    /** Changes a Worker's Loop from outside. That voids its model call in flight, which is therefore cut short. */
    async interrupt(id: string, loop: Loop): Promise<void> {
      await sql`UPDATE tickets SET loop = ${json(loop)}, updated_at = now() WHERE id = ${id}`;
      wake({ workflow: 'ticket', key: id, reason: 'stop' });
    },

    async setPlan(id: string, steps: PlanStep[]): Promise<void> {
      const plan = steps.map(({ text, state }) => ({
        text: oneLine(redactShapes(redact(text)), MAX_STEP_CHARS),
        state,
      }));
      await sql`UPDATE tickets SET plan = ${json(plan)} WHERE id = ${id}`;
    },

    async retitle(id: string, title: string): Promise<void> {
      await sql`UPDATE tickets SET title = ${titleOf(redactShapes(redact(title)))} WHERE id = ${id}`;
    },

    /** Moves the Ticket to another machine, which has yet to prepare a folder for it. */
    async moveTo(id: string, machine: string | null, workspace: string | null): Promise<void> {
      await sql`UPDATE previews SET ended = 'moved' WHERE ticket = ${id} AND ended IS NULL`;
      await sql`UPDATE tickets SET machine = ${machine}, workspace = ${workspace}, place = NULL WHERE id = ${id}`;
    },

    async setWorkspaces(id: string, first: string | null, others: string[]): Promise<void> {
      await sql`
        UPDATE tickets SET workspace = ${first}, other_workspaces = ${json(others)}, updated_at = now() WHERE id = ${id}`;
    },

    /** Records the branch in one of the further workspaces or, without `workspace`, in the first. */
    async setBranch(id: string, workspace: string | undefined, branch: string): Promise<void> {
      const ticket = await get(id);
      const [first, others] = workspace
        ? [ticket.branch, { ...ticket.otherBranches, [workspace]: branch }]
        : [branch, ticket.otherBranches];
      await sql`UPDATE tickets SET branch = ${first}, other_branches = ${json(others)}, updated_at = now() WHERE id = ${id}`;
    },

    /** Stores a pull request in place of any that its workspace or its repository had. */
    async setPull(id: string, pull: Pull): Promise<void> {
      const held = heldBy(await get(id));
      const [first, ...others] = held.flatMap(({ key, pull: before }) =>
        key === pull.workspace ? pull : before && before.repo !== pull.repo ? before : [],
      );
      await sql`UPDATE tickets SET pull = ${json(first)}, other_pulls = ${json(others)}, updated_at = now() WHERE id = ${id}`;
    },

    async update(id: string, { loop, place }: Partial<Pick<Ticket, 'loop' | 'place'>>): Promise<void> {
      await sql`
        UPDATE tickets SET loop = coalesce(${json(loop)}, loop), place = coalesce(${json(place)}, place), updated_at = now()
        WHERE id = ${id}`;
    },
  };
}
