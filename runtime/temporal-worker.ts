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
import { log, logContext } from './log.js';
import type { Part } from './part.js';
import { waitFor } from './patience.js';

/** So that two may be late. */
const HEARTBEATS_PER_TIMEOUT = 3;
/** Activities mostly wait, for a model or a command. Real limits are the Worker slots. */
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

/** Starts a Temporal worker whose activities all heartbeat, and name their workflow and Ticket in the log. */
export async function startTemporalWorker(
  server: NativeConnectionOptions & { remedy: string; quiet?: boolean },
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
  const { namespace } = options;
  const connection = await waitFor(`Temporal at ${server.address}`, server.remedy, async () => {
    const opened = await NativeConnection.connect(server);
    await opened.workflowService.describeNamespace({ namespace }).catch(async (error: unknown) => {
      await opened.close();
      throw error;
    });
    return opened;
  });
  const worker = await Worker.create({
    connection,
    maxConcurrentActivityTaskExecutions: MAX_ACTIVITIES,
    // Cancellation reaches an activity only with a heartbeat that is really sent.
    maxHeartbeatThrottleInterval: '1s',
    interceptors: { activity: [heartbeating] },
    ...options,
  });
  const finished = worker.run();
  return {
    finished,
    async stop() {
      worker.shutdown();
      await finished;
    },
  };
}
