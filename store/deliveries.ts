import { ROUTER, type Trigger } from '../domain/triggers.js';
import type { Session } from './sql.js';

export interface Delivery extends Trigger {
  omissions: number;
  failures: number;
}

/** Triggers on their way into a transcript. A recipient is the Router or a Ticket's id. */
export function deliveriesTable({ sql, wake }: Session) {
  return {
    async add(recipient: string, trigger: string): Promise<void> {
      await sql`INSERT INTO deliveries (recipient, trigger) VALUES (${recipient}, ${trigger}) ON CONFLICT DO NOTHING`;
      if (recipient === ROUTER) wake({ workflow: 'router', reason: 'message', id: trigger });
    },

    /** In the order in which they should be read: suspects last, and requests and reports ahead of candidates. */
    pending(recipient: string, limit: number): Promise<Delivery[]> {
      return sql<Delivery>`
        SELECT t.*, d.omissions, d.failures FROM deliveries d JOIN triggers t ON t.id = d.trigger
        WHERE d.recipient = ${recipient}
        ORDER BY d.failures, (d.recipient = ${ROUTER} AND t.kind = 'candidate'), t.position LIMIT ${limit}`;
    },

    /** What the Router has yet to decide on, in a Thread or from one person in their flat conversation. */
    undecidedRequests(where: { thread?: string; chat?: string }): Promise<Trigger[]> {
      return sql<Trigger>`
        SELECT t.* FROM deliveries d JOIN triggers t ON t.id = d.trigger
        WHERE d.recipient = ${ROUTER} AND t.kind = 'request' AND (t.thread = ${where.thread} OR t.chat = ${where.chat})
        ORDER BY t.position`;
    },

    /** The Router's reports, and the requests whose authors have not been told of a delay. */
    awaitingWord(delayKey: string, limit: number): Promise<Trigger[]> {
      return sql<Trigger>`
        SELECT t.* FROM deliveries d JOIN triggers t ON t.id = d.trigger
        WHERE d.recipient = ${ROUTER} AND t.kind <> 'candidate'
          AND NOT EXISTS (SELECT FROM outbox WHERE key = ${delayKey} || t.id)
        ORDER BY t.position LIMIT ${limit}`;
    },

    /** Of the given Triggers, those that are still pending. */
    async stillPending(recipient: string, triggers: string[]): Promise<Set<string>> {
      const rows = await sql<{ trigger: string }>`
        SELECT trigger FROM deliveries WHERE recipient = ${recipient} AND trigger = ANY (${triggers})`;
      return new Set(rows.map(({ trigger }) => trigger));
    },

    async remove(recipient: string, triggers: string[]): Promise<void> {
      if (triggers.length > 0)
        await sql`DELETE FROM deliveries WHERE recipient = ${recipient} AND trigger = ANY (${triggers})`;
    },

    async countOmission(trigger: string): Promise<void> {
      await sql`UPDATE deliveries SET omissions = omissions + 1 WHERE recipient = ${ROUTER} AND trigger = ${trigger}`;
    },

    async countFailure(triggers: string[]): Promise<void> {
      await sql`UPDATE deliveries SET failures = failures + 1 WHERE recipient = ${ROUTER} AND trigger = ANY (${triggers})`;
    },

    async recipientsWaiting(ageMs: number): Promise<string[]> {
      const rows = await sql<{ recipient: string }>`
        SELECT DISTINCT recipient FROM deliveries WHERE at <= now() - ${ageMs} * interval '1 ms'`;
      return rows.map(({ recipient }) => recipient);
    },
  };
}
