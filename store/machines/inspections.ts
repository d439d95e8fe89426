import type { Inspection, InspectionAnswer } from '../../domain/machines/inspections.js';
import { json, type Session } from '../sql.js';

const MAX_TAKEN = 100;

/**
 * Where looks and their answers pass between two APIs, since a person and a machine need not have reached the same one.
 * Each statement stands alone, so none needs a transaction's turn.
 */
export function inspectionsTable({ sql }: Session) {
  return {
    /** Also clears away what an API that died has left. */
    async add(machine: string, look: Inspection): Promise<void> {
      await sql`
        WITH stale AS (DELETE FROM looks WHERE at < now() - interval '5 min')
        INSERT INTO looks (id, machine, look) VALUES (${look.id}, ${machine}, ${json(look)})`;
    },

    async take(machine: string): Promise<Inspection[]> {
      const rows = await sql<{ look: Inspection }>`
        UPDATE looks SET taken = true WHERE NOT taken
          AND id IN (SELECT id FROM looks WHERE machine = ${machine} AND NOT taken ORDER BY at LIMIT ${MAX_TAKEN})
        RETURNING look`;
      return rows.map(({ look }) => look);
    },

    /** False if the look is not that machine's to answer, or nobody waits for it any more. */
    async answer(id: string, machine: string, answer: InspectionAnswer): Promise<boolean> {
      const rows = await sql`
        UPDATE looks SET answer = ${json(answer)} WHERE id = ${id} AND machine = ${machine} AND answer IS NULL RETURNING id`;
      return rows.length > 0;
    },

    /** The machines that have looks to take, and the looks that have an answer. */
    async due(): Promise<string[]> {
      const rows = await sql<{ key: string }>`
        SELECT machine AS key FROM looks WHERE NOT taken UNION SELECT id FROM looks WHERE answer IS NOT NULL`;
      return rows.map(({ key }) => key);
    },

    async remove(id: string): Promise<InspectionAnswer | undefined> {
      const [row] = await sql<{ answer: InspectionAnswer | null }>`DELETE FROM looks WHERE id = ${id} RETURNING answer`;
      return row?.answer ?? undefined;
    },
  };
}
