import { newId } from '../domain/ids.js';
import { redactShapes } from '../domain/secrets.js';
import { documentsTable } from './documents.js';
import { count, type Session } from './sql.js';

export interface Outgoing {
  id: string;
  text: string;
}

interface SayOptions {
  /** Text with a key is said at most once. */
  key?: string;
  /** The policy under which it is said, if nobody asked. */
  policy?: string;
  /** A guest's Ticket wrote it, so models treat it as a guest's text. */
  forGuest?: boolean;
}

/** The only way to people. */
export function outboxTable(session: Session) {
  const { sql, wake } = session;
  return {
    /** False if its key has been used. */
    async say(thread: string, words: string, { key, policy, forGuest }: SayOptions = {}): Promise<boolean> {
      const id = newId('msg');
      const text = redactShapes(session.redact(words));
      const added = await sql`
        INSERT INTO outbox (id, thread, chat, key, text, policy, role)
        SELECT ${id}, id, chat, ${key}, ${text}, ${policy}, ${forGuest ? 'guest' : null} FROM threads WHERE id = ${thread}
        ON CONFLICT (key) DO NOTHING RETURNING id`;
      if (added.length > 0) wake({ workflow: 'delivery', key: thread, reason: 'message', id });
      return added.length > 0;
    },

    /** Uses up a key without a word, because the message with the key `coveredBy` says it all. */
    async skip(thread: string, key: string, coveredBy: string): Promise<void> {
      await sql`
        INSERT INTO outbox (id, thread, key, text, state, problem)
        VALUES (${newId('msg')}, ${thread}, ${key}, '', 'skipped', ${coveredBy}) ON CONFLICT (key) DO NOTHING`;
    },

    async countUnprompted(policy: string, since: Date): Promise<number> {
      return count(await sql`SELECT count(*) FROM outbox WHERE policy = ${policy} AND at >= ${since}`);
    },

    async next(thread: string): Promise<Outgoing | undefined> {
      const [message] = await sql<Outgoing>`
        SELECT id, text FROM outbox WHERE thread = ${thread} AND state = 'pending' ORDER BY position LIMIT 1`;
      return message;
    },

    /** The new position puts it after everything that a reader may have seen while it was pending. */
    async markSent(id: string): Promise<void> {
      const [sent] = await sql<{ thread: string; text: string; guest: boolean }>`
        UPDATE outbox SET state = 'sent', position = nextval('positions'), at = clock_timestamp()
        WHERE id = ${id} AND state = 'pending' RETURNING thread, text, role IS NOT NULL AS guest`;
      if (sent) await documentsTable(session).add({ id, kind: 'message', ...sent });
    },

    async markDropped(id: string, problem: string): Promise<void> {
      await sql`UPDATE outbox SET state = 'dropped', problem = ${problem} WHERE id = ${id} AND state = 'pending'`;
    },

    async threadsWaiting(ageMs: number): Promise<string[]> {
      const rows = await sql<{ thread: string }>`
        SELECT DISTINCT thread FROM outbox WHERE state = 'pending' AND at <= now() - ${ageMs} * interval '1 ms'`;
      return rows.map(({ thread }) => thread);
    },
  };
}
