import { newId } from '../../domain/ids.js';
import { redactWithin, withShapes } from '../../domain/secrets.js';
import { ROUTINE_EVENT, type Trigger } from '../../domain/messages/triggers.js';
import { documentsTable } from '../memory/documents.js';
import { json, only, type Session } from '../sql.js';

type NewTrigger = Pick<Trigger, 'thread' | 'kind' | 'event' | 'author' | 'role' | 'text'> &
  Partial<Pick<Trigger, 'images' | 'ref' | 'about' | 'spill' | 'report' | 'outcome'>> & { key?: string };

interface TriggerFilter {
  kind?: string;
  policy?: string;
  /** Only those on which a policy would have acted, had it been free to. */
  withheld?: boolean;
  /** Only these. */
  ids?: string[];
  before?: string;
  reader: string;
  limit: number;
}

export function triggersTable(session: Session) {
  const { sql } = session;
  return {
    async add(given: NewTrigger): Promise<Trigger> {
      const { thread, key, kind, event, author, role, images = [], ref, report, outcome } = given;
      const { text, about, spill } = redactWithin(
        { text: given.text, about: given.about, spill: given.spill },
        withShapes(session.redact),
      );
      const trigger = only(
        await sql<Trigger>`
          INSERT INTO triggers (id, thread, chat, channel, key, kind, event, author, role, text, images, report, outcome,
            ref, about, spill, room)
          SELECT ${newId('trg')}, id, chat, channel, ${key}, ${kind}, ${event}, ${author}, ${role}, ${text},
                 ${images}, ${json(report)}, ${outcome}, ${json(ref)}, ${json(about)}, ${spill}, room
          FROM threads WHERE id = ${thread}
          RETURNING *`,
      );

      // Reports and routines are found through what was said of them, and through their Ticket's summary.
      if (!report && event !== ROUTINE_EVENT)
        await documentsTable(session).add({ id: trigger.id, kind: 'message', text, thread, guest: role === 'guest' });
      return trigger;
    },

    async find(id: string): Promise<Trigger | undefined> {
      return (await sql<Trigger>`SELECT * FROM triggers WHERE id = ${id}`)[0];
    },

    async get(id: string): Promise<Trigger> {
      return only(await sql<Trigger>`SELECT * FROM triggers WHERE id = ${id}`);
    },

    async withKey(channel: string, key: string): Promise<Trigger | undefined> {
      return (await sql<Trigger>`SELECT * FROM triggers WHERE channel = ${channel} AND key = ${key}`)[0];
    },

    async newestRef(thread: string): Promise<unknown> {
      return (
        await sql<Trigger>`SELECT ref FROM triggers WHERE thread = ${thread} AND ref IS NOT NULL ORDER BY position DESC LIMIT 1`
      )[0]?.ref;
    },

    /** The Thread's newest request whose key begins like this. */
    async requestLike(thread: string, start: string): Promise<Trigger | undefined> {
      const [request] = await sql<Trigger>`
        SELECT * FROM triggers WHERE thread = ${thread} AND kind = 'request' AND starts_with(key, ${start}) ORDER BY position DESC LIMIT 1`;
      return request;
    },

    /** The keys that begin like this, among the Triggers of the channel's Thread. */
    async keysLike(channel: string, thread: string, start: string): Promise<string[]> {
      const rows = await sql<{ key: string }>`
        SELECT g.key FROM threads t JOIN triggers g ON g.thread = t.id
        WHERE t.channel = ${channel} AND t.key = ${thread} AND starts_with(g.key, ${start})`;
      return rows.map(({ key }) => key);
    },

    /** Newest first, leaving out other people's flat conversations. `before` is a Trigger's id. */
    list({ kind, policy, withheld = false, ids, before, reader, limit }: TriggerFilter): Promise<Trigger[]> {
      return sql<Trigger>`
        SELECT * FROM triggers
        WHERE (${kind}::text IS NULL OR kind = ${kind}) AND (${policy}::text IS NULL OR policy = ${policy})
          AND (NOT ${withheld} OR policy IS NOT NULL AND outcome ~ '(^|; )would have ')
          AND (${ids}::text[] IS NULL OR id = ANY (${ids})) AND (chat IS NULL OR chat = ${reader})
          AND (${before}::text IS NULL OR position < (SELECT position FROM triggers WHERE id = ${before}))
        ORDER BY position DESC LIMIT ${limit}`;
    },

    /** The newest messages whose author's name holds these letters, whoever's chat they are in. */
    by(author: string, limit: number): Promise<Trigger[]> {
      return sql<Trigger>`
        SELECT * FROM triggers WHERE kind <> 'report' AND strpos(lower(author), lower(${author})) > 0
        ORDER BY position DESC LIMIT ${limit}`;
    },

    async markPolicy(id: string, policy: string): Promise<void> {
      await sql`UPDATE triggers SET policy = ${policy} WHERE id = ${id}`;
    },

    /** Adds to the record of what became of the Trigger. */
    async record(id: string, outcome: string): Promise<void> {
      await sql`UPDATE triggers SET outcome = concat_ws('; ', outcome, ${outcome}::text) WHERE id = ${id}`;
    },
  };
}
