import pg from 'pg';
import { Refusal } from '../domain/errors.js';
import type { Redact } from '../domain/secrets.js';
import type { Wakeup } from '../domain/workflows.js';
import { migrate } from './migrate.js';
import { sharedWhileWaiting } from './shared-reads.js';
import { type Sql, sqlOn } from './sql.js';
import { storeOn } from './tables.js';
import { takingTurns, withSavepoint } from './transactions.js';

export type Store = ReturnType<typeof storeOn>;

/** A role asks for the slice that it needs, and the compiler keeps it from the rest. */
export type Slice<Tables extends keyof Store> = Pick<Store, Tables>;

export type Transaction<Tables extends keyof Store> = Slice<Tables> & {
  /** If the work throws, its own changes are undone and the transaction goes on. */
  attempt<T>(work: () => Promise<T>): Promise<T>;
};

export interface Database<Tables extends keyof Store = keyof Store> {
  /** Outside any transaction. Never use it inside one: the embedded database serves one session at a time. */
  read: Slice<Tables>;
  transaction<T>(work: (tx: Transaction<Tables>) => Promise<T>): Promise<T>;
}

export interface DatabaseOptions {
  url: string;
  redact: Redact;
  onWakeup: (wakeup: Wakeup) => void;
  /** A connection broke between queries. The pool replaces it. */
  onConnectionLost: (error: Error) => void;
}

/** Keeps a frozen process from holding up the others. */
const IDLE_IN_TRANSACTION_MS = 30_000;
const CONNECT_TIMEOUT_MS = 10_000;
const QUERY_TIMEOUT_MS = 60_000;
/** A new connection has to prepare its statements again. */
const KEEP_CONNECTION_MS = 300_000;

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

export async function openDatabase({ url, redact, onWakeup, onConnectionLost }: DatabaseOptions) {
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

  const inTransaction = takingTurns(pool);

  const database: Database = {
    read: storeOn({ sql: sqlOn(pool), redact, wake: onWakeup, newestSettings: sharedWhileWaiting() }),

    async transaction(work) {
      const wakeups: Wakeup[] = [];
      const result = await inTransaction(async ({ client, newestSettings }) => {
        let over = false;
        // What a failed transaction had begun beside its failure must not run on in the next one.
        const sql: Sql = (...statement) =>
          over ? Promise.reject(new Error('Its transaction is over.')) : sqlOn(client)(...statement);
        try {
          return await work({
            ...storeOn({ sql, redact, newestSettings, wake: (wakeup) => wakeups.push(wakeup) }),
            attempt(part) {
              const before = wakeups.length;
              return withSavepoint(client, 'attempt', part).catch((error: unknown) => {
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
  return { ...database, close: () => pool.end() };
}
