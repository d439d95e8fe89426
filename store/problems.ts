import type { Session } from './sql.js';

/** How one process tells the API's readiness check that it cannot do its work. */
export function problemsTable({ sql }: Session) {
  return {
    async set(part: string, problem: string | undefined): Promise<void> {
      await sql`DELETE FROM problems WHERE part = ${part}`;
      if (problem) await sql`INSERT INTO problems VALUES (${part}, ${problem})`;
    },

    async all(): Promise<string[]> {
      return (await sql<{ problem: string }>`SELECT problem FROM problems ORDER BY part`).map(({ problem }) => problem);
    },
  };
}
