import pg from 'pg';

/** Runs one statement on a connection of its own. */
export async function runSql<Row extends object>(url: string, statement: string, values?: unknown[]): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query<Row>(statement, values)).rows;
  } finally {
    await client.end();
  }
}

/** The tables in which some row holds this text. */
export async function tablesHolding(url: string, text: string): Promise<string[]> {
  const tables = await runSql<{ name: string }>(
    url,
    'SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()',
  );
  const searches = tables.map(({ name }) => `SELECT '${name}' AS name FROM "${name}" r WHERE strpos(r::text, $1) > 0`);
  return (await runSql<{ name: string }>(url, searches.join(' UNION '), [text])).map(({ name }) => name);
}
