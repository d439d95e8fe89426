import pg from 'pg';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import { madeSpaces } from '../spaces/made.js';
import { sqlOn } from '../sql.js';
import { sqlInSpace } from '../transactions.js';

const CONNECT_TIMEOUT_MS = 10_000;

/** Makes each space's next sweep create every routine's timer or Schedule again, after Temporal has lost its state. */
export async function resyncRoutines(url: string): Promise<void> {
  const pool = new pg.Pool({ connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT_MS, max: 1 });
  try {
    // A space that is broken keeps no other from its routines.
    const outcomes = await Promise.allSettled(
      [FIRST_SPACE, ...(await madeSpaces(pool))].map((space) => {
        const sql = space === FIRST_SPACE ? sqlOn(pool) : sqlInSpace(pool, space);
        return sql`UPDATE routines SET synced = false WHERE active`;
      }),
    );
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failure) throw failure.reason;
  } finally {
    await pool.end();
  }
}
