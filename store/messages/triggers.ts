import { newId } from '../../domain/ids.js';
import { languageOf } from '../../domain/language.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import { ROUTINE_EVENT, type Trigger } from '../../domain/messages/triggers.js';
import { mayRead, triggerAsSeenBy } from '../../domain/people/access.js';
import type { Reader } from '../../domain/people/reader.js';
import { redactWithin, withShapes } from '../../domain/secrets.js';
import { wellFormed } from '../../domain/text.js';
import { HANDOVER_EVENT } from '../../domain/tickets/sharing.js';
import { documentsTable } from '../memory/documents.js';
import { json, only, type Session } from '../sql.js';

type NewTrigger = Pick<Trigger, 'thread' | 'kind' | 'event' | 'author' | 'role' | 'text'> &
  Partial<
    Pick<Trigger, 'images' | 'files' | 'ref' | 'replyTo' | 'passedFrom' | 'about' | 'spill' | 'report' | 'outcomes'>
  > & {
    key?: string;
  };

interface TriggerFilter {
  kind?: string;
  policy?: string;
  /** Lists only the Triggers on which a policy would have acted, had it been free to. */
  withheld?: boolean;
  /** Lists only the Triggers with these ids. */
  ids?: string[];
  before?: string;
  reader: Reader;
  limit: number;
}

/** Code writes the text of these requests, so it does not show their author's language. */
const UNSPOKEN_EVENTS = [ROUTINE_EVENT, HANDOVER_EVENT, 'labeled', 'assigned', 'review_requested'];

/** An outcome can quote a model, and jsonb takes neither a NUL nor half a surrogate pair. */
const jsonb = (outcomes: Outcome[]) =>
  JSON.stringify(outcomes, (_key, value: unknown) => (typeof value === 'string' ? wellFormed(value) : value));

