import pg from 'pg';
import type { ChangeFeed } from '../domain/changes.js';
import { Refusal } from '../domain/errors.js';
import type { Redact } from '../domain/secrets.js';
import type { Wakeup } from '../domain/workflows.js';
import { createChangeFeed, type FeedOptions } from './change-feed.js';
import { migrate } from './migrate.js';
import { sharedWhileWaiting } from './shared-reads.js';
import { query, type Sql, sqlOn } from './sql.js';
import { storeOn } from './tables.js';
import { createTransactionQueue, withSavepoint } from './transactions.js';

export type Store = ReturnType<typeof storeOn>;

/** A role asks for the slice that it needs, and the compiler keeps it from the rest. */
export type Slice<Tables extends keyof Store> = Pick<Store, Tables>;

export type Transaction<Tables extends keyof Store> = Slice<Tables> & {
  /** If the work throws, its own changes are undone and the transaction goes on. */
  attempt<T>(work: () => Promise<T>): Promise<T>;
};

export interface Database<Tables extends keyof Store = keyof Store> {
  /**
   * Runs each statement alone, without the write lock. Never use it inside a transaction: the embedded database serves
   * one session at a time.
   */
  read: Slice<Tables>;
  transaction<T>(work: (tx: Transaction<Tables>) => Promise<T>): Promise<T>;
  feed: ChangeFeed;
}

export interface DatabaseOptions extends FeedOptions {
  redact: Redact;
  onWakeup: (wakeup: Wakeup) => void;
}

/** This limit keeps a frozen process from holding the write lock. */
const IDLE_IN_TRANSACTION_MS = 30_000;
const CONNECT_TIMEOUT_MS = 10_000;
const QUERY_TIMEOUT_MS = 60_000;
/** Idle connections are kept, because a new one has to prepare its statements again. */
const KEEP_CONNECTION_MS = 300_000;

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

export async function openDatabase(options: DatabaseOptions) {
  const { url, redact, onWakeup, onConnectionLost } = options;
  const pool = new pg.Pool({
    connectionString: url,
    types,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    idleTimeoutMillis: KEEP_CONNECTION_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    idle_in_transaction_session_timeout: IDLE_IN_TRANSACTION_MS,
  });
  pool.on('connect', (client) => client.on('error', onConnectionLost));
  pool.on('error', onConnectionLost);

  const inTransaction = createTransactionQueue(pool);
  const read = storeOn({ sql: sqlOn(pool), redact, wake: onWakeup, newestSettings: sharedWhileWaiting() });
  const feed = createChangeFeed(read.changes, options);

  const database: Database = {
    read,
    feed,

    async transaction(work) {
      const wakeups: Wakeup[] = [];
      const result = await inTransaction(async ({ client, newestSettings }) => {
        let over = false;
        // Work that outlives its failed transaction must not reach the next one on the same connection.
        const unlessOver = <T>(run: () => Promise<T>) =>
          over ? Promise.reject(new Error('Its transaction is over.')) : run();
        const sql: Sql = (...statement) => unlessOver(() => sqlOn(client)(...statement));
        const execute = (statement: string) => unlessOver(() => query(client, statement));
        try {
          return await work({
            ...storeOn({ sql, redact, newestSettings, wake: (wakeup) => wakeups.push(wakeup) }),
            attempt(part) {
              const before = wakeups.length;
              return withSavepoint(execute, 'attempt', part).catch((error: unknown) => {
                wakeups.length = before;
                throw error;
              });
            },
          });
        } finally {
          over = true;
        }
      });
      wakeups.forEach(onWakeup);
      return result;
    },
  };

  try {
    await inTransaction(({ client }) => migrate(client));
  } catch (error) {
    await pool.end();
    if (!(error instanceof pg.DatabaseError)) throw error;
    throw new Refusal(`PostgreSQL refused (${error.message}); check the user, password and database in DATABASE_URL.`);
  }
  return {
    ...database,
    close() {
      feed.close();
      return pool.end();
    },
  };
}
