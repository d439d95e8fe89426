import pg from 'pg';
import { Refusal } from '../../domain/errors.js';
import { SpaceGone } from '../../domain/spaces/spaces.js';
import { migrate } from '../migrate.js';
import { only, query } from '../sql.js';
import { DIRECTORY, schemaOf } from './schemas.js';

/** A view keeps the columns that its table had when it was made, so they are all made again after a migration. */
async function linkDirectory(client: pg.ClientBase, space: string, first: string): Promise<void> {
  for (const table of DIRECTORY) {
    const [old] = await query<{ isView: boolean }>(
      client,
      `SELECT relkind = 'v' AS "isView" FROM pg_class WHERE oid = to_regclass($1)`,
      [`${schemaOf(space)}.${table}`],
    );
    if (old) await query(client, `DROP ${old.isView ? 'VIEW' : 'TABLE'} ${schemaOf(space)}.${table}`);
    await query(
      client,
      `CREATE VIEW ${schemaOf(space)}.${table} AS SELECT * FROM ${pg.escapeIdentifier(first)}.${table}`,
    );
  }
  const body = pg.escapeLiteral(`SELECT ${pg.escapeLiteral(space)}`);
  await query(client, `CREATE OR REPLACE FUNCTION space_key() RETURNS text LANGUAGE sql IMMUTABLE AS ${body}`);
}

async function makeSchema(client: pg.ClientBase, space: string, first: string): Promise<void> {
  const mark = `A space of the Super-agent in the schema ${first}`;
  const [known] = await query<{ mark: string | null }>(
    client,
    `SELECT obj_description(oid, 'pg_namespace') AS mark FROM pg_namespace WHERE oid = to_regnamespace($1)`,
    [schemaOf(space)],
  );
  if (known && known.mark !== mark)
    throw new Refusal(`The database has a schema ${schemaOf(space)} that is not this instance's; drop or rename it.`);
  if (!known)
    await query(
      client,
      `CREATE SCHEMA ${schemaOf(space)}; COMMENT ON SCHEMA ${schemaOf(space)} IS ${pg.escapeLiteral(mark)}`,
    );
}

/**
 * Makes a space's schema, or brings it to the format of `upTo`, by default the newest. This runs inside a transaction
 * that has entered the space. `first` is the name of the first schema.
 */
export async function prepareSpace(client: pg.ClientBase, space: string, first: string, upTo?: number): Promise<void> {
  const live = `SELECT FROM ${pg.escapeIdentifier(first)}.spaces WHERE key = $1 AND NOT deleted`;
  if ((await query(client, live, [space])).length === 0) throw new SpaceGone();
  await makeSchema(client, space, first);
  if (await migrate(client, upTo, { directory: false })) await linkDirectory(client, space, first);
}

export async function firstSchemaOf(client: pg.ClientBase): Promise<string> {
  return only(await query<{ name: string }>(client, 'SELECT current_schema() AS name')).name;
}
