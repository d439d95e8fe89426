import type { Message } from '../domain/triggers.js';
import type { Session } from './sql.js';

/** One Thread, or all the Threads of a person's flat conversation. */
export type Stream = { thread: string; chat?: never } | { chat: string; thread?: never };

const MAX_SEARCH_WORDS = 12;

/** Everything that was said, by people and by the agent, in one order. */
export function messagesView({ sql }: Session) {
  return {
    async find(id: string): Promise<(Message & { position: number }) | undefined> {
      return (await sql<Message & { position: number }>`SELECT * FROM messages WHERE id = ${id}`)[0];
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

    /** Messages that hold every word, newest first. With a `reader`, other people's flat conversations are left out. */
    search(
      text: string,
      options: { limit: number; skip: number; reader?: string; guests: boolean },
    ): Promise<Message[]> {
      const words = text.trim().split(/\s+/).slice(0, MAX_SEARCH_WORDS);
      const patterns = words.map((word) => `%${word.replace(/[\\%_]/g, '\\$&')}%`);
      return sql<Message>`
        SELECT * FROM messages
        WHERE text ILIKE ALL (${patterns}::text[])
          AND (${options.reader}::text IS NULL OR chat IS NULL OR chat = ${options.reader})
          AND (${options.guests} OR role IS DISTINCT FROM 'guest')
        ORDER BY position DESC LIMIT ${options.limit} OFFSET ${options.skip}`;
    },
  };
}
