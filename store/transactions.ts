/**
 * A space's transactions take turns. PGlite cannot do otherwise, and with one lock PostgreSQL behaves the same: no deadlocks, no
 * message slipping past a Ticket as it ends, and positions that commit in order. So a transaction waits for nothing but
 * the database. A process's transactions that wait together share a commit, and so one wait for the disk.
 */
import { AsyncResource } from 'node:async_hooks';
import type pg from 'pg';
import { FIRST_SPACE } from '../domain/spaces/keys.js';
import { sharedUnderLock } from './shared-reads.js';
import { beginIn, enter } from './spaces/schemas.js';
import { classify, query, type Session, type Sql, sqlOn, StoreUnavailable } from './sql.js';

export const BEGIN = beginIn(FIRST_SPACE);

/** Groups are bounded, because other processes wait for the lock while one runs. */
const MAX_GROUP = 16;

/** What the transactions that share a commit have in common. */
export interface Group extends Pick<Session, 'newestSettings'> {
  client: pg.ClientBase;
}

interface Waiting {
  work: (group: Group) => Promise<unknown>;
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
}

/** If the work throws, its own changes are undone and the transaction goes on. */
export async function withSavepoint<T>(
  execute: (statement: string) => Promise<unknown>,
  name: string,
  work: () => Promise<T>,
): Promise<T> {
  await execute(`SAVEPOINT ${name}`);
  try {
    return await work();
  } catch (error) {
    await execute(`ROLLBACK TO ${name}`);
    throw error;
  }
}

const connectionFrom = (pool: pg.Pool) =>
  pool.connect().catch((error: unknown) => {
    throw classify(error);
  });

/** Ends a failed transaction. The connection stays in the pool, with its prepared statements, unless it has broken. */
async function rollBack(client: pg.PoolClient, cause: unknown): Promise<void> {
  // Closing a connection rolls its transaction back too.
  if (cause instanceof StoreUnavailable) return client.release(true);
  await client.query('ROLLBACK').then(
    () => client.release(),
    (error: Error) => client.release(error),
  );
}

/** Runs each statement alone in the space, without its write lock. */
export function sqlInSpace(pool: pg.Pool, space: string): Sql {
  return async <Row>(...statement: Parameters<Sql>) => {
    const client = await connectionFrom(pool);
    try {
      await query(client, `BEGIN; ${enter(space)}`);
      const rows = await sqlOn(client)<Row>(...statement);
      await query(client, 'COMMIT');
      client.release();
      return rows;
    } catch (error) {
      await rollBack(client, error);
      throw error;
    }
  };
}

export type InTransaction = <T>(work: (group: Group) => Promise<T>) => Promise<T>;

/** Each transaction succeeds or fails alone, and none is resolved before its commit. */
export function createTransactionQueue(pool: pg.Pool, space: string): InTransaction {
  const waiting: Waiting[] = [];
  let busy = false;

  async function runGroup(client: pg.ClientBase, members: Waiting[]): Promise<void> {
    const group: Group = { client, newestSettings: sharedUnderLock() };
    const execute = (statement: string) => query(client, statement);
    const outcomes = [];
    for (const { work, resolve, reject } of members) {
      try {
        const result = await (members.length > 1 ? withSavepoint(execute, 'member', () => work(group)) : work(group));
        outcomes.push(() => resolve(result));
      } catch (error) {
        if (members.length === 1 || error instanceof StoreUnavailable) throw error;
        outcomes.push(() => reject(error));
      }
    }
    // PostgreSQL answers the COMMIT of a failed transaction with a ROLLBACK, and no error.
    const { command } = await client.query('COMMIT').catch((error: unknown) => {
      throw classify(error);
    });
    if (command !== 'COMMIT') throw new Error('A transaction went on after a failed statement, and was undone.');
    for (const settle of outcomes) settle();
  }

  async function nextGroup(): Promise<void> {
    let client: pg.PoolClient | undefined;
    let members: Waiting[] | undefined;
    try {
      client = await connectionFrom(pool);
      await query(client, beginIn(space));
      members = waiting.splice(0, MAX_GROUP);
      await runGroup(client, members);
      client.release();
    } catch (error) {
      const failed = members ?? waiting.splice(0);
      if (client) await rollBack(client, error);
      for (const { reject } of failed) reject(error);
    }
  }

  async function drain(): Promise<void> {
    busy = true;
    while (waiting.length > 0) await nextGroup();
    busy = false;
  }

  return <T>(work: (group: Group) => Promise<T>) =>
    new Promise<T>((resolve, reject) => {
      waiting.push({ work: AsyncResource.bind(work), resolve: resolve as Waiting['resolve'], reject });
      if (!busy) void drain();
    });
}
