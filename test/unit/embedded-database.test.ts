import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import pg from 'pg';
import { Refusal } from '../../domain/errors.js';
import type { Wakeup } from '../../domain/workflows.js';
import { copyEmptyDatabase } from '../support/embedded.js';
import { scratch } from '../support/files.js';
import { runSql } from '../support/sql.js';
import { openStore, serveEmbeddedDatabase } from '../support/store.js';

/** What a program prints that has the embedded database as `db`, and the number of its syncs as `syncs`. */
async function printedBy(body: string): Promise<number> {
  const home = scratch();
  await copyEmptyDatabase(home);
  const folder = join(home, 'database');
  const built = (name: string) => new URL(`../../dist/cli/${name}.js`, import.meta.url).href;
  const program = `
    import { readdirSync } from 'node:fs';
    import { openPglite } from '${built('pglite')}';
    import { servePglite } from '${built('pglite-server')}';
    let syncs = 0;
    const db = await openPglite(process.argv[1], () => syncs++);
    await db.exec('CREATE TABLE t (n int)');
    ${body}
    await db.close();`;
  return Number(execFileSync(process.execPath, ['--liftoff-only', '--input-type=module', '-e', program, folder]));
}

test('every commit is synced to disk', async () => {
  const syncs = await printedBy(`
    syncs = 0;
    for (let n = 0; n < 20; n++) await db.exec('INSERT INTO t VALUES (1)');
    console.log(String(syncs));`);
  expect(syncs).toBeGreaterThanOrEqual(20);
});

test('a commit that cannot be synced aborts the database, and is never acknowledged', async () => {
  const aborted = await printedBy(`
    const fs = (await import('node:fs')).default;
    fs.fsyncSync = () => { throw new Error('no space left on device'); };
    (await import('node:module')).syncBuiltinESMExports();
    const exit = (number) => { fs.writeSync(1, number); process.exit(0); };
    db.Module.onAbort = () => exit('1');
    await db.exec('INSERT INTO t VALUES (1)').finally(() => exit('0'));`);
  expect(aborted).toBe(1);
});

test('its log does not grow for ever', async () => {
  const segments = await printedBy(`
    const server = servePglite(db, { CHECKPOINT: 20 });
    for (let n = 0; n < 12; n++) await db.exec('INSERT INTO t VALUES (1); SELECT pg_switch_wal()');
    const count = () => readdirSync(process.argv[1] + '/pg_wal').filter((name) => /^[0-9A-F]{24}$/.test(name)).length;
    for (let tries = 0; tries < 500 && count() > 5; tries++) await new Promise((done) => setTimeout(done, 20));
    server.emit('close');
    console.log(String(count()));`);
  expect(segments).toBeLessThanOrEqual(5);
});

test("connections never see one another's queries, errors or unfinished transactions", async () => {
  const database = await serveEmbeddedDatabase();
  const pool = new pg.Pool({ connectionString: database.url });
  try {
    await pool.query('CREATE TABLE t (n int)');
    const work = Array.from({ length: 60 }, async (_, n) => {
      const client = await pool.connect();
      await client.query('BEGIN');
      expect((await client.query('INSERT INTO t VALUES ($1) RETURNING n', [n])).rows).toEqual([{ n }]);
      if (n % 3 === 1) await expect(client.query('SELECT 1 / $1::int', [0])).rejects.toThrow('division by zero');
      if (n % 3 === 0) await client.query('COMMIT');
      client.release(n % 3 !== 0);
    });
    await Promise.all(work);
    expect((await pool.query('SELECT count(*)::int, max(n % 3) FROM t')).rows).toEqual([{ count: 20, max: 0 }]);
  } finally {
    await pool.end();
    await database.remove();
  }
});

test('transactions that wait together share a commit, and each succeeds or fails alone', async () => {
  const database = await serveEmbeddedDatabase();
  const wakeups: Wakeup[] = [];
  const open = () => openStore(database.url, (each) => wakeups.push(each));
  // Two, as two processes prepare the same statements in the one session.
  const stores = [await open(), await open()];
  try {
    const work = Array.from({ length: 40 }, (_, n) =>
      stores[n % 2]!.transaction(async (tx) => {
        const { id: thread } = await tx.threads.named('web', `t${n}`);
        const message = { kind: 'request', event: 'message', author: 'Bo', role: 'member', text: String(n) } as const;
        await tx.deliveries.toRouter(await tx.triggers.add({ thread, ...message }));
        if (n % 5 === 1) throw new Refusal('refused');
        if (n % 5 === 2) await tx.deliveries.add('router', 'trg_none');
        return n;
      }),
    );
    const outcomes = (await Promise.allSettled(work)).map((each) =>
      each.status === 'fulfilled' ? each.value : /refused|foreign key/.exec(String(each.reason))?.[0],
    );
    expect(outcomes).toEqual(work.map((_, n) => [n, 'refused', 'foreign key', n, n][n % 5]));

    const stored = await runSql<{ id: string; text: string; at: Date }>(
      database.url,
      // A delivery's time is that of its transaction, so those of one commit share it.
      'SELECT t.id, t.text, d.at FROM triggers t LEFT JOIN deliveries d ON d.trigger = t.id ORDER BY t.text::int',
    );
    expect(stored.map(({ text }) => Number(text))).toEqual(outcomes.filter(Number.isInteger));
    expect(wakeups.map(({ id }) => id).sort()).toEqual(stored.map(({ id }) => id).sort());
    expect(stored.filter(({ at }) => !at)).toEqual([]);
    expect(new Set(stored.map(({ at }) => Number(at))).size).toBeLessThanOrEqual(4);
  } finally {
    await Promise.all(stores.map((store) => store.close()));
    await database.remove();
  }
});
