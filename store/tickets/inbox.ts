import type { Trigger } from '../../domain/messages/triggers.js';
import type { Reader } from '../../domain/people/reader.js';
import { json, only, type Session } from '../sql.js';

/** `unread` means that the Ticket ended first. */
export type InboxState = 'held' | 'handed back' | 'unread';

export interface Digest {
  /** The newest messages, oldest first. */
  events: (Trigger & { tickets: string[] })[];
  total: number;
  /** The position to pass to `markDigested`, once the Router has seen the digest. */
  upTo: number;
}

/** The messages that have reached each Ticket, and what has become of them there. */
export function inboxTable({ sql }: Session) {
  return {
    async add(trigger: string, ticket: string, { byRouter }: { byRouter: boolean }): Promise<void> {
      await sql`
        INSERT INTO passes (trigger, ticket, digested) VALUES (${trigger}, ${ticket}, ${byRouter})
        ON CONFLICT (trigger, ticket) DO UPDATE SET state = 'held'`;
    },

    async of(trigger: string): Promise<Map<string, InboxState>> {
      const rows = await sql<{ ticket: string; state: InboxState }>`
        SELECT ticket, state FROM passes WHERE trigger = ${trigger}`;
      return new Map(rows.map(({ ticket, state }) => [ticket, state]));
    },

    /** The members whose messages have reached the Ticket. */
    async steerers(ticket: string): Promise<string[]> {
      const rows = await sql<{ author: string }>`
        SELECT DISTINCT t.author FROM passes p JOIN triggers t ON t.id = p.trigger
        WHERE p.ticket = ${ticket} AND t.role IN ('owner', 'member')`;
      return rows.map(({ author }) => author);
    },

    /** What people have asked of the Ticket, newest first, its Mandate aside. */
    requests(ticket: string, limit: number): Promise<Trigger[]> {
      return sql<Trigger>`
        SELECT t.* FROM passes p JOIN triggers t ON t.id = p.trigger
        WHERE p.ticket = ${ticket} AND t.kind = 'request' ORDER BY p.position DESC LIMIT ${limit}`;
    },

    async release(trigger: string, ticket: string, state: InboxState): Promise<void> {
      await sql`UPDATE passes SET state = ${state} WHERE trigger = ${trigger} AND ticket = ${ticket}`;
    },

    /** What has gone straight to Tickets since the Router last looked, as far as the reader may read it. */
    async digest(reader: Reader, limit: number): Promise<Digest> {
      const { total, up_to: upTo } = only(
        await sql<{ total: number; up_to: number }>`
          SELECT count(DISTINCT trigger) AS total, coalesce(max(p.position), 0) AS up_to
          FROM passes p JOIN triggers g ON g.id = p.trigger WHERE NOT digested AND may_read(${json(reader)}, chat, thread)`,
      );
      if (total === 0) return { events: [], total, upTo };
      const events = await sql<Digest['events'][number]>`
        SELECT t.*, p.tickets FROM triggers t JOIN (
          SELECT trigger, array_agg(ticket ORDER BY p.position) AS tickets FROM passes p JOIN triggers g ON g.id = p.trigger
          WHERE NOT digested AND p.position <= ${upTo} AND may_read(${json(reader)}, chat, thread)
          GROUP BY trigger ORDER BY max(p.position) DESC LIMIT ${limit}
        ) p ON p.trigger = t.id ORDER BY t.position`;
      return { events, total, upTo };
    },

    async markDigested(reader: Reader, upTo: number): Promise<void> {
      if (upTo === 0) return;
      await sql`
        UPDATE passes p SET digested = true FROM triggers g
        WHERE g.id = p.trigger AND NOT digested AND p.position <= ${upTo} AND may_read(${json(reader)}, chat, thread)`;
    },
  };
}
