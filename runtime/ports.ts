import { once } from 'node:events';
import { createServer } from 'node:net';
import { hasCode, messageOf, Refusal } from '../domain/errors.js';
import { embeddedPorts, gatewayOf } from './addresses.js';
import type { Environment } from './environment.js';

export function portRefusal(error: unknown, host: string, port: number): Refusal {
  return new Refusal(
    hasCode(error, 'EADDRINUSE')
      ? `Port ${port} is taken; stop what is using it, or set SUPER_AGENT_PORT to the first of four free ports.`
      : `Cannot listen on ${host}:${port} (${messageOf(error)}); check SUPER_AGENT_HOST and SUPER_AGENT_PORT.`,
  );
}

async function requireFreePort(host: string, port: number): Promise<void> {
  const probe = createServer().listen(port, host);
  await once(probe, 'listening').catch((error: unknown) => {
    throw portRefusal(error, host, port);
  });
  await once(probe.close(), 'close');
}

export async function requireFreePorts(env: Environment): Promise<void> {
  await requireFreePort(env.SUPER_AGENT_HOST, env.SUPER_AGENT_PORT);
  await requireFreePort(gatewayOf(env).host, gatewayOf(env).port);
  if (!env.TEMPORAL_ADDRESS)
    for (const port of Object.values(embeddedPorts(env))) await requireFreePort('127.0.0.1', port);
}
