import { Context } from '@temporalio/activity';
import {
  type ActivityInterceptorsFactory,
  DefaultLogger,
  NativeConnection,
  type NativeConnectionOptions,
  Runtime,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import { messageOf, Refusal } from '../domain/errors.js';
import { USUAL_TEMPORAL_PORT } from './addresses.js';
import { type Bridge, withBridge } from './bridge.js';
import { log, logContext } from './log.js';
import { type Part, STOP_TIMEOUT_MS } from './part.js';
import { RunningActivities } from './running-activities.js';
import { waitFor } from './wait-for.js';
import { targetOfAddress } from './proxy.js';

/** An activity sends this many heartbeats in each time-out, so that two of them may be late. */
const HEARTBEATS_PER_TIMEOUT = 3;
/** Activities mostly wait, for a model or a command. The Worker slots are the real limit. */
const MAX_ACTIVITIES = 2000;

const heartbeating: ActivityInterceptorsFactory = (context: Context) => ({
  inbound: {
    async execute(input, next) {
      const timer = setInterval(() => context.heartbeat(), context.info.heartbeatTimeoutMs! / HEARTBEATS_PER_TIMEOUT);
      try {
        const workflow = context.info.workflowExecution?.workflowId;
        return await logContext.run({ workflow, ticket: /(tkt|sub)_\w+/.exec(workflow ?? '')?.[0] }, () => next(input));
      } finally {
        clearInterval(timer);
      }
    },
  },
});

async function connect(server: NativeConnectionOptions, namespace: string, bridge?: Bridge): Promise<NativeConnection> {
  const opened = await NativeConnection.connect({
    ...server,
    proxy: bridge && { type: 'http-connect', targetHost: bridge.address, basicAuth: bridge.login },
  }).catch((cause: unknown) => {
    // Node's TLS accepts such a certificate, so no earlier check has found it.
    if (!messageOf(cause).includes('CaUsedAsEndEntity')) throw cause;
    throw new Refusal(
      `${server.address} shows an authority's certificate as its own, which Temporal's workers refuse; give it one with CA:FALSE.`,
    );
  });
  await opened.workflowService.describeNamespace({ namespace }).catch(async (error: unknown) => {
    await opened.close();
    throw error;
  });
  return opened;
}

/**
 * Starts a Temporal worker whose activities all heartbeat, and name their workflow and Ticket in the log. When it is
 * stopped it takes no more tasks, and cancels its activities once their time is up.
 */
export async function startTemporalWorker(
  server: NativeConnectionOptions & { address: string; remedy: string; quiet?: boolean },
  options: WorkerOptions & { namespace: string },
): Promise<Part> {
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', ({ level, message, meta }) => {
      const { error, taskToken, ...rest } = meta ?? {};
      log[server.quiet && !meta?.activityType ? 'debug' : level === 'ERROR' ? 'error' : 'warn'](
        { ...rest, err: error as unknown },
        message,
      );
    }),
    telemetryOptions: { logging: { filter: { core: 'WARN' }, forward: {} } },
  });
  const target = targetOfAddress(server.address, USUAL_TEMPORAL_PORT);
  const connection = await waitFor(`Temporal at ${server.address}`, server.remedy, () =>
    withBridge(target, (bridge) => connect(server, options.namespace, bridge)),
  );
  const activities = new RunningActivities();
  const worker = await Worker.create({
    connection,
    // The process ends long before this, and `activities` does the cancelling.
    shutdownGraceTime: '1 day',
    maxConcurrentActivityTaskExecutions: MAX_ACTIVITIES,
    // Cancellation reaches an activity only with a heartbeat that is really sent.
    maxHeartbeatThrottleInterval: '1s',
    interceptors: { activity: [heartbeating, activities.interceptor] },
    ...options,
  });
  const finished = worker.run();
  return {
    finished,
    async stop(timeIsUp) {
      worker.shutdown();
      if (timeIsUp.aborted) activities.cancel();
      else timeIsUp.addEventListener('abort', () => activities.cancel());
      // A worker that cannot reach Temporal does not finish, though it has nothing left to do.
      await Promise.race([finished, activities.idleFor(STOP_TIMEOUT_MS)]);
    },
  };
}
