import { newId } from '../../domain/ids.js';
import { inLanguage, type Language, type Text, verbatim, type Words } from '../../domain/language.js';
import type { Letter } from '../../domain/mail/mail.js';
import { type Button, traitsOf } from '../../domain/messages/channels.js';
import type { StoredFile } from '../../domain/messages/files.js';
import type { Thread, Trigger } from '../../domain/messages/triggers.js';
import { redactShapes } from '../../domain/secrets.js';
import { HOUR_MS, secondsSince } from '../../domain/time.js';
import { deliveryOf } from '../../domain/workflows.js';
import { documentsTable } from '../memory/documents.js';
import { measuresTable } from '../operations/measures.js';
import { languagesView } from '../people/languages.js';
import { count, json, only, type Session } from '../sql.js';

export interface Pending {
  id: string;
  text: string;
  files: StoredFile[];
  posts: string[];
  courtesy: SayOptions['courtesy'] | null;
  /** The Trigger that the message replies to, and that Trigger's `ref`. */
  answers: string | null;
  ref: unknown;
  buttons: Button[] | null;
  letter: Letter | null;
  draft: string | null;
  receipt: string | null;
  describes: string | null;
  at: Date;
}

export interface Attempts {
  /** An earlier attempt may have delivered the message already. */
  attempted: boolean;
  requests: number;
  /** The last request may yet arrive. */
  underWay: boolean;
}

/** A Thread's id, or a Trigger to reply to. */
type Where = string | Pick<Trigger, 'id' | 'thread'>;

const ACKNOWLEDGEMENT_LIFE_MS = HOUR_MS;
const MAX_DROPPED_SHOWN = 20;

interface SayOptions {
  /** Text with a key is said at most once. */
  key?: string;
  /** The policy under which the message is sent, if nobody asked for it. */
  policy?: string;
  /** A guest's Ticket wrote the message, so models treat it as a guest's text. */
  forGuest?: boolean;
  /** The message only says that a request was seen, so it expires if it cannot go out soon. */
  courtesy?: 'reaction' | 'acknowledgement';
  /** The report whose question the message asks. */
  question?: string;
  /** A message with buttons was written by code for a person to decide on, so it is never shortened. */
  buttons?: Button<Text>[];
  /** The Tickets that the message speaks of. A reply to it is for them. */
  tickets?: string[];
  /** The files of the reports that the message stands for. Whoever may read the message may open them. */
  files?: StoredFile[];
  /** The approval that the message asks for. A plain yes or no to it is a verdict. */
  approval?: string;
  /** What models and the search get in place of a message that quotes someone else's private work to its reader. */
  forModels?: string;
  /** The person in whose language it is said, where the Thread does not show that. */
  reader?: string;
  /** For a draft that its owner has approved: the mail, the draft's id, and the Thread that hears how sending went. */
  letter?: Letter;
  draft?: string;
  receipt?: string;
  /** The Ticket whose pull request gets its receipts, and `files` as screenshots, in its description and not as a comment. */
  describes?: string;
}

