import { ownerOf, type Source } from '../../domain/spaces/sources.js';
import { settingsTable } from '../settings/settings.js';
import { only, type Session } from '../sql.js';

/**
 * What decides which space an event goes to. Each write is one statement and needs no write lock, so a space that is
 * locked keeps nothing from being placed.
 */
export function placingTable(session: Session) {
  const { sql } = session;
  return {
    /** Whether the chat channel or repository belongs to another space than this one. */
    async isAnothers(source: Source): Promise<boolean> {
      return ownerOf(await settingsTable(session).directory(), source) !== session.space;
    },

    /** The key of the space that has been given the post. */
    async spaceOfPost(channel: string, post: string): Promise<string | undefined> {
      const rows = await sql<{
        space: string;
      }>`SELECT space FROM placements WHERE channel = ${channel} AND post = ${post}`;
      return rows[0]?.space;
    },

    /** Gives the post to the space, unless another has it already. Returns the one that has it. */
    async place(channel: string, post: string, space: string): Promise<string> {
      const rows = await sql<{ space: string }>`
        INSERT INTO placements (channel, post, space) VALUES (${channel}, ${post}, ${space})
        ON CONFLICT (channel, post) DO UPDATE SET space = placements.space RETURNING space`;
      return only(rows).space;
    },

    /** A choice is known by its time, so one that is heard again does not undo a later one. */
    async choose(person: string, space: string, atMs: number): Promise<void> {
      await sql`
        INSERT INTO present_spaces (person, since, space)
        VALUES (${person}, to_timestamp(${atMs}::float8 / 1000), ${space}) ON CONFLICT DO NOTHING`;
    },

    /** The key of the space that the person had chosen at that time, or by default has chosen last. */
    async chosenBy(person: string, atMs?: number): Promise<string | undefined> {
      const rows = await sql<{ space: string }>`
        SELECT space FROM present_spaces
        WHERE person = ${person} AND since <= coalesce(to_timestamp(${atMs}::float8 / 1000), 'infinity')
        ORDER BY since DESC LIMIT 1`;
      return rows[0]?.space;
    },

    /** Whether the post is one of this space's messages, in any of its versions. */
    async holdsPost(channel: string, post: string): Promise<boolean> {
      const rows = await sql`
        SELECT FROM outbox WHERE channel = ${channel} AND (id = ${post} OR posts <> '{}' AND posts @> ARRAY[${post}::text])
        UNION ALL
        SELECT FROM triggers WHERE channel = ${channel}
          AND (key COLLATE "C" = ${post} OR key COLLATE "C" > ${post} || '/' AND key COLLATE "C" < ${post} || '0')
        LIMIT 1`;
      return rows.length > 0;
    },

    /** When anything was last said in this space's Thread with the key. */
    async lastSaidIn(channel: string, key: string): Promise<Date | undefined> {
      const rows = await sql<{ at: Date }>`
        SELECT at FROM messages WHERE thread = (SELECT id FROM threads WHERE channel = ${channel} AND key = ${key})
        ORDER BY position DESC LIMIT 1`;
      return rows[0]?.at;
    },

    /** When this space last wrote to the person, or last asked them for an approval. People can answer a post at once. */
    async lastSaidTo(channel: string, person: string, { asking }: { asking: boolean }): Promise<Date | undefined> {
      const rows = await sql<{ at: Date }>`
        SELECT CASE WHEN state = 'sent' THEN at ELSE now() END AS at FROM outbox
        WHERE chat = ${person} AND channel = ${channel} AND (NOT ${asking} OR approval IS NOT NULL)
          AND (state = 'sent' OR state = 'pending' AND posts <> '{}')
        ORDER BY position DESC LIMIT 1`;
      return rows[0]?.at;
    },
  };
}
