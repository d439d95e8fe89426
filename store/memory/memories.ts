import { newId } from '../../domain/ids.js';
import type { Forgotten } from '../../domain/memory/forgetting.js';
import type { Memory } from '../../domain/memory/memories.js';
import { mayReadMemory } from '../../domain/people/access.js';
import type { Reader } from '../../domain/people/reader.js';
import { redactShapes } from '../../domain/secrets.js';
import { publicationsTable } from '../peers/publications.js';
import { json, only, type Session } from '../sql.js';
import { documentsTable } from './documents.js';

const MAX_VERSIONS = 100;

type Row = Omit<Memory, 'privateTo' | 'supersededBy'> & { private_to: string | null; superseded_by: string | null };

const toMemory = ({ id, text, author, source, private_to, superseded_by, at }: Row): Memory => ({
  id,
  text,
  author,
  source,
  privateTo: private_to,
  supersededBy: superseded_by,
  at,
});

interface MemoryFilter {
  reader: Reader;
  author?: string;
  superseded?: boolean;
  limit: number;
  skip?: number;
}

export function memoriesTable(session: Session) {
  const { sql } = session;
  const documents = documentsTable(session);

  async function findAll(ids: string[], reader: Reader): Promise<Memory[]> {
    if (ids.length === 0) return [];
    const rows = await sql<Row>`SELECT * FROM memories WHERE id = ANY (${ids}) ORDER BY array_position(${ids}, id)`;
    return rows.map(toMemory).filter((memory) => mayReadMemory(reader, memory));
  }

  return {
    findAll,
    find: async (id: string, reader: Reader): Promise<Memory | undefined> => (await findAll([id], reader))[0],

    /** Adds a memory. If one with the same text exists, its id is returned instead. */
    async add({ text: given, author, source, privateTo }: Omit<Memory, 'id' | 'supersededBy' | 'at'>): Promise<string> {
      const text = redactShapes(session.redact(given));
      const [same] = await sql<Row>`
        SELECT * FROM memories
        WHERE text = ${text} AND superseded_by IS NULL AND private_to IS NOT DISTINCT FROM ${privateTo}`;
      if (same) return same.id;
      const { id } = only(
        await sql<Row>`
          INSERT INTO memories (id, text, author, source, private_to)
          VALUES (${newId('mem')}, ${text}, ${author}, ${source}, ${privateTo}) RETURNING *`,
      );
      await documents.add({ id, kind: 'memory', text, privateTo });
      return id;
    },

    async supersede(id: string, by: string): Promise<void> {
      if (id === by) return;
      await publicationsTable(session).withdraw(id);
      await sql`UPDATE memories SET superseded_by = ${by} WHERE id = ${id}`;
      await documents.remove(id);
    },

    /** The memory and all that it has taken the place of, newest first. */
    async versions(id: string, reader: Reader): Promise<Memory[]> {
      const rows = await sql<Row>`
        WITH RECURSIVE line AS (
          SELECT id FROM memories WHERE id = ${id} UNION SELECT m.id FROM memories m JOIN line ON m.superseded_by = line.id)
        SELECT * FROM memories JOIN line USING (id) ORDER BY id = ${id} DESC, position DESC LIMIT ${MAX_VERSIONS}`;
      return rows.map(toMemory).filter((memory) => mayReadMemory(reader, memory));
    },

    /** Deletes the memory and its earlier versions, and notes what to keep from models. `request` asked for that. */
    async forget(id: string, request?: string): Promise<void> {
      await publicationsTable(session).withdraw(id);
      // A Worker's memory has the Mandate as its source. The Mandate does not state the memory, so it is not erased.
      await sql`
        WITH RECURSIVE line AS (
          SELECT id FROM memories WHERE id = ${id} UNION SELECT m.id FROM memories m JOIN line ON m.superseded_by = line.id)
        INSERT INTO forgotten (memory, text, triggers)
        SELECT id, text, array_remove(ARRAY[CASE WHEN NOT starts_with(author, 'tkt_') THEN source END, ${request}::text], NULL)
        FROM memories JOIN line USING (id)`;
      await sql`DELETE FROM memories WHERE id = ${id}`;
      await documents.remove(id);
    },

    /**
     * A message that a Ticket works from, or that the Router has yet to read, is not withheld as a whole. One that was
     * passed on is withheld with its copy.
     */
    forgotten(): Promise<Forgotten[]> {
      return sql<Forgotten>`
        SELECT text, at, ARRAY(
          WITH withheld AS (
            SELECT id FROM unnest(f.triggers || ARRAY(
              SELECT "passedFrom" FROM triggers WHERE id = ANY (f.triggers) AND "passedFrom" IS NOT NULL)) AS given (id)
            WHERE NOT EXISTS (SELECT FROM tickets WHERE mandate ->> 'trigger' = given.id)
              AND NOT EXISTS (SELECT FROM passes WHERE trigger = given.id)
              AND NOT EXISTS (SELECT FROM deliveries WHERE trigger = given.id))
          SELECT f.memory UNION ALL SELECT id FROM withheld
          UNION ALL SELECT id FROM outbox WHERE answers IN (SELECT id FROM withheld)) AS ids
        FROM forgotten f`;
    },

    /** Lists memories, newest first. */
    async list({ reader, author, superseded = false, limit, skip = 0 }: MemoryFilter): Promise<Memory[]> {
      const rows = await sql<Row>`
        SELECT * FROM memories
        WHERE may_read(${json(reader)}, private_to, NULL) AND (${superseded} OR superseded_by IS NULL)
          AND (${author}::text IS NULL OR author = ${author})
        ORDER BY position DESC LIMIT ${limit} OFFSET ${skip}`;
      return rows.map(toMemory);
    },
  };
}
