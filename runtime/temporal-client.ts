import { Client, Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';
import { SLOTS_QUERY, workflowId } from '../domain/workflows.js';
import { temporalAddress, USUAL_TEMPORAL_PORT } from './addresses.js';
import { type Bridge, withBridge } from './bridge.js';
import type { Environment } from './environment.js';
import { waitFor } from './wait-for.js';
import { hostAndPort, type Target, targetOfAddress } from './proxy.js';

/** Left to itself, gRPC reads only the lower-case variables, and sends even loopback to the proxy that they name. */
function routeTo(target: Target, bridge?: Bridge) {
  const address = hostAndPort(target);
  const tunnel = bridge && {
    'grpc.default_authority': address,
    'grpc.http_connect_target': `dns:${address}`,
    'grpc.http_connect_creds': `${bridge.login.username}:${bridge.login.password}`,
  };
  // gRPC's own reconnection backs off to minutes, which would outlast a restart of the server.
  const backoff = { 'grpc.initial_reconnect_backoff_ms': 100, 'grpc.max_reconnect_backoff_ms': 1000 };
  return { address: bridge?.address ?? address, channelArgs: { 'grpc.enable_http_proxy': 0, ...tunnel, ...backoff } };
}

export async function connectClient(env: Environment, patienceMs?: number): Promise<Client> {
  const address = temporalAddress(env);
  const namespace = env.TEMPORAL_NAMESPACE;
  // A workflow that is continuing as new turns signals away for a moment. The default would wait a second.
  const retrySoon = makeGrpcRetryInterceptor(defaultGrpcRetryOptions({ initialIntervalMs: () => 25, maxAttempts: 8 }));

  const target = targetOfAddress(address, USUAL_TEMPORAL_PORT);

  async function connect(bridge?: Bridge): Promise<Client> {
    const connection = Connection.lazy({ ...routeTo(target, bridge), interceptors: [retrySoon] });
    try {
      await connection.workflowService.describeNamespace({ namespace });
      return new Client({ connection, namespace });
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  const remedy = 'check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE';
  return waitFor(`Temporal at ${address}`, remedy, () => withBridge(target, connect), patienceMs);
}

const QUERY_DEADLINE_MS = 3000;

/** Only a running Temporal, with a live Temporal worker and a Router workflow, can answer this query. */
export async function askRouter(temporal: Client): Promise<void> {
  await temporal.withDeadline(Date.now() + QUERY_DEADLINE_MS, () =>
    temporal.workflow.getHandle(workflowId('router')).query(SLOTS_QUERY),
  );
}
