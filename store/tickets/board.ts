import type { Column, TicketLine } from '../../domain/api/dashboard.js';
import { WATCHDOG } from '../../domain/watchdog/incidents.js';
import { oneLine } from '../../domain/text.js';
import { reasonForWaiting, type Ticket, TICKET_STATUSES, type TicketStatus } from '../../domain/tickets/tickets.js';
import { DAY_MS } from '../../domain/time.js';
import type { Session } from '../sql.js';
import { type TicketRow, toTicket } from './tickets.js';

const MAX_GOAL_CHARS = 300;
/** A result that nobody has looked at for this long no longer asks for attention. */
const FRESH_MS = 7 * DAY_MS;

export function lineOf(ticket: Ticket): TicketLine {
  const { id, status, goal, author, speculative, branch, pull, updatedAt } = ticket;
  return {
    id,
    status,
    waitsFor: reasonForWaiting(ticket),
    goal: oneLine(goal, MAX_GOAL_CHARS),
    author,
    speculative,
    branch,
    pull: pull?.url ?? null,
    updatedAt,
  };
}

export interface BoardFilter {
  /** Leaves out those from other people's chats. */
  reader: string;
  author?: string;
  /** A part of the goal or the id. */
  text?: string;
}

/** Whose Tickets need a person: their own and, for an owner, those of anyone who is not among `members`. */
export interface Concern {
  person: string;
  owner: boolean;
  members: string[];
}

/** Tickets as the dashboard lists them. */
export function boardView({ sql }: Session) {
  /** Newest first, and up to `limit` of each status. */
  async function lines(
    { reader, author, text }: BoardFilter,
    { statuses, before, limit }: { statuses: readonly TicketStatus[]; before?: string; limit: number },
  ): Promise<TicketLine[]> {
    const rows = await sql<TicketRow>`
      SELECT t.* FROM unnest(${statuses}::text[]) AS wanted (status), LATERAL (
        SELECT * FROM tickets
        WHERE status = wanted.status AND parent IS NULL AND (${author}::text IS NULL OR author = ${author})
          AND (${text}::text IS NULL OR id = ${text} OR strpos(lower(goal), lower(${text})) > 0)
          AND (${before}::text IS NULL OR position < (SELECT position FROM tickets WHERE id = ${before}))
          AND (SELECT coalesce(chat = ${reader}, true) FROM threads WHERE id = thread)
        ORDER BY position DESC LIMIT ${limit}) t
      ORDER BY t.position DESC`;
    return rows.map(toTicket).map(lineOf);
  }

  return {
    lines,

    async columns(filter: BoardFilter, limit: number): Promise<Column[]> {
      const { reader, author, text } = filter;
      const counts = await sql<{ status: TicketStatus; count: number }>`
        SELECT status, count(*) FROM tickets
        WHERE parent IS NULL AND (${author}::text IS NULL OR author = ${author})
          AND (${text}::text IS NULL OR id = ${text} OR strpos(lower(goal), lower(${text})) > 0)
          AND NOT EXISTS (SELECT FROM threads WHERE id = thread AND chat <> ${reader})
        GROUP BY status`;
      const tickets = await lines(filter, { statuses: counts.map(({ status }) => status), limit });
      return TICKET_STATUSES.map((status) => ({
        status,
        count: counts.find((each) => each.status === status)?.count ?? 0,
        tickets: tickets.filter((each) => each.status === status),
      }));
    },

    /** Those that the person has yet to answer, accept or hand back: the newest `limit` of each sort. */
    async unsettled({ person, owner, members }: Concern, limit: number): Promise<Ticket[]> {
      const since = new Date(Date.now() - FRESH_MS);
      const rows = await sql<TicketRow>`
        WITH candidates AS NOT MATERIALIZED (
          SELECT * FROM tickets
          WHERE parent IS NULL
            AND (author = ${person} OR mandate ->> 'recipient' = ${person}
                 OR ${owner} AND (budget IS NOT NULL OR author <> ALL (${members})))
            AND (SELECT coalesce(chat = ${person}, true) FROM threads WHERE id = thread))
        (SELECT * FROM candidates WHERE status = 'waiting' AND waits_for IS NULL AND takeover IS NULL
           AND (paused_by = ${WATCHDOG} OR paused_by IS NULL AND accepted IS DISTINCT FROM report)
         ORDER BY position DESC LIMIT ${limit})
        UNION ALL
        (SELECT * FROM tickets WHERE status = 'waiting' AND takeover ->> 'by' = ${person} ORDER BY position DESC LIMIT ${limit})
        UNION ALL
        (SELECT * FROM candidates WHERE status = 'failed' AND accepted IS DISTINCT FROM report AND updated_at > ${since}
         ORDER BY position DESC LIMIT ${limit})
        UNION ALL
        (SELECT * FROM candidates WHERE status = 'done' AND accepted IS DISTINCT FROM report AND updated_at > ${since}
         ORDER BY position DESC LIMIT ${limit})`;
      return rows.map(toTicket);
    },

    /** Notes the report that a person has accepted. Null takes the acceptance back. */
    async accept(ticket: string, report: string | null): Promise<void> {
      await sql`UPDATE tickets SET accepted = ${report} WHERE id = ${ticket}`;
    },
  };
}
