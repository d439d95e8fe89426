/** `start` on a database of the release's format. */
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import pg from 'pg';
import { formatFile } from '../../cli/embedded/format-file.js';
import { formatOf, migrate } from '../../store/migrate.js';
import { type Agent, useAgents } from '../support/agent.js';
import { runSql } from '../support/sql.js';
import { until } from '../support/wait.js';

const newEmbedded = useAgents({ embedded: true });
const newOnSharedServers = useAgents();

/** Works on the database of an instance that is stopped. */
async function inDatabase<T>(agent: Agent, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const server = agent.env.DATABASE_URL ? undefined : agent.spawn(['database']);
  await until('the database', () => runSql(agent.databaseUrl, 'SELECT').then(Boolean, () => false));
  const client = new pg.Client(agent.databaseUrl);
  await client.connect();
  try {
    return await work(client);
  } finally {
    await client.end();
    await server?.stop();
  }
}

describe.each([
  ['the embedded database', newEmbedded],
  ['the database of the suites', newOnSharedServers],
])('on %s', (_name, newAgent) => {
  test('the upgrade comes before any part, changes nothing if it fails, and is done once', async () => {
    const agent = await newAgent();
    rmSync(formatFile(join(agent.home, 'database')), { force: true });
    await inDatabase(agent, async (client) => {
      await migrate(client, 8);
      // The third of the new migrations stumbles over this table.
      await client.query('CREATE TABLE forgotten ()');
    });

    expect(await agent.cli(['start'])).toEqual({
      code: 1,
      output: expect.stringMatching(/^Upgrading the database.*\n.*"forgotten" already exists.*as it was\.\n$/),
    });
    expect(existsSync(join(agent.home, 'logs'))).toBe(false);
    await inDatabase(agent, async (client) => {
      expect(await formatOf(client)).toBe(8);
      await client.query('DROP TABLE forgotten');
    });

    // Each start is stopped as soon as it is past the upgrade. It names a Temporal that is not there, so as to run none.
    const startBriefly = async () => {
      const started = agent.spawn(['start', '--sandbox', 'off'], { TEMPORAL_ADDRESS: `127.0.0.1:${agent.port + 1}` });
      await until('the parts to be started', () => existsSync(join(agent.home, 'logs')));
      await started.stop();
      rmSync(join(agent.home, 'logs'), { recursive: true });
      return started.output;
    };
    expect(await startBriefly()).toContain('Upgrading the database');
    expect(await startBriefly()).not.toContain('Upgrading the database');
  });
});