/** Every message to people goes through the outbox. */
export function outboxTable(session: Session) {
  const { sql, wake } = session;

  async function languageFor(
    thread: string,
    answers: string | null,
    words: Words,
    { buttons, reader }: SayOptions,
  ): Promise<Language> {
    if (words.en === words.zh && !buttons) return 'en';
    const languages = languagesView(session);
    return reader ? languages.of(reader, thread) : languages.inThread(thread, answers);
  }

  /** Queues a message. Returns false if its key has been used. */
  async function say(where: Where, words: Words, options: SayOptions = {}): Promise<boolean> {
    const { key, policy, forGuest, courtesy, question, letter, draft, receipt, tickets = [], approval } = options;
    const { thread, id: answers } = typeof where === 'string' ? { thread: where, id: null } : where;
    const id = newId('msg');
    const language = await languageFor(thread, answers, words, options);
    const text = redactShapes(session.redact(words[language]));
    const buttons = options.buttons?.map(({ label, says }) => ({ label: inLanguage(label, language), says }));
    const [added] = await sql<{ watchdog: boolean }>`
      INSERT INTO outbox (id, thread, chat, key, text, policy, role, answers, courtesy, question,
        channel, buttons, letter, draft, receipt, tickets, approval, files, describes, for_models)
      SELECT ${id}, id, chat, ${key}, ${text}, ${policy}, ${forGuest ? 'guest' : null}, ${answers}, ${courtesy}, ${question},
        channel, ${json(buttons)}, ${json(letter)}, ${draft}, ${receipt}, ${tickets}, ${approval}, ${json(options.files ?? [])},
        ${options.describes}, ${options.forModels}
      FROM threads WHERE id = ${thread}
      ON CONFLICT (key) DO NOTHING RETURNING (SELECT watchdog FROM threads WHERE id = thread)`;
    if (added) wake({ workflow: deliveryOf(added), key: thread, reason: 'message', id });
    return added !== undefined;
  }

  const reactionKey = ({ id }: Trigger) => `reaction:${id}`;

  return {
    say,

    hasUsed: async (key: string) => (await sql`SELECT FROM outbox WHERE key = ${key}`).length > 0,

    /** Whether the Trigger's author has been told, in reply to it, what to say to approve a request. */
    async hasExplainedApproving(trigger: string): Promise<boolean> {
      return (await sql`SELECT FROM outbox WHERE answers = ${trigger} AND starts_with(key, 'how:')`).length > 0;
    },

    react: (trigger: Trigger) => say(trigger, verbatim(''), { key: reactionKey(trigger), courtesy: 'reaction' }),

    /** Says that a request has been taken up, unless a reaction has said so. Only chat channels get such a message. */
    async acknowledge(trigger: Trigger, words: Words, ticket: string): Promise<void> {
      const reacted = await sql`SELECT FROM outbox WHERE key = ${reactionKey(trigger)} AND state <> 'dropped'`;
      if (reacted.length === 0 && traitsOf(trigger.channel).chat)
        await say(trigger, words, { courtesy: 'acknowledgement', tickets: [ticket] });
    },

    /** Uses up a key without sending anything, because the message with the key `coveredBy` has said it already. */
    async skip(thread: string, key: string, coveredBy: string): Promise<void> {
      await sql`
        INSERT INTO outbox (id, thread, key, text, state, problem)
        VALUES (${newId('msg')}, ${thread}, ${key}, '', 'skipped', ${coveredBy}) ON CONFLICT (key) DO NOTHING`;
    },

    async countUnprompted(policy: string, since: Date, person?: string): Promise<number> {
      return count(
        await sql`
        SELECT count(*) FROM outbox WHERE policy = ${policy} AND at >= ${since} AND (${person}::text IS NULL OR chat = ${person})`,
      );
    },

    /** The Thread's oldest unsent message. `late` marks an old courtesy, or an old question that is no longer open. */
    async next(thread: string): Promise<(Pending & { late: boolean }) | undefined> {
      const [message] = await sql<Pending & { late: boolean }>`
        SELECT o.id, o.text, o.files, o.posts, o.courtesy, o.buttons, o.letter, o.draft, o.receipt, o.describes, o.answers, o.at,
          (SELECT ref FROM triggers WHERE id = o.answers),
          o.at < now() - ${ACKNOWLEDGEMENT_LIFE_MS} * interval '1 ms' AND (o.courtesy IS NOT NULL OR o.question IS NOT NULL
            AND NOT EXISTS (SELECT FROM tickets WHERE status = 'waiting' AND report = o.question)) AS late
        FROM outbox o WHERE o.thread = ${thread} AND o.state = 'pending' ORDER BY o.position LIMIT 1`;
      return message;
    },

    async attempts(id: string): Promise<Attempts> {
      return only(
        await sql<Attempts>`
          SELECT attempted, requests, coalesce(sending_until > now(), false) AS "underWay" FROM outbox WHERE id = ${id}`,
      );
    },

    /**
     * Counts one more request to the channel. Returns false if another attempt has made one since `requests` was read.
     */
    async claim(id: string, requests: number, forMs: number): Promise<boolean> {
      const claimed = await sql`
        UPDATE outbox SET attempted = true, requests = requests + 1, sending_until = now() + ${forMs} * interval '1 ms'
        WHERE id = ${id} AND requests = ${requests} RETURNING id`;
      return claimed.length > 0;
    },

    /** Notes that the request is over, so that the next attempt need not wait for it. */
    async release(id: string, requests: number): Promise<void> {
      await sql`UPDATE outbox SET sending_until = NULL WHERE id = ${id} AND requests = ${requests}`;
    },

    /** A sent message gets a new position, after everything that a reader may have seen while it was pending. */
    async markSent(id: string): Promise<void> {
      const [sent] = await sql<{ thread: string; text: string; guest: boolean; channel: string; written: Date }>`
        UPDATE outbox o SET state = 'sent', position = nextval('positions'), at = clock_timestamp() FROM outbox was
        WHERE o.id = ${id} AND was.id = o.id AND o.state = 'pending'
        RETURNING o.thread, coalesce(o.for_models, o.text) AS text, o.role IS NOT NULL AS guest, o.channel, was.at AS written`;
      if (!sent) return;
      await documentsTable(session).add({ id, kind: 'message', ...sent });
      await measuresTable(session).observe(['outbox_seconds', [sent.channel], secondsSince(sent.written)]);
    },

    /** Takes a pending message out of the queue without adding it to the conversation. */
    async close(id: string, state: 'dropped' | 'expired' | 'reacted', problem?: string): Promise<void> {
      await sql`UPDATE outbox SET state = ${state}, problem = ${problem} WHERE id = ${id} AND state = 'pending'`;
    },

    /** Who made the request that a message answers, or else the last one in its Thread. Nobody asked for a policy's. */
    async askerOf(id: string): Promise<string | undefined> {
      const rows = await sql<{ author: string }>`
        SELECT g.author FROM outbox o JOIN triggers g ON g.thread = o.thread AND g.kind = 'request'
        WHERE o.id = ${id} AND o.policy IS NULL ORDER BY g.id IS NOT DISTINCT FROM o.answers DESC, g.position DESC LIMIT 1`;
      return rows[0]?.author;
    },

    /** Has a pending message go to another Thread, as one that no attempt has been made at. */
    async move(id: string, { id: thread, chat, channel }: Thread): Promise<void> {
      await sql`
        UPDATE outbox SET thread = ${thread}, chat = ${chat}, channel = ${channel}, answers = NULL, posts = '{}', attempted = false
        WHERE id = ${id} AND state = 'pending'`;
      wake({ workflow: 'delivery', key: thread, reason: 'message', id });
    },

    /** What could never be sent to a Thread, newest first. */
    dropped(thread: string) {
      return sql<{ id: string; text: string; problem: string }>`
        SELECT id, text, problem FROM outbox WHERE thread = ${thread} AND state = 'dropped' AND courtesy IS NULL
        ORDER BY position DESC LIMIT ${MAX_DROPPED_SHOWN}`;
    },

    /** The Threads with a message that has waited this long, each with its oldest message. */
    threadsWaiting(ageMs: number) {
      return sql<{ thread: string; channel: string; watchdog: boolean; id: string }>`
        SELECT DISTINCT ON (o.thread) o.thread, t.channel, t.watchdog, o.id FROM outbox o JOIN threads t ON t.id = o.thread
        WHERE o.state = 'pending' AND o.at <= now() - ${ageMs} * interval '1 ms' ORDER BY o.thread, o.position`;
    },
  };
}
