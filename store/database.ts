import pg from 'pg';
import type { ChangeFeed } from '../domain/changes.js';
import { Refusal } from '../domain/errors.js';
import type { Redact } from '../domain/secrets.js';
import { FIRST_SPACE } from '../domain/spaces/keys.js';
import type { Wakeup } from '../domain/workflows.js';
import { createChangeFeed, type FeedOptions } from './change-feed.js';
import { changesView } from './changes.js';
import { migrate } from './migrate.js';
import { sharedWhileWaiting } from './shared-reads.js';
import { firstSchemaOf, prepareSpace } from './spaces/prepare.js';
import { createSpaces, type SpacesOf } from './spaces/spaces.js';
import { query, type Sql, sqlOn } from './sql.js';
import { storeOn } from './tables.js';
import { createTransactionQueue, type InTransaction, sqlInSpace, withSavepoint } from './transactions.js';

export type Store = ReturnType<typeof storeOn>;

/** A role asks for the slice that it needs, and the compiler keeps it from the rest. */
export type Slice<Tables extends keyof Store> = Pick<Store, Tables>;

export type Transaction<Tables extends keyof Store> = Slice<Tables> & {
  /** If the work throws, its own changes are undone and the transaction goes on. */
  attempt<T>(work: () => Promise<T>): Promise<T>;
};

/** One space's store. Nothing that is done through it reaches another's. */
export interface Database<Tables extends keyof Store = keyof Store> {
  /** The space's key. */
  space: string;
  /**
   * Runs each statement alone, without the write lock. Never use it inside a transaction: the embedded database serves
   * one session at a time.
   */
  read: Slice<Tables>;
  transaction<T>(work: (tx: Transaction<Tables>) => Promise<T>): Promise<T>;
  feed: ChangeFeed;
}

export type Spaces = SpacesOf<Database>;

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

/** How statements and transactions reach one space. */
interface Access {
  sql: Sql;
  inTransaction: InTransaction;
}

/** A space's schema is made or migrated when it is first used, so one that is broken or locked keeps no part from starting. */
function accessToSpace(pool: pg.Pool, space: string, firstSchema: string): Access {
  const queue = createTransactionQueue(pool, space);
  const sql = sqlInSpace(pool, space);
  let preparing: Promise<void> | undefined;
  const prepared = () =>
    (preparing ??= queue(({ client }) => prepareSpace(client, space, firstSchema)).catch((error: unknown) => {
      preparing = undefined;
      throw error;
    }));
  return {
    sql: (...statement) => prepared().then(() => sql(...statement)),
    inTransaction: (work) => prepared().then(() => queue(work)),
  };
}

function storeOfSpace(space: string, access: Access, { redact, onWakeup }: DatabaseOptions): Omit<Database, 'feed'> {
  const wake = (wakeup: Wakeup) => onWakeup({ space, ...wakeup });
  return {
    space,
    read: storeOn({ space, sql: access.sql, redact, wake, newestSettings: sharedWhileWaiting() }),
    async transaction(work) {
      const wakeups: Wakeup[] = [];
      const result = await access.inTransaction(async ({ client, newestSettings }) => {
        let over = false;
        // Work that outlives its failed transaction must not reach the next one on the same connection.
        const unlessOver = <T>(run: () => Promise<T>) =>
          over ? Promise.reject(new Error('Its transaction is over.')) : run();
        const sql: Sql = (...statement) => unlessOver(() => sqlOn(client)(...statement));
        const execute = (statement: string) => unlessOver(() => query(client, statement));
        try {
          return await work({
            ...storeOn({ space, sql, redact, newestSettings, wake: (wakeup) => wakeups.push(wakeup) }),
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
      wakeups.forEach(wake);
      return result;
    },
  };
}

/** Returns the first space's store, with the way to the others. All of them share one pool of connections. */
export async function openDatabase(options: DatabaseOptions) {
  const { url, onConnectionLost } = options;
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

  const first: Access = { sql: sqlOn(pool), inTransaction: createTransactionQueue(pool, FIRST_SPACE) };
  const firstSchema = await first
    .inTransaction(({ client }) => migrate(client).then(() => firstSchemaOf(client)))
    .catch(async (error: unknown) => {
      await pool.end();
      if (!(error instanceof pg.DatabaseError)) throw error;
      throw new Refusal(
        `PostgreSQL refused (${error.message}); check the user, password and database in DATABASE_URL.`,
      );
    });

  const feed = createChangeFeed(changesView({ space: FIRST_SPACE, sql: first.sql }), options);
  const spaces = createSpaces((space): Database => {
    const store = storeOfSpace(space, space === FIRST_SPACE ? first : accessToSpace(pool, space, firstSchema), options);
    return { ...store, feed: feed.of(space, store.read.changes) };
  });
  return {
    ...spaces.first,
    spaces,
    close() {
      feed.close();
      return pool.end();
    },
  };
}
