/** The spaces of a database, for upkeep that has one connection to it, and must work at whatever format it has. */
import type pg from 'pg';
import { only, query } from '../sql.js';
import { firstSchemaOf } from './prepare.js';
import { enter, enterFirst, SCHEMA_PREFIX } from './schemas.js';

/** The keys of the spaces after the first that have a schema. One that has never been used has none, and holds nothing. */
export async function madeSpaces(client: pg.Pool | pg.ClientBase): Promise<string[]> {
  const { known } = only(await query<{ known: boolean }>(client, `SELECT to_regclass('spaces') IS NOT NULL AS known`));
  if (!known) return [];
  // A query of the catalog sees the transaction's snapshot, which to_regclass does not.
  const spaces = await query<{ key: string }>(
    client,
    `SELECT key FROM spaces JOIN pg_namespace n ON n.nspname = $1 || key
     JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = 'migrations' WHERE NOT deleted ORDER BY position`,
    [SCHEMA_PREFIX],
  );
  return spaces.map(({ key }) => key);
}

/** Runs `work` in each of those spaces in turn. Call it in a transaction that is in the first schema, as it is afterwards. */
export async function inMadeSpaces<T>(client: pg.ClientBase, work: (space: string) => Promise<T>): Promise<T[]> {
  const first = await firstSchemaOf(client);
  const results: T[] = [];
  for (const space of await madeSpaces(client)) {
    await query(client, enter(space));
    results.push(await work(space));
  }
  await query(client, enterFirst(first));
  return results;
}