export function triggersTable(session: Session) {
  const { sql } = session;
  return {
    async add(given: NewTrigger): Promise<Trigger> {
      const { thread, key, kind, event, author, role, images = [], ref, replyTo, outcomes = [] } = given;
      const files = given.files ?? given.report?.files ?? [];
      const { text, about, spill, report } = redactWithin(
        { text: given.text, about: given.about, spill: given.spill, report: given.report },
        withShapes(session.redact),
      );
      const language = kind === 'request' && !UNSPOKEN_EVENTS.includes(event) ? languageOf(text) : undefined;
      const trigger = only(
        await sql<Trigger>`
          INSERT INTO triggers (id, thread, chat, channel, key, kind, event, author, role, text, images, report, outcomes,
            ref, about, spill, room, "replyTo", language, files, "passedFrom")
          SELECT ${newId('trg')}, id, chat, channel, ${key}, ${kind}, ${event}, ${author}, ${role}, ${text},
                 ${images}, ${json(report)}, ${jsonb(outcomes)}, ${json(ref)}, ${json(about)}, ${spill}, room, ${replyTo}, ${language},
                 ${json(files)}, ${given.passedFrom}
          FROM threads WHERE id = ${thread}
          RETURNING *`,
      );

      // Reports, routines and hand-overs are found through what was said of them, and through their Ticket's summary.
      // A message that was passed on is found where it was written.
      if (!report && event !== ROUTINE_EVENT && event !== HANDOVER_EVENT && !given.passedFrom)
        await documentsTable(session).add({ id: trigger.id, kind: 'message', text, thread, guest: role === 'guest' });
      return trigger;
    },

    async find(id: string, reader: Reader): Promise<Trigger | undefined> {
      return (await sql<Trigger>`SELECT * FROM triggers WHERE id = ${id}`).find((trigger) => mayRead(reader, trigger));
    },

    async get(id: string): Promise<Trigger> {
      return only(await sql<Trigger>`SELECT * FROM triggers WHERE id = ${id}`);
    },

    async withKey(channel: string, key: string): Promise<Trigger | undefined> {
      return (await sql<Trigger>`SELECT * FROM triggers WHERE channel = ${channel} AND key = ${key}`)[0];
    },

    async wasPassedOn(id: string): Promise<boolean> {
      return (await sql`SELECT FROM triggers WHERE "passedFrom" = ${id}`).length > 0;
    },

    /** The request that the Trigger's author wrote before it, wherever that was. */
    async requestBefore({ author, position }: Trigger): Promise<Trigger | undefined> {
      const [request] = await sql<Trigger>`
        SELECT * FROM triggers WHERE author = ${author} AND kind = 'request' AND position < ${position} AND event <> ${ROUTINE_EVENT}
        ORDER BY position DESC LIMIT 1`;
      return request;
    },

    async newestRef(thread: string): Promise<unknown> {
      return (
        await sql<
          Pick<Trigger, 'ref'>
        >`SELECT ref FROM triggers WHERE thread = ${thread} AND ref IS NOT NULL ORDER BY position DESC LIMIT 1`
      )[0]?.ref;
    },

    /** The Thread's newest request whose key has this prefix. */
    async requestLike(thread: string, start: string): Promise<Trigger | undefined> {
      const [request] = await sql<Trigger>`
        SELECT * FROM triggers WHERE thread = ${thread} AND kind = 'request' AND starts_with(key, ${start}) ORDER BY position DESC LIMIT 1`;
      return request;
    },

    /** The keys with this prefix among the Triggers of the channel's Thread. */
    async keysLike(channel: string, thread: string, start: string): Promise<string[]> {
      const rows = await sql<{ key: string }>`
        SELECT g.key FROM threads t JOIN triggers g ON g.thread = t.id
        WHERE t.channel = ${channel} AND t.key = ${thread} AND starts_with(g.key, ${start})`;
      return rows.map(({ key }) => key);
    },

    /** Lists Triggers, newest first. `before` is a Trigger's id. */
    list({ kind, policy, withheld = false, ids, before, reader, limit }: TriggerFilter): Promise<Trigger[]> {
      return sql<Trigger>`
        SELECT * FROM triggers
        WHERE (${kind}::text IS NULL OR kind = ${kind}) AND (${policy}::text IS NULL OR policy = ${policy})
          AND (NOT ${withheld} OR policy IS NOT NULL 
            AND (outcomes @> '[{"kind": "withheld"}]' OR outcomes @> '[{"fate": "withheld"}]'))
          AND (${ids}::text[] IS NULL OR id = ANY (${ids})) AND may_read(${json(reader)}, chat, thread)
          AND (${before}::text IS NULL OR position < (SELECT position FROM triggers WHERE id = ${before}))
        ORDER BY position DESC LIMIT ${limit}`;
    },

    /**
     * The newest messages whose author's name contains `author`. For a message in someone else's chat, an owner gets
     * only how the rules sorted it, so that they can find out why a person gets no answer.
     */
    async by(author: string, reader: Reader, limit: number): Promise<(Trigger & { withheld?: true })[]> {
      const triggers = await sql<Trigger>`
        SELECT * FROM triggers g WHERE kind <> 'report' AND may_see(${json(reader)}, chat, thread)
          AND strpos(lower(coalesce((SELECT name FROM people WHERE id = g.author), author)), lower(${author})) > 0
        ORDER BY position DESC LIMIT ${limit}`;
      return triggers.map((trigger) => triggerAsSeenBy(reader, trigger));
    },

    async markPolicy(id: string, policy: string): Promise<void> {
      await sql`UPDATE triggers SET policy = ${policy} WHERE id = ${id}`;
    },

    /** Adds to the record of what became of the Trigger. */
    async record(id: string, outcome: Outcome): Promise<void> {
      await sql`UPDATE triggers SET outcomes = outcomes || ${jsonb([outcome])}::jsonb WHERE id = ${id}`;
    },
  };
}
