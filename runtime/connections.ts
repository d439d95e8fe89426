import { type Redact, redactor } from '../domain/secrets.js';
import type { Wakeup } from '../domain/workflows.js';
import { databaseUrl } from './database-address.js';
import type { Environment } from './environment.js';
import { log, redactInLogs } from './log.js';
import { waitFor } from './wait-for.js';
import { createSender } from './sender.js';
import { connectClient } from './temporal-client.js';
import { serverSecrets } from './tokens.js';

type Open<Db> = (options: {
  url: string;
  redact: Redact;
  onWakeup: (wakeup: Wakeup) => void;
  onConnectionLost: (error: Error) => void;
  onPooler: () => void;
}) => Promise<Db>;

const onPooler = () =>
  log.warn(
    'DATABASE_URL leads to a connection pooler, which may not pass notifications on, so changes are polled. To have them at once, give the API the address of PostgreSQL itself.',
  );

/**
 * Starts to connect to Temporal and the database, each by itself, and joins them: what a transaction wakes is signalled
 * once it commits.
 */
export function beginConnecting<Db>(env: Environment, openDatabase: Open<Db>, patienceMs?: number) {
  const redact = redactor(serverSecrets(env));
  redactInLogs(redact);
  const temporal = connectClient(env, patienceMs);
  const wake = createSender(temporal);
  const url = databaseUrl(env);
  const onConnectionLost = (error: Error) => log.warn({ problem: error.message }, 'Lost a database connection');
  const open = () => openDatabase({ url, redact, onWakeup: wake, onConnectionLost, onPooler });
  return { temporal, db: waitFor('the database', 'check DATABASE_URL', open, patienceMs), wake, redact };
}

export async function connect<Db>(env: Environment, openDatabase: Open<Db>) {
  const connecting = beginConnecting(env, openDatabase);
  const [temporal, db] = await Promise.all([connecting.temporal, connecting.db]);
  return { ...connecting, temporal, db };
}
