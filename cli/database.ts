/** The database, for commands that work while the instance is stopped. */
import { existsSync, rmSync } from 'node:fs';
import pg from 'pg';
import { messageOf, Refusal } from '../domain/errors.js';
import { databaseUrl } from '../runtime/database-address.js';
import { type Environment, inHome } from '../runtime/environment.js';
import { privateFolder } from '../runtime/files.js';
import { isLocked } from '../runtime/lock.js';
import { bareSession } from '../store/bare-session.js';
import type { Store } from '../store/database.js';
import { migrate } from '../store/migrate.js';
import { settingsTable } from '../store/settings/settings.js';
import { query, StoreUnavailable } from '../store/sql.js';
import { BEGIN } from '../store/transactions.js';

const CONNECT_TIMEOUT_MS = 10_000;

/** Serves the embedded database from this process, unless a running instance does. */
async function serveIfStopped(env: Environment) {
  if (env.DATABASE_URL || isLocked(inHome(env, 'database.lock'))) return undefined;
  return (await import('./embedded/database.js')).startDatabase(env);
}

/** Runs `work` on one connection, without migrating the database. */
export async function withConnection<T>(env: Environment, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const served = await serveIfStopped(env);
  const client = new pg.Client({ connectionString: databaseUrl(env), connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  let lost: Error | undefined;
  client.on('error', (error) => (lost = error));
  try {
    await client.connect().catch((cause: unknown) => {
      const remedy = env.DATABASE_URL ? 'check DATABASE_URL' : 'try again once Super-agent has started or stopped';
      throw new Refusal(`Cannot reach the database (${messageOf(cause)}); ${remedy}.`, { cause });
    });
    return await work(client);
  } catch (cause) {
    if (!(cause instanceof pg.DatabaseError || cause instanceof StoreUnavailable)) throw cause;
    throw new Refusal(`The database failed (${messageOf(lost ?? cause)}), and is as it was.`, { cause });
  } finally {
    await client.end();
    await served?.stop();
  }
}

/** An embedded database that was made for the work is removed again if that fails. */
export async function withNewDatabase<T>(env: Environment, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const folder = inHome(env, 'database');
  if (env.DATABASE_URL || existsSync(folder)) return withConnection(env, work);
  await (await import('./embedded/pglite.js')).createPglite(folder);
  return withConnection(env, work).catch((error: unknown) => {
    rmSync(folder, { recursive: true });
    throw error;
  });
}

/** One transaction on the settings of an instance that is stopped. Its next start takes up what has changed. */
export function withSettings<T>(env: Environment, work: (table: Store['settings']) => Promise<T>): Promise<T> {
  privateFolder(env.SUPER_AGENT_HOME);
  return withNewDatabase(env, async (client) => {
    await query(client, BEGIN);
    await migrate(client);
    const result = await work(settingsTable(bareSession(client)));
    await query(client, 'COMMIT');
    return result;
  });
}
