import { readdir, readFile } from 'node:fs/promises';
import type pg from 'pg';
import { Refusal } from '../domain/errors.js';
import { only, query } from './sql.js';

const FOLDER = new URL('./migrations/', import.meta.url);

/** Applies the numbered files that the database has not seen. Runs inside the caller's transaction. */
export async function migrate(client: pg.ClientBase): Promise<void> {
  await query(client, 'CREATE TABLE IF NOT EXISTS migrations (version int PRIMARY KEY, at timestamptz DEFAULT now())');
  const { applied } = only(
    await query<{ applied: number }>(client, 'SELECT coalesce(max(version), 0) AS applied FROM migrations'),
  );
  const files = (await readdir(FOLDER)).sort().map((name) => ({ name, version: parseInt(name, 10) }));
  if (files.every(({ version }) => version < applied)) {
    throw new Refusal(`The database has format ${applied}, from a newer Super-agent; upgrade this one to open it.`);
  }
  for (const { name, version } of files.filter((file) => file.version > applied)) {
    await query(client, await readFile(new URL(name, FOLDER), 'utf8'));
    await query(client, 'INSERT INTO migrations (version) VALUES ($1)', [version]);
  }
}
