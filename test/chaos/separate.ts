/** Each part alone, on real PostgreSQL: two APIs behind a balancer, two Temporal workers, and one of the rest. */
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../support/files.js';
import { createPostgres } from '../support/postgres.js';
import { descendants, freePorts, Process, type Variables } from '../support/processes.js';
import { startBalancer } from './balancer.js';
import type { Part } from './plan.js';
import { keepRunning } from './restarts.js';
import type { StartTopology } from './topology.js';

export const startSeparate: StartTopology = async (agent) => {
  const postgres = await createPostgres();
  const ports = [agent.port, await freePorts()];
  const temporalPort = agent.port + 1;
  const gateway = await startBalancer(ports.map((port) => port + 3));
  const gatewayUrl = `https://127.0.0.1:${gateway.port}`;
  const homes = { apis: [scratch(), scratch()], daemon: scratch(), temporal: scratch() };
  mkdirSync(join(homes.apis[0]!, 'machine'));
  symlinkSync(join(homes.apis[0]!, 'machine'), join(homes.daemon, 'machine'));

  const own = (args: string[], env: Variables) => keepRunning(() => agent.spawn(args, env));
  const server = (args: string[], home = scratch(), env: Variables = {}) =>
    own(args, {
      SUPER_AGENT_HOME: home,
      DATABASE_URL: postgres.url,
      TEMPORAL_ADDRESS: `127.0.0.1:${temporalPort}`,
      ...env,
    });
  const temporal = [
    ...[process.env.TEST_TEMPORAL_CLI!, 'server', 'start-dev', '--headless', '--log-level', 'warn'],
    ...['--ip', '127.0.0.1', '--port', String(temporalPort)],
    ...['--db-filename', 'temporal.db', '--sqlite-pragma', 'journal_mode=WAL'],
  ];
  // In the order in which they are stopped.
  const parts: Record<Part, ReturnType<typeof keepRunning>[]> = {
    watchdog: [server(['watchdog'])],
    daemon: [
      own(['daemon', '--local', '--sandbox', 'off', '--workspace', agent.options.workspaces![0]!], {
        SUPER_AGENT_HOME: homes.daemon,
        SUPER_AGENT_GATEWAY_URL: gatewayUrl,
      }),
    ],
    worker: [server(['worker']), server(['worker'])],
    api: ports.map((port, n) =>
      server(['api', '--config', agent.settingsFile], homes.apis[n], { SUPER_AGENT_PORT: String(port) }),
    ),
    temporal: [keepRunning(() => new Process(temporal, { cwd: homes.temporal, env: { HOME: homes.temporal } }))],
    database: [keepRunning(postgres.spawn)],
  };

  return {
    ports,
    gatewayUrl,
    // PostgreSQL's backends die with it. A daemon's Jobs are meant to outlive it.
    instances: (part) =>
      parts[part]
        .flatMap((each) => each.pids())
        .map((pid) => [pid, ...(part === 'database' ? descendants(pid).map((child) => child.pid) : [])]),
    async close(logs) {
      for (const [part, instances] of Object.entries(parts)) {
        const printed = await Promise.all(instances.map((each) => each.stop()));
        printed.forEach((log, n) => writeFileSync(join(logs, `${part}-${n + 1}.log`), log));
      }
      gateway.close();
      postgres.remove();
    },
  };
};
