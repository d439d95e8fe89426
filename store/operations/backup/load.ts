import pg from 'pg';
import type { DatabaseRecord } from '../../../domain/operations/backup.js';
import { Refusal } from '../../../domain/errors.js';
import { BEGIN } from '../../transactions.js';
import { migrate } from '../../migrate.js';
import { firstSchemaOf, prepareSpace } from '../../spaces/prepare.js';
import { enter, enterFirst } from '../../spaces/schemas.js';
import { query } from '../../sql.js';
import { tablesOf } from './catalog.js';

const { escapeIdentifier } = pg;

/** Turns off foreign keys and SQL triggers, since rows come in any order. Returns the statements that restore them. */
async function disableConstraints(client: pg.ClientBase, tables: string[]): Promise<string[]> {
  const keys = await query<{ table: string; name: string; definition: string }>(
    client,
    `SELECT conrelid::regclass::text AS "table", quote_ident(conname) AS name, pg_get_constraintdef(c.oid) AS definition
     FROM pg_constraint c JOIN pg_namespace n ON n.oid = c.connamespace
     WHERE contype = 'f' AND n.nspname = current_schema()`,
  );
  for (const { table, name } of keys) await query(client, `ALTER TABLE ${table} DROP CONSTRAINT ${name}`);
  for (const table of tables) await query(client, `ALTER TABLE ${table} DISABLE TRIGGER USER`);
  return [
    ...keys.map(({ table, name, definition }) => `ALTER TABLE ${table} ADD CONSTRAINT ${name} ${definition}`),
    ...tables.map((table) => `ALTER TABLE ${table} ENABLE TRIGGER USER`),
  ];
}

function put(client: pg.ClientBase, record: Exclude<DatabaseRecord, { kind: 'space' }>): Promise<unknown> {
  if (record.kind === 'sequence')
    return query(client, 'SELECT setval($1, $2)', [escapeIdentifier(record.name), record.value]);
  const { table, columns, rows } = record;
  let parameter = 0;
  const values = rows.map((row) => `(${row.map(() => `$${++parameter}`).join()})`).join();
  return query(
    client,
    `INSERT INTO ${escapeIdentifier(table)} (${columns.map(escapeIdentifier).join()})
     OVERRIDING SYSTEM VALUE VALUES ${values}`,
    rows.flat(),
  );
}

/** Readies the schema that the transaction is in for rows. Returns what brings it to the newest format after them. */
async function beginFilling(client: pg.ClientBase, format: number, bringTo: (format?: number) => Promise<unknown>) {
  await bringTo(format);
  const tables = (await tablesOf(client)).flatMap(({ name }) => (name === 'migrations' ? [] : escapeIdentifier(name)));
  // Whatever rows a migration adds are in the backup too.
  await query(client, `TRUNCATE ${tables.join()}`);
  const guards = await disableConstraints(client, tables);
  return async () => {
    for (const statement of guards) await query(client, statement);
    await bringTo();
    await query(client, `ANALYZE ${(await tablesOf(client)).map(({ name }) => escapeIdentifier(name)).join()}`);
  };
}

/** Fills an empty database and brings every space to the newest format. The caller commits. */
export async function load(
  client: pg.ClientBase,
  format: number,
  records: AsyncIterable<DatabaseRecord>,
): Promise<void> {
  await query(client, BEGIN);
  if ((await tablesOf(client)).length > 0) {
    throw new Refusal(
      'The database holds data already; restore into a new SUPER_AGENT_HOME, or set DATABASE_URL to an empty database.',
    );
  }
  const first = await firstSchemaOf(client);
  let finish = await beginFilling(client, format, (upTo) => migrate(client, upTo));
  for await (const record of records) {
    if (record.kind !== 'space') {
      await put(client, record);
      continue;
    }
    await finish();
    await query(client, enter(record.key));
    finish = await beginFilling(client, record.format, (upTo) => prepareSpace(client, record.key, first, upTo));
  }
  await finish();
  await query(client, enterFirst(first));
}
