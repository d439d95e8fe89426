import type { ChatMessage } from '../../domain/api/dashboard.js';
import { WATCHDOG } from '../../domain/watchdog/incidents.js';
import { AGENT, ROUTER, ROUTINE_EVENT } from '../../domain/messages/triggers.js';
import { lineOf } from '../tickets/board.js';
import type { Session } from '../sql.js';
import { type TicketRow, toTicket } from '../tickets/tickets.js';

/** A conversation as the dashboard shows it: each message with what came with it, and what came of it. */
export function chatView({ sql }: Session) {
  return {
    /** Of one Thread, or of a person's chat on the web channel. Newest first; `before` is a message's position. */
    async messages(
      { thread, chat }: { thread?: string; chat?: string },
      before: number,
      limit: number,
    ): Promise<(ChatMessage & { position: number })[]> {
      const messages = await sql<Omit<ChatMessage, 'tickets'> & { position: number }>`
        (SELECT id, position, thread, author AS "from", text, images, '[]'::json AS buttons, at,
                EXISTS (SELECT FROM deliveries WHERE recipient = ANY (${[ROUTER, WATCHDOG]}) AND trigger = id) AS pending
         FROM triggers
         WHERE (${thread}::text IS NULL OR thread = ${thread}) AND (${chat}::text IS NULL OR chat = ${chat} AND channel = 'web')
           AND (${chat}::text IS NULL OR NOT (SELECT watchdog FROM threads WHERE threads.id = thread))
           AND kind <> 'report' AND event <> ${ROUTINE_EVENT} AND position < ${before} ORDER BY position DESC LIMIT ${limit})
        UNION ALL
        (SELECT id, position, thread, ${AGENT}, text, '{}', coalesce(buttons, '[]'), at, false FROM outbox
         WHERE (${thread}::text IS NULL OR thread = ${thread}) AND (${chat}::text IS NULL OR chat = ${chat} AND channel = 'web')
           AND (${chat}::text IS NULL OR NOT (SELECT watchdog FROM threads WHERE threads.id = thread))
           AND state = 'sent' AND position < ${before} ORDER BY position DESC LIMIT ${limit})
        ORDER BY position DESC LIMIT ${limit}`;

      const ids = messages.map(({ id }) => id);
      const tickets = await sql<TicketRow & { cause: string }>`
        SELECT t.*, t.mandate ->> 'trigger' AS cause FROM tickets t
        WHERE t.parent IS NULL AND t.mandate ->> 'trigger' = ANY (${ids})
        UNION ALL
        SELECT t.*, p.trigger FROM passes p JOIN tickets t ON t.id = p.ticket
        WHERE p.trigger = ANY (${ids}) AND p.state <> 'handed back'
          AND (SELECT chat IS NULL OR chat = (SELECT chat FROM triggers WHERE id = p.trigger) FROM threads WHERE id = t.thread)`;
      return messages.map((message) => ({
        ...message,
        tickets: tickets.filter(({ cause }) => cause === message.id).map((row) => lineOf(toTicket(row))),
      }));
    },

    /** The Ticket or the Thread in which a thing with this id is shown. */
    async locate(id: string): Promise<{ ticket: string | null; thread: string } | undefined> {
      const [place] = await sql<{ ticket: string | null; thread: string }>`
        SELECT id AS ticket, thread FROM tickets WHERE id IN (
          SELECT ticket FROM calls WHERE id = ${id}
          UNION ALL SELECT ticket FROM approvals WHERE id = ${id} UNION ALL SELECT ticket FROM drafts WHERE id = ${id})
        UNION ALL SELECT NULL, thread FROM outbox WHERE id = ${id}`;
      return place;
    },
  };
}
