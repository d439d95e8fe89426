/**
 * What the upgrades share. An upgrade is the part of a migration that SQL cannot do. It works on the tables as they are
 * at its format, so it uses nothing of the store that may change later.
 */
import type pg from 'pg';
import { query } from '../sql.js';

const ROWS_AT_ONCE = 500;

/** A migration rewrites whole tables, which can take far longer than any other statement may. */
const MIGRATION_TIMEOUT_MS = 24 * 3_600_000;

export function run<Row>(client: pg.ClientBase, text: string, values?: unknown[]): Promise<Row[]> {
  return query<Row>(client, { text, values, query_timeout: MIGRATION_TIMEOUT_MS } as pg.QueryConfig);
}

export async function* batchesOf<Row>(client: pg.ClientBase, select: string): AsyncGenerator<Row[]> {
  await run(client, `DECLARE upgrade NO SCROLL CURSOR FOR ${select}`);
  for (;;) {
    const rows = await run<Row>(client, `FETCH ${ROWS_AT_ONCE} FROM upgrade`);
    if (rows.length === 0) break;
    yield rows;
  }
  await run(client, 'CLOSE upgrade');
}

/** Changes a JSON column in code, because PostgreSQL cannot take apart a document that holds a NUL. */
export async function rewriteJson<Row extends { id: string }>(
  client: pg.ClientBase,
  { table, column, also = [] }: { table: string; column: string; also?: string[] },
  rewrite: (row: Row) => unknown,
): Promise<void> {
  const select = `SELECT ${['id', column, ...also].join(', ')} FROM ${table} WHERE ${column} IS NOT NULL `;
  for await (const rows of batchesOf<Row>(client, select)) {
    await run(
      client,
      `UPDATE ${table} t SET ${column} = new.value::json FROM unnest($1::text[], $2::text[]) AS new (id, value) WHERE t.id = new.id`,
      [rows.map(({ id }) => id), rows.map((row) => JSON.stringify(rewrite(row)))],
    );
  }
}
