/** Databases and namespaces in the servers that shared-servers.js has started for this run. */
import { randomBytes } from 'node:crypto';
import { Connection } from '@temporalio/client';
import { runSql } from './sql.js';

/** Unset where PostgreSQL is not installed. Both are unset in benchmarks and the other runs that are not test suites. */
const { TEST_POSTGRES_FOLDER, TEST_TEMPORAL_ADDRESS } = process.env;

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

const ONE_DAY_S = 86_400;
/** NAMESPACE_STATE_DELETED in Temporal's API. */
const DELETED = 3;

export async function leaseNamespace(): Promise<Lease<'TEMPORAL_ADDRESS' | 'TEMPORAL_NAMESPACE'>> {
  const [address, namespace] = [TEST_TEMPORAL_ADDRESS!, newName()];
  const connection = Connection.lazy({ address });
  await connection.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: { seconds: ONE_DAY_S as never },
  });
  return {
    env: { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace },
    // The mark ends the server's own workers, which would keep the Schedules firing. Erasing the histories would only cost time.
    async release() {
      await connection.workflowService.updateNamespace({ namespace, updateInfo: { state: DELETED } });
      await connection.close();
    },
  };
}
