import type { Inspection, InspectionAnswer } from '../../domain/machines/inspections.js';
import { json, type Session } from '../sql.js';

const MAX_TAKEN = 100;

/**
 * Inspections and their answers pass through the table `looks`, since a person and a machine need not have reached the
 * same API. Each statement stands alone, so none needs the write lock.
 */
export function inspectionsTable({ sql }: Session) {
  return {
    /** Also deletes the inspections that an API left behind when it died. */
    async add(machine: string, inspection: Inspection): Promise<void> {
      await sql`
        WITH stale AS (DELETE FROM looks WHERE at < now() - interval '5 min')
        INSERT INTO looks (id, machine, look) VALUES (${inspection.id}, ${machine}, ${json(inspection)})`;
    },

    async take(machine: string): Promise<Inspection[]> {
      const rows = await sql<{ inspection: Inspection }>`
        UPDATE looks SET taken = true WHERE NOT taken
          AND id IN (SELECT id FROM looks WHERE machine = ${machine} AND NOT taken ORDER BY at LIMIT ${MAX_TAKEN})
        RETURNING look AS inspection`;
      return rows.map(({ inspection }) => inspection);
    },

    /** False if the inspection is not that machine's to answer, or nobody waits for it any more. */
    async answer(id: string, machine: string, answer: InspectionAnswer): Promise<boolean> {
      const rows = await sql`
        UPDATE looks SET answer = ${json(answer)} WHERE id = ${id} AND machine = ${machine} AND answer IS NULL RETURNING id`;
      return rows.length > 0;
    },

    /** The names of the machines that have inspections to take, and the ids of the inspections that have an answer. */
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
