/**
 * Tells two people that they have asked for the same work. Their Routers may decide at the same moment and know nothing
 * of each other, but transactions take turns, so the one that opens or shares the second Ticket finds the first.
 */
import { traitsOf } from '../../domain/messages/channels.js';
import { ROUTINE_EVENT } from '../../domain/messages/triggers.js';
import { readerOfChat, ticketAsSeenBy } from '../../domain/people/access.js';
import { membersOf, nameOf } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import { OPEN_STATUSES } from '../../domain/tickets/phase.js';
import { type Asking, isSameWork, tellOfSameWork, type Work } from '../../domain/tickets/same-work.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { outboxTable } from '../messages/outbox.js';
import { threadsTable } from '../messages/threads.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { type TicketRow, ticketsTable, toTicket } from './tickets.js';

/** The comparison holds the write lock, so it reads only the newest Tickets, and no long request. */
const MAX_COMPARED = 100;
const MAX_REQUEST_CHARS = 1000;

/** `isTold` says that the Ticket's person has heard of the same work already. */
type OpenWork = Work & { isTold: boolean };

/** Picks one Ticket by its id, or other people's than `besides`: those that the team sees, or those that it does not. */
interface Selection {
  id?: string;
  besides?: string;
  seenByTeam?: boolean;
}

/** The other work as the Ticket's readers see it, if it is the same. Nothing else of it may bear on what they are told. */
function sameAsSeenBy(own: Work, other: Work): Ticket | undefined {
  const ticket = ticketAsSeenBy(readerOfChat(own.ticket.chat), other.ticket);
  return ticket && isSameWork(own, ticket.withheld ? { ticket } : other) ? ticket : undefined;
}

export function sameWork(session: Session) {
  const { sql } = session;
  const threads = threadsTable(session);

  /** Open Tickets that members have asked for, oldest first. A routine would find the same work every day. */
  async function openWork(settings: Settings, { id, besides, seenByTeam }: Selection): Promise<OpenWork[]> {
    const rows = await sql<TicketRow & { isTold: boolean; request: Asking | null }>`
      SELECT t.*, t.same_as IS NOT NULL AS "isTold",
        CASE WHEN g.chat IS NOT DISTINCT FROM t.chat THEN json_build_object('files', g.files, 'about', g.about, 'text',
          CASE WHEN length(g.text) <= ${MAX_REQUEST_CHARS}
            AND NOT EXISTS (SELECT FROM tickets s WHERE s.mandate ->> 'trigger' = g.id AND s.parent IS NULL AND s.id <> t.id)
          THEN g.text END) END AS request
      FROM tickets t JOIN triggers g ON g.id = t.mandate ->> 'trigger'
      WHERE t.status = ANY (${OPEN_STATUSES}) AND t.parent IS NULL AND NOT t.speculative AND g.event <> ${ROUTINE_EVENT}
        AND t.author = ANY (${membersOf(settings)}) AND t.mandate ->> 'role' <> 'guest'
        AND (t.id = ${id} OR t.author <> ${besides} AND (t.chat IS NULL OR t.shared) = ${seenByTeam})
      ORDER BY t.position DESC LIMIT ${MAX_COMPARED}`;
    return rows.reverse().map((row) => ({ ticket: toTicket(row), request: row.request, isTold: row.isTold }));
  }

  /** Outsiders may read the Ticket's own Thread, and must not learn of work that was asked for elsewhere. */
  async function placeFor(own: Ticket, other: Ticket, settings: Settings): Promise<string> {
    const isExposed = traitsOf((await threads.get(own.thread)).channel).open && own.thread !== other.thread;
    return isExposed ? (await threads.openWith(own.author, settings)).id : own.thread;
  }

  const link = (own: Ticket, other: Ticket) => sql`UPDATE tickets SET same_as = ${other.id} WHERE id = ${own.id}`;

  async function tell(own: Ticket, other: Ticket, settings: Settings): Promise<void> {
    await link(own, other);
    const outbox = outboxTable(session);
    const key = `same work:${own.author}:${other.id}`;
    if (await outbox.hasUsed(key)) return;
    const words = tellOfSameWork(own.id, other, nameOf(settings, other.author));
    await outbox.say(await placeFor(own, other, settings), words, { key, tickets: [own.id], reader: own.author });
  }

  return {
    /** Compares a Ticket that has just been opened or shared with the others. Each Ticket's person is told at most once. */
    async lookFor(id: string): Promise<void> {
      const settings = await settingsTable(session).current();
      const [own] = membersOf(settings).length > 1 ? await openWork(settings, { id }) : [];
      if (!own) return;
      const { author, chat, shared, thread } = own.ticket;

      const visible = await openWork(settings, { besides: author, seenByTeam: true });
      const first = own.isTold ? undefined : visible.find((other) => sameAsSeenBy(own, other));
      if (first) await tell(own.ticket, sameAsSeenBy(own, first)!, settings);

      if (chat !== null && !shared) return;
      for (const other of [...visible, ...(await openWork(settings, { besides: author, seenByTeam: false }))]) {
        const seen = other.isTold ? undefined : sameAsSeenBy(other, own);
        if (!seen) continue;
        // Two people in one Thread have both read the one notice.
        const hasRead = first !== undefined && other.ticket.thread === thread;
        await (hasRead ? link(other.ticket, seen) : tell(other.ticket, seen, settings));
      }
    },

    /** The person's Tickets that were found to be the same work as this one of the team's. */
    async duplicatesOf(id: string, person: string): Promise<Ticket[]> {
      const rows = await sql<{ id: string }>`
        SELECT t.id FROM tickets t JOIN tickets other ON other.id = t.same_as
        WHERE t.same_as = ${id} AND t.author = ${person} AND other.chat IS NULL ORDER BY t.position`;
      return Promise.all(rows.map((row) => ticketsTable(session).get(row.id)));
    },
  };
}
