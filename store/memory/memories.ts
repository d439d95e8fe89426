import { newId } from '../../domain/ids.js';
import type { Memory } from '../../domain/memory/memories.js';
import { redactShapes } from '../../domain/secrets.js';
import { documentsTable } from './documents.js';
import { only, type Session } from '../sql.js';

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
  /** Whose private ones are included. */
  people: string[];
  author?: string;
  superseded?: boolean;
  limit: number;
  skip?: number;
}

export function memoriesTable(session: Session) {
  const { sql } = session;
  const documents = documentsTable(session);

  async function withIds(ids: string[]): Promise<Memory[]> {
    if (ids.length === 0) return [];
    return (await sql<Row>`SELECT * FROM memories WHERE id = ANY (${ids}) ORDER BY array_position(${ids}, id)`).map(
      toMemory,
    );
  }

  return {
    withIds,
    find: async (id: string): Promise<Memory | undefined> => (await withIds([id]))[0],

    /** The same words again are the same memory. */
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
      await sql`UPDATE memories SET superseded_by = ${by} WHERE id = ${id}`;
      await documents.remove(id);
    },

    /** The memory and all that it has taken the place of, newest first. */
    async versions(id: string): Promise<Memory[]> {
      const rows = await sql<Row>`
        WITH RECURSIVE line AS (
          SELECT id FROM memories WHERE id = ${id} UNION SELECT m.id FROM memories m JOIN line ON m.superseded_by = line.id)
        SELECT * FROM memories JOIN line USING (id) ORDER BY id = ${id} DESC, position DESC LIMIT ${MAX_VERSIONS}`;
      return rows.map(toMemory);
    },

    async forget(id: string): Promise<void> {
      await sql`DELETE FROM memories WHERE id = ${id}`;
      await documents.remove(id);
    },

    /** Newest first. */
    async list({ people, author, superseded = false, limit, skip = 0 }: MemoryFilter): Promise<Memory[]> {
      const rows = await sql<Row>`
        SELECT * FROM memories
        WHERE (private_to IS NULL OR private_to = ANY (${people})) AND (${superseded} OR superseded_by IS NULL)
          AND (${author}::text IS NULL OR author = ${author})
        ORDER BY position DESC LIMIT ${limit} OFFSET ${skip}`;
      return rows.map(toMemory);
    },
  };
}
