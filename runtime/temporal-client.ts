import { Client, Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';
import { SLOTS_QUERY, workflowId } from '../domain/workflows.js';
import { temporalAddress } from './addresses.js';
import type { Environment } from './environment.js';
import { waitFor } from './patience.js';

export async function connectClient(env: Environment, patienceMs?: number): Promise<Client> {
  const address = temporalAddress(env);
  const namespace = env.TEMPORAL_NAMESPACE;
  // A workflow that is continuing as new turns signals away for a moment. The default would wait a second.
  const retrySoon = makeGrpcRetryInterceptor(defaultGrpcRetryOptions({ initialIntervalMs: () => 25, maxAttempts: 8 }));

  return waitFor(
    `Temporal at ${address}`,
    'check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE',
    async () => {
      // gRPC's own reconnection backs off to minutes, which would outlast a restart of the server.
      const channelArgs = { 'grpc.initial_reconnect_backoff_ms': 100, 'grpc.max_reconnect_backoff_ms': 1000 };
      const connection = Connection.lazy({ address, interceptors: [retrySoon], channelArgs });
      try {
        await connection.workflowService.describeNamespace({ namespace });
        return new Client({ connection, namespace });
      } catch (error) {
        await connection.close();
        throw error;
      }
    },
    patienceMs,
  );
}

const QUERY_DEADLINE_MS = 3000;

/** Only a running Temporal, with a live Temporal worker and a Router workflow, can answer this. */
export async function askRouter(temporal: Client): Promise<void> {
  await temporal.withDeadline(Date.now() + QUERY_DEADLINE_MS, () =>
    temporal.workflow.getHandle(workflowId('router')).query(SLOTS_QUERY),
  );
}
