/** Which files belong in a Ticket's workbench. A machine is told of them with each call, and fetches what it lacks. */
import { nameOnDisk, type StoredFile } from '../../domain/messages/files.js';
import { ATTACHED, idsPointedAt, type Message, type Trigger } from '../../domain/messages/triggers.js';
import { mayRead } from '../../domain/people/access.js';
import type { Reader } from '../../domain/people/reader.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { MINUTE_MS } from '../../domain/time.js';
import { json, type Session } from '../sql.js';
import { subscriptionsTable } from '../tickets/subscriptions.js';
import { messagesView } from './messages.js';

/** As many earlier messages as a Worker's first card shows. */
const NEIGHBOURS = 6;
/** A file that someone sends without a word is taken to be for what they ask within this time. */
const WORDS_FOLLOW_MS = 10 * MINUTE_MS;

/** A Worker reads a guest's file under the same rule as a guest's words. */
const isShownTo = (reader: Reader, { role }: Pick<Message, 'role'>) => role !== 'guest' || reader.readsGuests === true;

export function attachmentsTable(session: Session) {
  const { sql } = session;
  const messages = messagesView(session);
  const subscriptions = subscriptionsTable(session);

  /** The files of these messages, but for those that are kept from models, or that a forgotten memory came from. */
  async function filesOf(found: Message[]): Promise<StoredFile[]> {
    const carriers = found.filter(({ files, forModels }) => files.length > 0 && forModels === null);
    if (carriers.length === 0) return [];
    const forgotten = await sql<{ id: string }>`SELECT unnest(triggers) AS id FROM forgotten`;
    return carriers.flatMap(({ id, files }) => (forgotten.some((each) => each.id === id) ? [] : files));
  }

  /** In a person's chat, a file and the words that follow it are in two Threads. Feishu cannot send them as one message. */
  async function sentAhead({ chat, channel, position, author, at }: Trigger, reader: Reader): Promise<Message[]> {
    if (chat === null) return [];
    const earlier = await messages.before({ reader, chat, channel }, position, NEIGHBOURS);
    const own = earlier.filter(({ from }) => from === author);
    const wordless = own.slice(own.findLastIndex(({ text }) => !text.startsWith(ATTACHED)) + 1);
    return wordless.filter((message) => at.getTime() - message.at.getTime() < WORDS_FOLLOW_MS);
  }

  /** Returns the file's name in the workbench, or nothing if it has been deleted. The same file twice is there once. */
  async function add(ticket: string, trigger: string, file: StoredFile): Promise<string | undefined> {
    const present = await sql<{ name: string; isSame: boolean }>`
      SELECT a.name, (f.name, f.digest) IN (SELECT name, digest FROM files WHERE id = ${file.id}) AS "isSame"
      FROM attachments a JOIN files f ON f.id = a.file WHERE a.ticket = ${ticket}`;
    const taken = present.map(({ name }) => name);
    const name = present.find(({ isSame }) => isSame)?.name ?? nameOnDisk(file.name, taken);
    const [added] = await sql<{ name: string }>`
      INSERT INTO attachments (ticket, trigger, file, name)
      SELECT ${ticket}, ${trigger}, id, ${name} FROM files WHERE id = ${file.id}
      ON CONFLICT (ticket, trigger, file) DO UPDATE SET name = attachments.name RETURNING name`;
    return added?.name;
  }

  return {
    /**
     * Gives a Ticket the files that come with a message: its own, and those of the messages that it answers or points
     * at. A Mandate also brings those of the messages that led up to it.
     */
    async bring(ticket: Ticket, trigger: Trigger): Promise<void> {
      const { id, replyTo, files } = trigger;
      const reader = await subscriptions.readerOf(ticket);
      const find = async (ids: string[]) =>
        (await Promise.all(ids.map((each) => messages.find(each, reader)))).flatMap((found) => found ?? []);
      const around = [
        ...(id === ticket.mandate.trigger
          ? [...(await messages.leadingUpTo(trigger, reader, NEIGHBOURS)), ...(await sentAhead(trigger, reader))]
          : []),
        ...(await find(replyTo ? [replyTo] : [])),
      ].filter((message) => isShownTo(reader, message));
      const others = await filesOf([...(await find(idsPointedAt(trigger))), ...around]);
      for (const file of [...(isShownTo(reader, trigger) ? files : []), ...others]) await add(ticket.id, id, file);
    },

    /** Gives a Ticket a file of any message that its Worker may read, and returns it under its name in the workbench. */
    async fetch(ticket: Ticket, id: string): Promise<StoredFile | undefined> {
      const reader = await subscriptions.readerOf(ticket);
      const carriers = await sql<Message>`
        SELECT * FROM messages WHERE files <> '[]' AND files @> ${json([{ id }])}::jsonb`;
      const readable = carriers.filter((message) => mayRead(reader, message) && isShownTo(reader, message));
      const file = (await filesOf(readable)).find((each) => each.id === id);
      const name = file && (await add(ticket.parent ?? ticket.id, ticket.mandate.trigger, file));
      return file && name !== undefined ? { ...file, name } : undefined;
    },

    /** Gives a Ticket a file that has just been stored for it, and returns it under its name in the workbench. */
    async give({ id, mandate }: Ticket, file: StoredFile): Promise<StoredFile> {
      return { ...file, name: (await add(id, mandate.trigger, file))! };
    },

    /** Takes away what a message has brought, once the Ticket has handed that message back. */
    async release(ticket: string, trigger: string): Promise<void> {
      await sql`DELETE FROM attachments WHERE ticket = ${ticket} AND trigger = ${trigger}`;
    },

    /** The files in the Ticket's workbench under their names there, or only those that one message has brought. */
    async of(ticket: string, trigger?: string): Promise<StoredFile[]> {
      const rows = await sql<StoredFile & { trigger: string }>`
        SELECT f.id, a.name, f.size, f.type, f.redacted, a.trigger FROM attachments a JOIN files f ON f.id = a.file
        WHERE a.ticket = ${ticket} ORDER BY a.position`;
      const brought = rows.filter((row) => trigger === undefined || row.trigger === trigger);
      return brought
        .filter(({ name }, index) => brought.findIndex((each) => each.name === name) === index)
        .map(({ id, name, size, type, redacted }) => ({ id, name, size, type, redacted }));
    },
  };
}
