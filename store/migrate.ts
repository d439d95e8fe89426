import { readdir, readFile } from 'node:fs/promises';
import type pg from 'pg';
import { Refusal } from '../domain/errors.js';
import { only, query } from './sql.js';
import { giveIdsToPeople } from './upgrades/010-people.js';
import { noteWhatWasForgotten } from './upgrades/011-forgotten.js';
import { tagTicketLoops } from './upgrades/012-ticket-loop.js';
import { run } from './upgrades/rows.js';

/** This relative path is right both from this file and from the built code in dist/cli. */
const FOLDER = new URL('../store/migrations/', import.meta.url);

/** What follows a migration's SQL, where SQL alone cannot do the work. Like a migration, it is never edited once released. */
const UPGRADES = new Map([
  [10, giveIdsToPeople],
  [11, noteWhatWasForgotten],
  [12, tagTicketLoops],
]);

async function migrations() {
  return (await readdir(FOLDER)).sort().map((name) => ({ name, version: parseInt(name, 10) }));
}

/** The format to which this version brings a database. */
export async function newestFormat(): Promise<number> {
  return Math.max(...(await migrations()).map(({ version }) => version));
}

export async function formatOf(client: pg.ClientBase): Promise<number> {
  return only(await query<{ format: number }>(client, 'SELECT coalesce(max(version), 0) AS format FROM migrations'))
    .format;
}

/** A migration with such a name changes the directory's tables, which only the first schema has. */
const isOfDirectory = (name: string) => name.endsWith('.directory.sql');

/**
 * Applies the numbered files that the schema has not seen, and says whether there were any. Runs inside the caller's
 * transaction.
 */
export async function migrate(client: pg.ClientBase, upTo = Infinity, { directory = true } = {}): Promise<boolean> {
  await query(client, 'CREATE TABLE IF NOT EXISTS migrations (version int PRIMARY KEY, at timestamptz DEFAULT now())');
  const applied = await formatOf(client);
  if (applied > (await newestFormat())) {
    throw new Refusal(`The database has format ${applied}, from a newer Super-agent; upgrade this one to open it.`);
  }
  const due = (await migrations()).filter(({ version }) => version > applied && version <= upTo);
  for (const { name, version } of due) {
    if (directory || !isOfDirectory(name)) await run(client, await readFile(new URL(name, FOLDER), 'utf8'));
    await UPGRADES.get(version)?.(client);
    await query(client, 'INSERT INTO migrations (version) VALUES ($1)', [version]);
  }
  return due.length > 0;
}
