/** The embedded database has one session, so only a real PostgreSQL can show a mistake in the write lock. */
import { afterAll, expect, test } from '@jest/globals';
import type { NewRow } from '../../store/models/transcripts.js';
import { hasSharedPostgres } from '../support/shared.js';
import { createEmptyDatabase, openStore, useStore } from '../support/store.js';
import { until } from '../support/wait.js';

if (!hasSharedPostgres) throw new Error('This suite needs PostgreSQL: install it, and put initdb on the PATH.');

// Each of these stands for a process, with connections and a queue of transactions of its own.
const others: Awaited<ReturnType<typeof openStore>>[] = [];
afterAll(() => Promise.all(others.map((other) => other.close())));
const { db, url, sql } = await useStore();
others.push(...(await Promise.all([openStore(url), openStore(url), openStore(url)])));
const writers = [db, ...others];

const rowOf = (text: string): NewRow[] => [{ entry: { role: 'tool', toolCall: 'call_1', content: text } }];

test('writers that read and then write lose no update', async () => {
  const increments = writers.flatMap((writer) =>
    Array.from({ length: 10 }, () =>
      writer.transaction(async ({ settings }) => {
        const { yaml } = await settings.newest();
        await settings.save(`${yaml}#\n`, 'test');
      }),
    ),
  );
  await Promise.all(increments);
  expect((await db.read.settings.newest()).yaml).toBe('#\n'.repeat(increments.length));
});

test('of several attempts at one step, exactly one is stored and none fails', async () => {
  for (let step = 0; step < 10; step++) {
    const attempts = writers.map((writer, n) =>
      writer.transaction(({ transcripts }) => transcripts.append('steps', step, rowOf(`from ${n}`))),
    );
    expect((await Promise.all(attempts)).filter(Boolean)).toHaveLength(1);
  }
});

test('an open transaction holds up the next writer, who then sees its work, and holds up no reader', async () => {
  let commit: (() => void) | undefined;
  const first = db.transaction(async ({ transcripts }) => {
    await transcripts.append('held', 0, rowOf('first'));
    await new Promise<void>((resolve) => (commit = resolve));
  });
  await until('the first to have written', () => commit);

  let seenBySecond: number | undefined;
  const second = others[0]!.transaction(async ({ transcripts }) => {
    seenBySecond = (await transcripts.context('held')).nextSeq;
  });
  const waiters = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
  await until('the second to wait or end', async () => seenBySecond !== undefined || (await sql(waiters)).length > 0);
  const seenByReader = (await others[1]!.read.transcripts.context('held')).nextSeq;

  commit!();
  await Promise.all([first, second]);
  expect({ seenByReader, seenBySecond }).toEqual({ seenByReader: 0, seenBySecond: 1 });
});

test('processes that start together migrate a new database once', async () => {
  const database = await createEmptyDatabase();
  const opened = await Promise.allSettled(writers.map(() => openStore(database.url)));
  for (const each of opened) if (each.status === 'fulfilled') await each.value.close();
  await database.remove();
  expect(opened.filter(({ status }) => status === 'rejected')).toEqual([]);
});
