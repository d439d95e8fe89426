import { redactShapes, redactWithin } from '../domain/secrets.js';
import { json, type Session } from './sql.js';

/** What channels listen to. A source's name is its channel's, a slash, and whatever the channel calls it. */
export function sourcesTable({ sql, wake, redact }: Session) {
  return {
    async add(source: string, arrivals: object[]): Promise<void> {
      for (const data of arrivals) {
        await sql`INSERT INTO arrivals (source, data) VALUES (${source}, ${json(redactWithin(data, (text) => redactShapes(redact(text))))})`;
      }
      wake({ workflow: 'listen', key: source, reason: 'message' });
    },

    /** Those that have failed come last, so that they hold up no others. */
    arrivals(source: string, limit: number) {
      return sql<{ position: number; data: unknown }>`
        SELECT position, data FROM arrivals WHERE source = ${source} ORDER BY failures, position LIMIT ${limit}`;
    },

    async remove(arrival: number): Promise<void> {
      await sql`DELETE FROM arrivals WHERE position = ${arrival}`;
    },

    async countFailure(arrival: number): Promise<void> {
      await sql`UPDATE arrivals SET failures = failures + 1 WHERE position = ${arrival}`;
    },

    /** The sources with arrivals that nobody has tried, or without an age, with any at all. */
    async waiting(ageMs: number): Promise<string[]> {
      const rows = await sql<{ source: string }>`
        SELECT DISTINCT source FROM arrivals WHERE ${ageMs} = 0 OR failures = 0 AND at <= now() - ${ageMs} * interval '1 ms'`;
      return rows.map(({ source }) => source);
    },

    async get(name: string): Promise<{ notes: unknown; problem: string | null }> {
      const [row] = await sql<{
        notes: unknown;
        problem: string | null;
      }>`SELECT notes, problem FROM sources WHERE name = ${name}`;
      return row ?? { notes: null, problem: null };
    },

    async save(name: string, notes: unknown, problem: string | null): Promise<void> {
      await sql`
        INSERT INTO sources VALUES (${name}, ${json(notes)}, ${problem && redact(problem)})
        ON CONFLICT (name) DO UPDATE SET notes = excluded.notes, problem = excluded.problem`;
    },

    list() {
      return sql<{ name: string; problem: string | null }>`SELECT name, problem FROM sources ORDER BY name`;
    },
  };
}
