/** An instance on PostgreSQL for many people, each of whom writes in their own chat. */
import { afterAll } from '@jest/globals';
import pMap from 'p-map';
import { type Agent, PEOPLE, useAgents } from '../test/support/agent.js';
import { startPostgres } from '../test/support/postgres.js';
import { runSql } from '../test/support/sql.js';
import { until } from '../test/support/wait.js';
import { timeOf } from './report.js';

export const PATIENCE_MS = 1_200_000;

export const nameOf = (n: number): string => `Person ${n}`;

/** The settings for this many people beside the usual two, each with the accounts that a real entry has. */
export const listing = (count: number) => ({
  people: [
    ...PEOPLE,
    ...Array.from({ length: count }, (_, n) => ({
      name: nameOf(n),
      slack: `U${String(n).padStart(10, '0')}`,
      github: `person-${n}`,
      email: `person.${n}@example.test`,
    })),
  ],
});

/** Each instance has the Watchdog, and a PostgreSQL server of its own that counts statements. */
export function useOrganisations() {
  const newAgent = useAgents();
  const servers: Awaited<ReturnType<typeof startPostgres>>[] = [];
  afterAll(() => Promise.all(servers.map((server) => server.close())));
  return async (people: number) => {
    const postgres = await startPostgres(['shared_preload_libraries=pg_stat_statements']);
    servers.push(postgres);
    const agent = await newAgent({
      env: { DATABASE_URL: postgres.url },
      settings: { ...listing(people), watchdog: {} },
    });
    return { agent: await agent.start(), postgres };
  };
}

export async function numberFrom({ databaseUrl }: Agent, query: string): Promise<number> {
  return Number(Object.values((await runSql(databaseUrl, query))[0]!)[0]);
}

/**
 * Each of these people asks a question in their own chat, and this waits until all replies are sent. It returns the
 * time until the last was decided.
 */
export async function askAll(agent: Agent, people: number[]): Promise<number> {
  const replies = (which: string) => numberFrom(agent, `SELECT count(*) FROM outbox WHERE ${which}`);
  const wanted = (await replies('true')) + people.length;
  const untilAll = (which: string) =>
    until(`${wanted} replies`, async () => (await replies(which)) >= wanted, PATIENCE_MS);
  const ask = (person: number, n: number) => agent.say(`What is on my list for day ${n}?`, { author: nameOf(person) });
  const millis = await timeOf(() => pMap(people, ask, { concurrency: 8 }).then(() => untilAll('true')));
  await untilAll("state = 'sent'");
  return millis;
}

export const range = (count: number, from = 0): number[] => Array.from({ length: count }, (_, n) => from + n);
