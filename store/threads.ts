import { newId } from '../domain/ids.js';
import { DELAY_KEY, type Thread } from '../domain/triggers.js';
import { only, type Session } from './sql.js';

export function threadsTable({ sql }: Session) {
  return {
    async find(id: string): Promise<Thread | undefined> {
      return (await sql<Thread>`SELECT * FROM threads WHERE id = ${id}`)[0];
    },

    async get(id: string): Promise<Thread> {
      return only(await sql<Thread>`SELECT * FROM threads WHERE id = ${id}`);
    },

    /** The channel's Thread with this id or key, opened if it is new. */
    async named(channel: string, name: string): Promise<Thread> {
      const [known] = await sql<Thread>`
        SELECT * FROM threads WHERE channel = ${channel} AND (id = ${name} OR key = ${name})`;
      return (
        known ?? only(await sql<Thread>`INSERT INTO threads VALUES (${newId('thr')}, ${channel}, ${name}) RETURNING *`)
      );
    },

    /** A new topic in a person's flat conversation. */
    async openInChat(channel: string, person: string): Promise<Thread> {
      const id = newId('thr');
      return only(await sql<Thread>`INSERT INTO threads VALUES (${id}, ${channel}, ${id}, ${person}) RETURNING *`);
    },

    /** Whether more will be said in the Thread without anyone writing again. */
    async isBusy(id: string, { overBudget }: { overBudget: boolean }): Promise<boolean> {
      const row = await sql<{ busy: boolean }>`
        WITH followed AS (SELECT t.* FROM subscriptions s JOIN tickets t ON t.id = s.ticket WHERE s.thread = ${id}),
             related AS (SELECT ${id}::text AS thread UNION SELECT thread FROM followed)
        SELECT EXISTS (SELECT FROM followed WHERE status IN ('queued', 'working'))
            OR EXISTS (SELECT FROM deliveries d JOIN triggers g ON g.id = d.trigger JOIN related USING (thread)
                       WHERE d.recipient NOT IN (SELECT id FROM followed WHERE budget IS NOT NULL)
                         AND NOT (${overBudget} AND EXISTS (SELECT FROM outbox WHERE key = ${DELAY_KEY} || g.id)))
            OR EXISTS (SELECT FROM outbox JOIN related USING (thread) WHERE state = 'pending') AS busy`;
      return only(row).busy;
    },
  };
}
