import pg from 'pg';
import type { DatabaseRecord } from '../../../domain/operations/backup.js';
import { Refusal } from '../../../domain/errors.js';
import { formatOf } from '../../migrate.js';
import { madeSpaces } from '../../spaces/made.js';
import { enter } from '../../spaces/schemas.js';
import { query } from '../../sql.js';
import { type Table, tablesOf } from './catalog.js';

const ROWS_AT_ONCE = 200;
const IMAGES_AT_ONCE = 4;
const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;

export interface Dump {
  format: number;
  records: AsyncIterable<DatabaseRecord>;
}

export const BEGIN_SNAPSHOT = `
  BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3`;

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

/** The rows and sequences of the schema that the transaction is in, apart from those of the tables in `without`. */
export async function* recordsOfSchema(client: pg.ClientBase, without: string[] = []): AsyncGenerator<DatabaseRecord> {
  const leftOut = ['migrations', ...without];
  for (const table of await tablesOf(client)) if (!leftOut.includes(table.name)) yield* rowsOf(client, table);
  // Sequences are not part of the snapshot. They are read last, so that their values are past every row's.
  const sequences = await query<{ name: string; value: string }>(
    client,
    `SELECT sequencename AS name, last_value::text AS value FROM pg_sequences
     WHERE schemaname = current_schema() AND last_value IS NOT NULL AND NOT EXISTS (
       SELECT FROM pg_depend d JOIN pg_class owner ON owner.oid = d.refobjid
       WHERE d.objid = to_regclass(quote_ident(sequencename)) AND owner.relname = ANY ($1))
     ORDER BY name`,
    [leftOut],
  );
  for (const sequence of sequences) yield { kind: 'sequence', ...sequence };
}

async function* recordsOfAll(client: pg.ClientBase): AsyncGenerator<DatabaseRecord> {
  yield* recordsOfSchema(client);
  for (const key of await madeSpaces(client)) {
    await query(client, `SAVEPOINT space; ${enter(key)}`);
    yield { kind: 'space', key, format: await formatOf(client) };
    yield* recordsOfSchema(client);
    // This keeps the snapshot and frees the space's locks, of which PostgreSQL has room for only some thousands.
    await query(client, 'ROLLBACK TO space; RELEASE space');
  }
  await query(client, 'COMMIT');
}

/** One snapshot of every space, in whatever format each has. Nothing is migrated. */
export async function dump(client: pg.ClientBase): Promise<Dump> {
  await query(client, BEGIN_SNAPSHOT);
  if (!(await tablesOf(client)).some(({ name }) => name === 'migrations'))
    throw new Refusal('Super-agent has never used this database, so there is nothing to back up; check DATABASE_URL.');
  return { format: await formatOf(client), records: recordsOfAll(client) };
}
