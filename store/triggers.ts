import { newId } from '../domain/ids.js';
import type { Trigger } from '../domain/triggers.js';
import { json, only, type Session } from './sql.js';

type NewTrigger = Pick<Trigger, 'thread' | 'kind' | 'author' | 'role' | 'text'> &
  Partial<Pick<Trigger, 'report'>> & { key?: string };

export function triggersTable({ sql }: Session) {
  return {
    async add({ thread, key, kind, author, role, text, report }: NewTrigger): Promise<Trigger> {
      return only(
        await sql<Trigger>`
          INSERT INTO triggers (id, thread, chat, channel, key, kind, author, role, text, report)
          SELECT ${newId('trg')}, id, chat, channel, ${key}, ${kind}, ${author}, ${role}, ${text}, ${json(report)}
          FROM threads WHERE id = ${thread}
          RETURNING *`,
      );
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

    /** Adds to the record of what became of the Trigger. */
    async record(id: string, outcome: string): Promise<void> {
      await sql`UPDATE triggers SET outcome = concat_ws('; ', outcome, ${outcome}::text) WHERE id = ${id}`;
    },
  };
}
