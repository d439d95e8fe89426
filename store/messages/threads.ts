import { newId } from '../../domain/ids.js';
import { CHANNEL_NAMES, traitsOf } from '../../domain/messages/channels.js';
import { DELAY_KEY, ROUTER, type Thread, type Trigger } from '../../domain/messages/triggers.js';
import { mayRead } from '../../domain/people/access.js';
import type { Reader } from '../../domain/people/reader.js';
import type { Settings } from '../../domain/settings/settings.js';
import { OPEN_STATUSES } from '../../domain/tickets/phase.js';
import { only, type Session } from '../sql.js';

export function threadsTable({ sql }: Session) {
  const get = async (id: string): Promise<Thread> => only(await sql<Thread>`SELECT * FROM threads WHERE id = ${id}`);

  /** Opens a new Thread in a person's chat. */
  async function openInChat(channel: string, person: string): Promise<Thread> {
    const id = newId('thr');
    return only(await sql<Thread>`INSERT INTO threads VALUES (${id}, ${channel}, ${id}, ${person}) RETURNING *`);
  }

  /** Opens a new Thread with the person, on the channel that settings name or where they last spoke to the agent. */
  async function openWith(person: string, { people }: Settings): Promise<Thread> {
    const { chat, slack, feishu } = people.find(({ id }) => id === person) ?? {};
    const chats = CHANNEL_NAMES.filter((name) => traitsOf(name).chat);
    const [last] = await sql<{ channel: string }>`
      SELECT channel FROM triggers WHERE author = ${person} AND kind = 'request' AND channel = ANY (${chats})
      ORDER BY position DESC LIMIT 1`;
    return openInChat(chat ?? last?.channel ?? (slack ? 'slack' : feishu ? 'feishu' : 'web'), person);
  }

  return {
    async find(id: string, reader: Reader): Promise<Thread | undefined> {
      const [thread] = await sql<Thread>`SELECT * FROM threads WHERE id = ${id}`;
      return thread && mayRead(reader, { ...thread, thread: id }) ? thread : undefined;
    },

    get,

    /** The channel's Thread with this id or key, opened if it is new. */
    async named(channel: string, name: string, { chat, room }: { chat?: string; room?: string } = {}): Promise<Thread> {
      const [known] = await sql<Thread>`
        SELECT * FROM threads WHERE channel = ${channel} AND (id = ${name} OR key = ${name})`;
      return (
        known ??
        only(
          await sql<Thread>`INSERT INTO threads VALUES (${newId('thr')}, ${channel}, ${name}, ${chat}, ${room}) RETURNING *`,
        )
      );
    },

    openInChat,

    openWith,

    /** Opens a new Thread with a message's author, on that message's channel if it has direct messages. */
    openBeside({ channel, author }: Pick<Trigger, 'channel' | 'author'>, settings: Settings): Promise<Thread> {
      return traitsOf(channel).chat ? openInChat(channel, author) : openWith(author, settings);
    },

    /** From here on, what an owner writes in the Thread goes to the Watchdog. */
    async giveToWatchdog(id: string): Promise<void> {
      await sql`UPDATE threads SET watchdog = true WHERE id = ${id}`;
    },

    async withKey(channel: string, key: string): Promise<Thread | undefined> {
      return (await sql<Thread>`SELECT * FROM threads WHERE channel = ${channel} AND key = ${key}`)[0];
    },

    /** A Thread that the agent has opened gets its channel's own name with the first message. */
    async rename({ id, channel }: Thread, key: string): Promise<void> {
      await sql`
        UPDATE threads SET key = ${key}
        WHERE id = ${id} AND NOT EXISTS (SELECT FROM threads WHERE channel = ${channel} AND key = ${key})`;
    },

    /** The Thread of a Trigger with one of these keys, or of a message of the agent's with one of these ids. */
    async withMessage(channel: string, keys: string[]): Promise<Thread | undefined> {
      const [thread] = await sql<Thread>`
        SELECT * FROM threads WHERE id = (
          SELECT thread FROM triggers WHERE channel = ${channel} AND key = ANY (${keys})
          UNION ALL SELECT thread FROM outbox WHERE channel = ${channel} AND id = ANY (${keys}) LIMIT 1)`;
      return thread;
    },

    /** The keys with this prefix of the Threads that have an open Ticket, or in which the agent spoke within a week. */
    async activeThreadKeys(channel: string, start: string, limit: number): Promise<string[]> {
      const rows = await sql<{ key: string }>`
        SELECT key FROM (
          SELECT t.key,
            EXISTS (SELECT FROM subscriptions s JOIN tickets k ON k.id = s.ticket
              WHERE s.thread = t.id AND k.status = ANY (${OPEN_STATUSES})) AS open,
            (SELECT max(at) FROM outbox WHERE thread = t.id) AS spoke
          FROM threads t WHERE t.channel = ${channel} AND starts_with(t.key, ${start})) known
        WHERE open OR spoke > now() - interval '7 days' ORDER BY open DESC, spoke DESC LIMIT ${limit}`;
      return rows.map(({ key }) => key);
    },

    /** Whether more will be said in the Thread without anyone writing again. */
    async isBusy(id: string, { overBudget }: { overBudget: boolean }): Promise<boolean> {
      const row = await sql<{ busy: boolean }>`
        WITH followed AS (SELECT t.* FROM subscriptions s JOIN tickets t ON t.id = s.ticket WHERE s.thread = ${id}),
             related AS (SELECT ${id}::text AS thread UNION SELECT thread FROM followed)
        SELECT EXISTS (SELECT FROM followed WHERE status IN ('queued', 'working') OR waits_for = 'peer')
            OR EXISTS (SELECT FROM deliveries d JOIN triggers g ON g.id = d.trigger JOIN related USING (thread)
                       WHERE d.recipient NOT IN (SELECT id FROM followed WHERE waits_for IN ('budget', 'resume'))
                         AND NOT (${overBudget} AND EXISTS (SELECT FROM outbox WHERE key = ${DELAY_KEY} || g.id)))
            OR EXISTS (SELECT FROM deliveries d JOIN triggers g ON g.id = d.trigger JOIN followed f ON f.id = g.author
                       WHERE d.recipient = ${ROUTER})
            OR EXISTS (SELECT FROM outbox JOIN related USING (thread) WHERE state = 'pending') AS busy`;
      return only(row).busy;
    },
  };
}
