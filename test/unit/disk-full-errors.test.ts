import { expect, test } from '@jest/globals';
import pg from 'pg';
import { assessFailure } from '../../activities/conversation/failures.js';
import { DiskFull, query } from '../../store/sql.js';
import { asActivity } from '../support/activity.js';
import { useStore } from '../support/store.js';

const { url } = await useStore();

test("a PostgreSQL server's full disk is named, and a step that meets it is tried again once a minute", async () => {
  const pool = new pg.Pool({ connectionString: url });
  const error = await query(pool, 'DO $$ BEGIN RAISE disk_full; END $$').catch((caught: unknown) => caught);
  await pool.end();
  expect(error).toBeInstanceOf(DiskFull);
  await expect(asActivity(() => Promise.resolve(assessFailure(error, 'router')), 20)).rejects.toMatchObject({
    message: expect.stringContaining('The disk is full'),
    nextRetryDelay: 60_000,
  });
});
