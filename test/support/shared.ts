/** Databases and namespaces in the servers that shared-servers.js has started for this run. */
import { randomBytes } from 'node:crypto';
import { runSql } from './sql.js';

/** Unset where PostgreSQL is not installed. All are unset in benchmarks and the other runs that are not test suites. */
const { TEST_POSTGRES_FOLDER, TEST_TEMPORAL_ADDRESS, TEST_TEMPORAL_API } = process.env;

export const hasSharedPostgres = TEST_POSTGRES_FOLDER !== undefined;
export const hasSharedTemporal = TEST_TEMPORAL_ADDRESS !== undefined;

/** What an instance borrows from a shared server: the variables that lead there, and the way to give it back. */
export interface Lease<Name extends string = string> {
  env: Record<Name, string>;
  release(): Promise<void>;
}

const newName = () => `test_${randomBytes(6).toString('hex')}`;
const urlOf = (database: string) => `postgres://agent@localhost/${database}?host=${TEST_POSTGRES_FOLDER}`;

/** An empty database, in which nothing has been migrated. */
export async function leaseDatabase(): Promise<Lease<'DATABASE_URL'>> {
  const name = newName();
  await runSql(urlOf('postgres'), `CREATE DATABASE ${name}`);
  return {
    env: { DATABASE_URL: urlOf(name) },
    release: async () => void (await runSql(urlOf('postgres'), `DROP DATABASE ${name} WITH (FORCE)`)),
  };
}

/** Temporal's HTTP API spares each test file the loading of its client. */
async function askTemporal(path: string, body: object): Promise<void> {
  const response = await fetch(TEST_TEMPORAL_API + path, { method: 'POST', body: JSON.stringify(body) });
  const answer = await response.text();
  if (!response.ok) throw new Error(`Temporal answered ${path} with ${response.status}: ${answer}`);
}

export async function leaseNamespace(): Promise<Lease<'TEMPORAL_ADDRESS' | 'TEMPORAL_NAMESPACE'>> {
  const namespace = newName();
  await askTemporal('/namespaces', { namespace, workflowExecutionRetentionPeriod: '86400s' });
  return {
    env: { TEMPORAL_ADDRESS: TEST_TEMPORAL_ADDRESS!, TEMPORAL_NAMESPACE: namespace },
    // The mark ends the server's own workers, which would keep the Schedules firing. Erasing the histories would only cost time.
    release: () => askTemporal(`/namespaces/${namespace}/update`, { updateInfo: { state: 'NAMESPACE_STATE_DELETED' } }),
  };
}
