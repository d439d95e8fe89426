import { Client, Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';
import { Refusal } from '../domain/errors.js';
import { FIRST_SPACE } from '../domain/spaces/keys.js';
import { SLOTS_QUERY, workflowId } from '../domain/workflows.js';
import { temporalAddress, USUAL_TEMPORAL_PORT } from './addresses.js';
import { type Bridge, withBridge } from './bridge.js';
import type { Environment } from './environment.js';
import { tellOperator } from './part.js';
import { hostAndPort, type Target, targetOfAddress } from './proxy.js';
import { faultOfLogin, faultOfTls } from './temporal-diagnosis.js';
import { connectionOptions, securityOf } from './temporal-security.js';
import { waitFor } from './wait-for.js';

export const CHECK_ADDRESS = 'check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE';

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

const CONNECT_DEADLINE_MS = 10_000;

/** A workflow that is continuing as new turns signals away for a moment. The default would wait a second. */
const retrySoon = makeGrpcRetryInterceptor(defaultGrpcRetryOptions({ initialIntervalMs: () => 25, maxAttempts: 8 }));

/** One attempt to connect. It throws a Refusal if the variables are at fault, so that waiting would not help. */
export async function openClient(env: Environment): Promise<Client> {
  const address = temporalAddress(env);
  const namespace = env.TEMPORAL_NAMESPACE;
  const target = targetOfAddress(address, USUAL_TEMPORAL_PORT);
  const security = securityOf(env);

  async function connect(bridge?: Bridge): Promise<Client> {
    const options = { ...routeTo(target, bridge), ...connectionOptions(security, namespace) };
    const connection = Connection.lazy({ ...options, interceptors: [retrySoon] });
    try {
      await connection.withDeadline(Date.now() + CONNECT_DEADLINE_MS, () =>
        connection.workflowService.describeNamespace({ namespace }),
      );
      return new Client({ connection, namespace });
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  function refuseFor(fault: string | undefined): void {
    if (fault) throw new Refusal(`Temporal at ${address} ${fault}.`);
  }

  if (security.tls) refuseFor(await faultOfTls(target, security));
  try {
    return await withBridge(target, connect);
  } catch (error) {
    refuseFor(faultOfLogin(error, security, namespace));
    if (env.TEMPORAL_ADDRESS && !security.tls) refuseFor(await faultOfTls(target, security));
    throw error;
  }
}

/** A part that waits without a limit says what is refused and goes on trying, since it has to raise the alarm. */
export function connectClient(env: Environment, patienceMs?: number): Promise<Client> {
  let told: string | undefined;
  const attempt = () =>
    openClient(env).catch((error: unknown) => {
      if (patienceMs !== Infinity || !(error instanceof Refusal)) throw error;
      if (error.message !== told) tellOperator((told = error.message));
      throw new Error(error.message, { cause: error });
    });
  return waitFor(`Temporal at ${temporalAddress(env)}`, CHECK_ADDRESS, attempt, patienceMs);
}

const QUERY_DEADLINE_MS = 3000;

/** Only a running Temporal, with a live Temporal worker and a Router workflow, can answer this query. */
export async function askRouter(temporal: Client): Promise<void> {
  await temporal.withDeadline(Date.now() + QUERY_DEADLINE_MS, () =>
    temporal.workflow.getHandle(workflowId(FIRST_SPACE, 'router')).query(SLOTS_QUERY),
  );
}
