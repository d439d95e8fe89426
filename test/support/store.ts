/** The store in the test's own process, on a real database, for tests below the full stack. */
import { afterAll, afterEach } from '@jest/globals';
import type { Wakeup } from '../../domain/workflows.js';
import { openDatabase } from '../../store/database.js';
import { copyEmptyDatabase, embeddedUrl } from './embedded.js';
import { scratch } from './files.js';
import { BIN, Process } from './processes.js';
import { hasSharedPostgres, leaseDatabase } from './shared.js';
import { runSql } from './sql.js';
import { until } from './wait.js';

export interface EmptyDatabase {
  url: string;
  remove(): Promise<void>;
}

/** An embedded database that a process of its own serves, as it does under `start`. Nothing is migrated in it. */
export async function serveEmbeddedDatabase(): Promise<EmptyDatabase> {
  const home = scratch();
  await copyEmptyDatabase(home);
  const server = new Process([process.execPath, '--liftoff-only', BIN, 'database'], {
    cwd: home,
    env: { SUPER_AGENT_HOME: home },
  });
  const url = embeddedUrl(home);
  await until('the embedded database', () => runSql(url, 'SELECT').then(Boolean, () => false));
  return { url, remove: async () => void (await server.stop()) };
}

/** A database in the shared PostgreSQL, or an embedded one where there is none. Nothing is migrated in it. */
export async function createEmptyDatabase(): Promise<EmptyDatabase> {
  if (!hasSharedPostgres) return serveEmbeddedDatabase();
  const lease = await leaseDatabase();
  return { url: lease.env.DATABASE_URL, remove: () => lease.release() };
}

/** Migrates the database and opens it, as each of an instance's processes does. */
export async function openStore(url: string, onWakeup: (wakeup: Wakeup) => void = () => {}) {
  let isClosed = false;
  const db = await openDatabase({
    url,
    redact: (text) => text,
    onWakeup,
    onConnectionLost(error) {
      // The pool does not wait for its connections to end, so removing the database can still cut one off.
      if (!isClosed) throw error;
    },
  });
  return {
    ...db,
    close() {
      isClosed = true;
      return db.close();
    },
  };
}

export interface TestStore {
  db: Awaited<ReturnType<typeof openStore>>;
  url: string;
  /** What committed transactions have woken so far. */
  wakeups: Wakeup[];
  /** Runs a statement beside the store. */
  sql: <Row extends object>(statement: string, values?: unknown[]) => Promise<Row[]>;
}

/** Makes stores, and has the given hook of jest remove them. */
function storesRemovedBy(hook: (cleanUp: () => Promise<void>) => void): () => Promise<TestStore> {
  const cleanUps: (() => Promise<void>)[] = [];
  hook(async () => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  });
  return async () => {
    const database = await createEmptyDatabase();
    cleanUps.push(() => database.remove());
    const { url } = database;
    const wakeups: Wakeup[] = [];
    const db = await openStore(url, (wakeup) => wakeups.push(wakeup));
    cleanUps.push(() => db.close());
    return { db, url, wakeups, sql: (statement, values) => runSql(url, statement, values) };
  };
}

/** One fresh, migrated store for all the tests of a file. Await it at the top of the file. */
export const useStore = (): Promise<TestStore> => storesRemovedBy(afterAll)();

/** A fresh, migrated store for each test that asks for one. */
export const useStores = (): (() => Promise<TestStore>) => storesRemovedBy(afterEach);
