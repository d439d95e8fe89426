import type { Thread } from '../../domain/messages/triggers.js';
import { readerOfWorker } from '../../domain/people/access.js';
import type { Reader } from '../../domain/people/reader.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Session } from '../sql.js';

export interface Subscription {
  thread: string;
  /** The person who asked something of the Ticket there, and so hears its results. Null if the Ticket only listens. */
  person: string | null;
  /** False after an unsubscribe. The row stays, because its person is still owed the result. */
  active: boolean;
}

export function subscriptionsTable({ sql }: Session) {
  return {
    async add(ticket: string, thread: string, person: string | null): Promise<void> {
      await sql`
        INSERT INTO subscriptions AS s (thread, ticket, person) VALUES (${thread}, ${ticket}, ${person})
        ON CONFLICT (thread, ticket) DO UPDATE SET active = true, person = coalesce(s.person, excluded.person)`;
    },

    /** Returns false if there was no active Subscription. */
    async end(ticket: string, thread: string): Promise<boolean> {
      const ended = await sql`
        UPDATE subscriptions SET active = false WHERE ticket = ${ticket} AND thread = ${thread} AND active RETURNING 1`;
      return ended.length > 0;
    },

    /** What the Worker of a Ticket or a subagent may read. */
    async readerOf(ticket: Ticket): Promise<Reader> {
      const root = ticket.parent ?? ticket.id;
      const threads = await sql<Pick<Thread, 'id' | 'chat'>>`
        SELECT t.id, t.chat FROM subscriptions s JOIN threads t ON t.id = s.thread WHERE s.ticket = ${root}`;
      const isSteeredFromChat = threads.some(({ chat }) => chat !== null && chat !== ticket.chat);
      const given = isSteeredFromChat
        ? await sql<{ trigger: string }>`SELECT trigger FROM passes WHERE ticket = ${root} AND state = 'held'`
        : [];
      return readerOfWorker(
        ticket,
        threads,
        given.map(({ trigger }) => trigger),
      );
    },

    /** The Ticket's Subscriptions, oldest first, so its own Thread comes first. */
    of(ticket: string): Promise<Subscription[]> {
      return sql<Subscription>`SELECT thread, person, active FROM subscriptions WHERE ticket = ${ticket} ORDER BY position`;
    },
  };
}
