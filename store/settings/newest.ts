import { only, type Session, type Sql } from '../sql.js';

type Newest = Awaited<ReturnType<Session['newestSettings']['get']>>;

let known = { stamp: '', yaml: '', people: '' };

/**
 * Reads the newest settings, with the records of all people and spaces as JSON. Every message needs them, and for
 * thousands of people they are a megabyte, so the two long texts are sent only if they have changed. People change
 * with a new version or a new operator. A version's time tells it from that of another database.
 */
export async function readNewest(sql: Sql): Promise<Newest> {
  const before = known;
  const { stamp, version, yaml, people, spaces } = only(
    await sql<{ stamp: string; version: number; yaml: string | null; people: string | null; spaces: string }>`
      SELECT stamp, coalesce(version, 0) AS version, (SELECT json_agg(s ORDER BY position)::text FROM spaces s) AS spaces,
        CASE WHEN stamp <> ${before.stamp} THEN coalesce(yaml, '') END AS yaml,
        CASE WHEN stamp <> ${before.stamp} THEN (SELECT json_agg(p ORDER BY position)::text FROM people p) END AS people
      FROM (SELECT (SELECT id FROM people WHERE operator) AS operator) holder
      LEFT JOIN (SELECT version, yaml, at FROM settings ORDER BY version DESC LIMIT 1) newest ON true,
      LATERAL (SELECT concat(version, ' ', at, ' ', operator) AS stamp) stamped`,
  );
  const texts = yaml === null ? before : (known = { stamp, yaml, people: people! });
  return { version, spaces, yaml: texts.yaml, people: texts.people };
}
