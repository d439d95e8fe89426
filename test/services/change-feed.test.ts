import { join } from 'node:path';
import { describe, expect, jest, test } from '@jest/globals';
import pg from 'pg';
import { FEED_TOPICS } from '../../domain/changes.js';
import { Refusal } from '../../domain/errors.js';
import { createChangeFeed } from '../../store/change-feed.js';
import { changesView } from '../../store/changes.js';
import { BEGIN } from '../../store/transactions.js';
import { scratch } from '../support/files.js';
import { startPostgres } from '../support/postgres.js';
import { freePorts, Process } from '../support/processes.js';
import { startRelay } from '../support/relay.js';
import { until } from '../support/wait.js';
import { changeSettings, feedCases, presenceAt } from '../system/change-feed/cases.js';
import { record, useDatabase } from '../system/change-feed/database.js';

const database = useDatabase(startPostgres);
const QUICK = { pollMs: 20, pingMs: 50, timeoutMs: 2000 };

const portOf = (url: string) => Number(new URL(url).port);
const withPort = (port: number) => Object.assign(new URL(database.server().url), { port }).href;

/** Returns its address. */
async function startPgBouncer(): Promise<string> {
  const port = await freePorts();
  const { url } = database.server();
  const folder = scratch({
    'pgbouncer.ini': [
      '[databases]',
      `* = host=127.0.0.1 port=${portOf(url)} user=${new URL(url).username}`,
      '[pgbouncer]',
      'listen_addr = 127.0.0.1',
      `listen_port = ${port}`,
      'unix_socket_dir =',
      'auth_type = any',
      'pool_mode = transaction',
      // It refuses to run as root.
      process.getuid?.() === 0 ? 'user = nobody' : '',
    ].join('\n'),
  });
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const pooler = new Process(['pgbouncer', join(folder, 'pgbouncer.ini')], { cwd: folder, env });
  database.atEnd(() => pooler.stop('SIGKILL'));
  await pooler.printed('process up');
  return withPort(port);
}

describe('on PostgreSQL', () => {
  feedCases(database);

  test('presence and the feed go on while another process holds the write lock', async () => {
    const [db, holder] = [await database.open(), await database.connect()];
    const announce = await presenceAt(database, db);
    const other = await database.open();
    await holder.query(BEGIN);
    await announce();
    await record(other.feed);
    expect((await holder.query('COMMIT')).command).toBe('COMMIT');
  });

  test('a refusal or a failed statement keeps its connection, and frees the lock', async () => {
    const [db, observer] = [await database.open(), await database.connect()];
    const lockHolders = async () =>
      (await observer.query<{ pid: number }>("SELECT pid FROM pg_locks WHERE locktype = 'advisory'")).rows;
    const before = await db.transaction(lockHolders);
    expect(before).toHaveLength(1);

    await expect(db.transaction(() => Promise.reject(new Refusal('refused')))).rejects.toThrow('refused');
    expect(await lockHolders()).toEqual([]);
    await expect(db.transaction((tx) => tx.deliveries.add('router', 'trg_none'))).rejects.toThrow('foreign key');
    expect(await db.transaction(lockHolders)).toEqual(before);
  });

  test('work that outlives its refused transaction cannot touch the next one', async () => {
    const db = await database.open();
    let late!: () => Promise<unknown>[];
    const refused = db.transaction((tx) => {
      late = () => [tx.problems.set('late', 'Too late.'), tx.attempt(() => Promise.resolve())];
      return Promise.reject(new Refusal('refused'));
    });
    await expect(refused).rejects.toThrow('refused');
    const outcome = { status: 'rejected', reason: new Error('Its transaction is over.') };
    expect(await db.transaction(() => Promise.allSettled(late()))).toEqual([outcome, outcome]);
  });

  test('a listening connection that dies without a word is replaced, and meanwhile the feed polls', async () => {
    const db = await database.open();
    const relay = await startRelay(portOf(database.server().url));
    const onConnectionLost = jest.fn();
    const feed = createChangeFeed(db.read.changes, { url: withPort(relay.port), onConnectionLost }, QUICK);
    database.atEnd(() => [feed.close(), relay.close()]);
    const { hear } = await record(feed);

    relay.cut();
    await changeSettings(db);
    await hear(...FEED_TOPICS);
    expect(onConnectionLost).toHaveBeenCalledTimes(1);
    relay.mend();
    await hear(...FEED_TOPICS);
    await changeSettings(db);
    expect(await hear('settings')).toEqual(['settings']);
  });

  test('behind PgBouncer in transaction mode it says so once, and polls for what has been committed', async () => {
    const [db, writer] = [await database.open(), await database.connect()];
    const url = await startPgBouncer();
    const pool = new pg.Pool({ connectionString: url });
    database.atEnd(() => pool.end());
    // The store prepares its statements, which PgBouncer allows only from 1.21 on. Debian 12 has 1.18.
    const sql = async <Row>(parts: TemplateStringsArray, ...values: unknown[]) =>
      (
        await pool.query(
          parts.reduce((start, part, index) => `${start}$${index}${part}`),
          values,
        )
      ).rows as Row[];
    const changes = changesView({ sql, space: '' });
    const options = { url, onConnectionLost: jest.fn(), onPooler: jest.fn() };
    const feed = createChangeFeed(changes, options, QUICK);
    database.atEnd(() => feed.close());
    const { heard, hear } = await record(feed);

    await changeSettings(db);
    expect((await hear('settings')).filter((topic) => topic !== 'inspections')).toEqual(['settings']);

    await writer.query(`${BEGIN}; INSERT INTO problems VALUES ('slow', 'A slow commit.')`);
    await until(
      'the feed to wait',
      async () => (await writer.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount,
    );
    expect(heard.topics).not.toContain('system');
    await writer.query('COMMIT');
    await hear('system');
    expect(options.onPooler).toHaveBeenCalledTimes(1);
    expect(options.onConnectionLost).not.toHaveBeenCalled();
  });
});
