import type { Message } from '../domain/triggers.js';
import { count, type Session } from './sql.js';

/** One Thread, or all the Threads of a person's flat conversation. */
export type Stream = { thread: string; chat?: never } | { chat: string; thread?: never };

/** Everything that was said, by people and by the agent, in one order. */
export function messagesView({ sql }: Session) {
  return {
    async find(id: string): Promise<(Message & { position: number }) | undefined> {
      return (await sql<Message & { position: number }>`SELECT * FROM messages WHERE id = ${id}`)[0];
    },

    /** How often the agent has spoken in a Thread since a member did. */
    async turnsAlone(thread: string): Promise<number> {
      return count(
        await sql`
        SELECT count(*) FROM outbox WHERE thread = ${thread} AND state IN ('pending', 'sent') AND position > (
          SELECT coalesce(max(position), 0) FROM triggers WHERE thread = ${thread} AND role IN ('owner', 'member'))`,
      );
    },

    /** The first messages after a position, oldest first. */
    after({ thread, chat }: Stream, position: number, limit: number): Promise<Message[]> {
      return sql<Message>`
        SELECT * FROM messages
        WHERE (${thread}::text IS NULL OR thread = ${thread}) AND (${chat}::text IS NULL OR chat = ${chat})
          AND position > ${position}
        ORDER BY position LIMIT ${limit}`;
    },

    /** The last messages before a position, oldest first. */
    async before({ thread, chat }: Stream, position: number, limit: number, skip = 0): Promise<Message[]> {
      const newestFirst = await sql<Message>`
        SELECT * FROM messages
        WHERE (${thread}::text IS NULL OR thread = ${thread}) AND (${chat}::text IS NULL OR chat = ${chat})
          AND position < ${position}
        ORDER BY position DESC LIMIT ${limit} OFFSET ${skip}`;
      return newestFirst.reverse();
    },
  };
}
