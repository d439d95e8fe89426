import { AGENT, type Message, type Replied, type Trigger } from '../../domain/messages/triggers.js';
import { mayRead } from '../../domain/people/access.js';
import { EVERYTHING, type Reader } from '../../domain/people/reader.js';
import { count, json, type Session } from '../sql.js';

/** Selects one Thread, all the Threads of a person's chat on one channel, or what people have said in a room. */
export type Stream = { reader: Reader; thread?: string; chat?: string; room?: string; channel?: string };

/** Everything that was said, by people and by the agent, in one order. */
export function messagesView({ sql }: Session) {
  /** The last messages before a position, oldest first. */
  async function before(
    { reader, thread, chat, room, channel }: Stream,
    position: number,
    limit: number,
    skip = 0,
  ): Promise<Message[]> {
    const newestFirst = await sql<Message>`
      SELECT * FROM messages
      WHERE (${thread}::text IS NULL OR thread = ${thread}) AND (${chat}::text IS NULL OR chat = ${chat})
        AND (${room}::text IS NULL OR room = ${room}) AND (${channel}::text IS NULL OR channel = ${channel})
        AND position < ${position} AND may_read(${json(reader)}, chat, thread)
      ORDER BY position DESC LIMIT ${limit} OFFSET ${skip}`;
    return newestFirst.reverse();
  }

  async function find(
    id: string,
    reader: Reader,
  ): Promise<(Message & { position: number; channel: string }) | undefined> {
    const messages = await sql<
      Message & { position: number; channel: string }
    >`SELECT * FROM messages WHERE id = ${id}`;
    return messages.find((message) => mayRead(reader, message));
  }

  /** The Tickets that each message speaks of, or that a request has started or reached, as far as the reader sees them. */
  async function ticketsOf(messages: string[], reader: Reader): Promise<Map<string, string[]>> {
    const rows = await sql<{ message: string; tickets: string[] }>`
        SELECT message, array_agg(DISTINCT t.id) AS tickets FROM (
          SELECT id AS message, unnest(tickets) AS ticket, true AS named FROM outbox WHERE id = ANY (${messages})
          UNION ALL SELECT mandate ->> 'trigger', id, false FROM tickets
            WHERE mandate ->> 'trigger' = ANY (${messages}) AND parent IS NULL AND NOT speculative
          UNION ALL SELECT p.trigger, p.ticket, false FROM passes p JOIN triggers g ON g.id = p.trigger
            WHERE p.trigger = ANY (${messages}) AND p.state = 'held' AND g.kind = 'request'
        ) links JOIN tickets t ON t.id = links.ticket
        WHERE named OR may_see(${json(reader)}, t.chat, t.thread) GROUP BY message`;
    return new Map(rows.map(({ message, tickets }) => [message, tickets]));
  }

  return {
    find,
    ticketsOf,

    /** A message that someone has answered, if they may read it. */
    async replied(id: string, reader: Reader): Promise<Replied | undefined> {
      const message = await find(id, reader);
      if (!message) return undefined;
      const [asked] = await sql<{
        approval: string;
      }>`SELECT approval FROM outbox WHERE id = ${id} AND approval IS NOT NULL`;
      return { ...message, ...asked, tickets: (await ticketsOf([id], reader)).get(id) ?? [] };
    },

    /** The last messages before a position, oldest first, each with the approval that it asked for. */
    async withApprovals(stream: Stream, position: number, limit: number): Promise<(Message & { approval?: string })[]> {
      const messages = await before(stream, position, limit);
      const asked = await sql<{ id: string; approval: string }>`
        SELECT id, approval FROM outbox WHERE id = ANY (${messages.map(({ id }) => id)}) AND approval IS NOT NULL`;
      return messages.map((message) => ({ ...message, ...asked.find(({ id }) => id === message.id) }));
    },

    /** How often the agent has spoken in a Thread since a member did. */
    async countRepliesSinceMember(thread: string): Promise<number> {
      return count(
        await sql`
        SELECT count(*) FROM outbox WHERE thread = ${thread} AND state IN ('pending', 'sent') AND position > (
          SELECT coalesce(max(position), 0) FROM triggers WHERE thread = ${thread} AND role IN ('owner', 'member'))`,
      );
    },

    /** The first messages after a position, oldest first. */
    after({ reader, thread, chat, channel }: Stream, position: number, limit: number): Promise<Message[]> {
      return sql<Message>`
        SELECT * FROM messages
        WHERE (${thread}::text IS NULL OR thread = ${thread}) AND (${chat}::text IS NULL OR chat = ${chat})
          AND (${channel}::text IS NULL OR channel = ${channel}) AND position > ${position}
          AND may_read(${json(reader)}, chat, thread)
        ORDER BY position LIMIT ${limit}`;
    },

    before,

    /** What led up to a Trigger where it was written: in its Thread or, if it opens one, in its room. */
    async leadingUpTo(trigger: Trigger, reader: Reader, limit: number): Promise<Message[]> {
      const [original] = trigger.passedFrom
        ? await sql<Trigger>`SELECT * FROM triggers WHERE id = ${trigger.passedFrom}`
        : [];
      const { thread, channel, room, position } = original ?? trigger;
      const own = await before({ reader, thread }, position, limit);
      return own.length > 0 || room === null ? own : before({ reader, room, channel }, position, limit);
    },

    /** Whether the person has asked the agent something in the Thread, and whether the agent spoke last there. */
    async participation(thread: string, person: string): Promise<{ asked: boolean; spokeLast: boolean }> {
      const asked =
        await sql`SELECT FROM triggers WHERE thread = ${thread} AND kind = 'request' AND author = ${person} LIMIT 1`;
      return {
        asked: asked.length > 0,
        spokeLast: (await before({ reader: EVERYTHING, thread }, Number.MAX_SAFE_INTEGER, 1))[0]?.from === AGENT,
      };
    },
  };
}
