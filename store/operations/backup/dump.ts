import pg from 'pg';
import type { DatabaseRecord } from '../../../domain/operations/backup.js';
import { Refusal } from '../../../domain/errors.js';
import { formatOf } from '../../migrate.js';
import { query } from '../../sql.js';
import { type Table, tablesOf } from './catalog.js';

const ROWS_AT_ONCE = 200;
const IMAGES_AT_ONCE = 4;
const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;

async function* rowsOf(client: pg.ClientBase, { name, columns, holdsBytes }: Table): AsyncGenerator<DatabaseRecord> {
  const list = columns.map(pg.escapeIdentifier).join(', ');
  await query(client, `DECLARE dump NO SCROLL CURSOR FOR SELECT ${list} FROM ${pg.escapeIdentifier(name)}`);
  const text = `FETCH ${holdsBytes ? IMAGES_AT_ONCE : ROWS_AT_ONCE} FROM dump`;
  for (;;) {
    const { rows } = await client.query<(string | null)[]>({ text, rowMode: 'array', types: AS_TEXT });
    if (rows.length === 0) break;
    yield { kind: 'rows', table: name, columns, rows };
  }
  await query(client, 'CLOSE dump');
}

async function* recordsOf(client: pg.ClientBase, tables: Table[]): AsyncGenerator<DatabaseRecord> {
  for (const table of tables) if (table.name !== 'migrations') yield* rowsOf(client, table);
  // Sequences are not part of the snapshot. They are read last, so that their values are past every row's.
  const sequences = await query<{ name: string; value: string }>(
    client,
    `SELECT sequencename AS name, last_value::text AS value FROM pg_sequences
     WHERE schemaname = current_schema() AND last_value IS NOT NULL ORDER BY name`,
  );
  for (const sequence of sequences) yield { kind: 'sequence', ...sequence };
  await query(client, 'COMMIT');
}

/** One snapshot of everything, in whatever format the database has. Nothing is migrated. */
export async function dump(client: pg.ClientBase) {
  await query(
    client,
    `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
     SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3`,
  );
  const tables = await tablesOf(client);
  if (!tables.some(({ name }) => name === 'migrations'))
    throw new Refusal('Super-agent has never used this database, so there is nothing to back up; check DATABASE_URL.');
  return { format: await formatOf(client), records: recordsOf(client, tables) };
}
