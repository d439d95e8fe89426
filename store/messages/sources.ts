import { redactWithin, withShapes } from '../../domain/secrets.js';
import { json, type Session } from '../sql.js';

/** What channels listen to. A source's name is its channel's, a slash, and whatever the channel calls it. */
export function sourcesTable({ sql, wake, redact }: Session) {
  const asStored = <T>(data: T): T => redactWithin(data, withShapes(redact));

  return {
    asStored,

    async add(source: string, arrivals: object[]): Promise<void> {
      for (const data of arrivals) {
        await sql`INSERT INTO arrivals (source, data) VALUES (${source}, ${json(asStored(data))})`;
      }
      wake({ workflow: 'listen', key: source, reason: 'message' });
    },

    /** The source's arrivals. Those that have failed before come last, so that they hold up no others. */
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

    /**
     * The sources with untried arrivals of this age. An age of zero, as after a restart, gives all the sources that
     * have arrivals, are listed in settings or have a problem.
     */
    async waiting(ageMs: number): Promise<string[]> {
      const rows = await sql<{ source: string }>`
        SELECT DISTINCT source FROM arrivals WHERE ${ageMs} = 0 OR failures = 0 AND at <= now() - ${ageMs} * interval '1 ms'
        UNION SELECT name FROM sources WHERE ${ageMs} = 0 AND (listed OR problem IS NOT NULL) AND strpos(name, '/') > 0`;
      return rows.map(({ source }) => source);
    },

    async notes(name: string): Promise<unknown> {
      return (await sql<{ notes: unknown }>`SELECT notes FROM sources WHERE name = ${name}`)[0]?.notes ?? null;
    },

    async hasProblem(name: string): Promise<boolean> {
      return (await sql`SELECT FROM sources WHERE name = ${name} AND problem IS NOT NULL`).length > 0;
    },

    /** Returns true if this is news: the source's problem has changed, and no other source has the same one. */
    async setProblem(name: string, problem: string | null): Promise<boolean> {
      const before = await sql<{ problem: string | null }>`SELECT problem FROM sources WHERE name = ${name}`;
      const text = problem && redact(problem);
      if ((before[0]?.problem ?? null) === text) return false;
      await sql`
        INSERT INTO sources (name, problem) VALUES (${name}, ${text}) 
        ON CONFLICT (name) DO UPDATE SET problem = excluded.problem,
          since = CASE WHEN sources.problem IS NULL THEN now() ELSE sources.since END`;
      return (
        (await sql`SELECT FROM sources WHERE name <> ${name} AND problem = ${text ?? before[0]?.problem}`).length === 0
      );
    },

    /** Forgets the problems of connections and of sending, whose names have no slash. One that lasts is noted again. */
    async clearConnectionProblems(): Promise<void> {
      await sql`DELETE FROM sources WHERE strpos(name, '/') = 0`;
    },

    async save(name: string, notes: unknown, listed: boolean): Promise<void> {
      await sql`
        INSERT INTO sources (name, notes, listed) VALUES (${name}, ${json(notes)}, ${listed})
        ON CONFLICT (name) DO UPDATE SET notes = excluded.notes, listed = excluded.listed`;
    },

    list() {
      return sql<{
        name: string;
        problem: string | null;
      }>`
        SELECT name, problem FROM sources s WHERE listed OR problem IS NOT NULL
          AND NOT EXISTS (SELECT FROM sources WHERE listed AND problem = s.problem) ORDER BY name`;
    },
  };
}
