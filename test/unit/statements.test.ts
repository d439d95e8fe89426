import { basename, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { scratch } from '../support/files.js';
import { findFaults, findStatements, SOURCE_FILES } from '../support/statements.js';
import { createEmptyDatabase, openStore, serveEmbeddedDatabase } from '../support/store.js';

const MISTAKES = `declare const sql: <Row = never>(text: TemplateStringsArray, ...values: unknown[]) => Promise<Row[]>;
declare const count: (rows: { count: number }[]) => number;
await sql<{ version: number; note?: string }>\`SELECT version FROM migrations WHERE version = \${1}\`;
await sql\`SELECT verison FROM migrations\`;
await { sql }.sql\`DELETE FROM migration\`;
await sql<{ version: number; madeAt: Date }>\`SELECT version, at AS madeAt FROM migrations\`;
count(await sql\`SELECT max(version) FROM migrations\`);
await sql\`INSERT INTO migrations (version) VALUES (\${1}) ON CONFLICT (at) DO NOTHING\`;
await sql\`SELECT FROM migrations WHERE \${undefined} IS NULL\`;
export {};`;

const sample = join(scratch({ 'mistakes.mts': MISTAKES }), 'mistakes.mts');
const found = findStatements([...SOURCE_FILES, sample]);
const mistakes = found.filter(({ place }) => place.includes('mistakes.mts'));
const statements = found.filter((statement) => !mistakes.includes(statement));

// The two run different versions of PostgreSQL.
test.each([
  ["the suites' database", createEmptyDatabase],
  ['the embedded database', serveEmbeddedDatabase],
])('in %s, every statement fits the schema and its row type, and mistakes would be found', async (_, create) => {
  const database = await create();
  try {
    await (await openStore(database.url)).close();
    expect((await findFaults(database.url, mistakes)).map((fault) => basename(fault))).toEqual([
      'mistakes.mts:4: column "verison" does not exist',
      'mistakes.mts:5: relation "migration" does not exist',
      'mistakes.mts:6: its row type has madeAt, which it does not return',
      'mistakes.mts:7: its row type has count, which it does not return',
      expect.stringMatching(/^mistakes.mts:8: there is no unique or exclusion constraint/),
      'mistakes.mts:9: could not determine data type of parameter $1',
    ]);
    expect(await findFaults(database.url, statements)).toEqual([]);
  } finally {
    await database.remove();
  }
});

test('the search reaches the statements of the source, and their row types', () => {
  expect(statements.length).toBeGreaterThan(250);
  expect(statements.filter(({ fields }) => fields.length > 0).length).toBeGreaterThan(100);
});
