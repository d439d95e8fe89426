import type { Trigger } from '../../domain/messages/triggers.js';

import type { Session } from '../sql.js';

/** `unread` means that the Ticket ended first. */
export type InboxState = 'held' | 'handed back' | 'unread';

export interface Passing {
  byRouter?: boolean;
  /** What the Router adds for the Worker. */
  note?: string;
}

export interface Digest {
  /** The newest messages that went straight to Tickets, and reports that went straight to people, oldest first. */
  events: (Trigger & { tickets: string[] })[];
  total: number;
  /** What to pass to `markDigested`, once the Router has seen the digest. */
  upTo: { pass: number; report: number };
}

/** The messages that have reached each Ticket, and what has become of them there. */
export function inboxTable({ sql }: Session) {
  return {
    async add(trigger: string, ticket: string, { byRouter = false, note }: Passing): Promise<void> {
      await sql`
        INSERT INTO passes (trigger, ticket, digested, note) VALUES (${trigger}, ${ticket}, ${byRouter}, ${note})
        ON CONFLICT (trigger, ticket) DO UPDATE SET state = 'held', note = coalesce(excluded.note, passes.note)`;
    },

    async noteOn(trigger: string, ticket: string): Promise<string | undefined> {
      const [pass] = await sql<{
        note: string | null;
      }>`SELECT note FROM passes WHERE trigger = ${trigger} AND ticket = ${ticket}`;
      return pass?.note ?? undefined;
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

    async addToDigest(report: string): Promise<void> {
      await sql`UPDATE triggers SET digested = false WHERE id = ${report}`;
    },

    /** What has gone past a Router, in the chat or the team's Threads that it reads, since it last looked. */
    async digest(chat: string | null, limit: number): Promise<Digest> {
      const rows = await sql<Digest['events'][number] & { total: number; pass: number; reported: number }>`
        WITH unseen AS (
          SELECT trigger AS id, array_agg(ticket ORDER BY position) AS tickets, max(position) AS pass, 0 AS reported
          FROM passes WHERE NOT digested GROUP BY trigger
          UNION ALL SELECT id, '{}', 0, position FROM triggers WHERE NOT digested)
        SELECT g.*, u.tickets, count(*) OVER () AS total, max(u.pass) OVER () AS pass, max(u.reported) OVER () AS reported
        FROM unseen u JOIN triggers g USING (id) WHERE chat IS NOT DISTINCT FROM ${chat}
        ORDER BY g.position DESC LIMIT ${limit}`;
      const { total = 0, pass = 0, reported = 0 } = rows[0] ?? {};
      return { events: rows.reverse(), total, upTo: { pass, report: reported } };
    },

    async markDigested(chat: string | null, { pass, report }: Digest['upTo']): Promise<void> {
      if (pass > 0)
        await sql`
          UPDATE passes p SET digested = true FROM triggers g
          WHERE g.id = p.trigger AND NOT p.digested AND p.position <= ${pass} AND chat IS NOT DISTINCT FROM ${chat}`;
      if (report > 0)
        await sql`
          UPDATE triggers SET digested = true
          WHERE NOT digested AND position <= ${report} AND chat IS NOT DISTINCT FROM ${chat}`;
    },
  };
}
