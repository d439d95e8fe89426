import pg from 'pg';
import { sqlOn } from '../sql.js';

const CONNECT_TIMEOUT_MS = 10_000;

/** Makes the next sweep create every routine's timer or Schedule again, after Temporal has lost its state. */
export async function resyncRoutines(url: string): Promise<void> {
  const pool = new pg.Pool({ connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  try {
    await sqlOn(pool)`UPDATE routines SET synced = false WHERE active`;
  } finally {
    await pool.end();
  }
}
