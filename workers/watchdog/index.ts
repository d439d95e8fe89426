import { activitiesInSpaces } from '../../activities/in-spaces.js';
import { createWatchdogActivities } from '../../activities/watchdog/index.js';
import { connectChannels } from '../../channels/index.js';
import { WATCHDOG_QUEUE } from '../../domain/workflows.js';
import { beginConnecting } from '../../runtime/connections.js';
import { endpointsOf } from '../../runtime/endpoints.js';
import type { Environment } from '../../runtime/environment.js';
import { log } from '../../runtime/log.js';
import type { Part } from '../../runtime/part.js';
import { openDatabase } from '../../store/database.js';
import { startWorkflowWorker } from '../workflow-worker.js';
import { Sentinel } from './sentinel.js';

/** The Watchdog's process. It waits for Temporal and the database as long as it takes, raising the alarm meanwhile. */
export async function startWatchdog(env: Environment): Promise<Part> {
  const { channels } = await connectChannels(env);
  const stores = beginConnecting(env, openDatabase, Infinity);
  const sentinel = new Sentinel(env, stores, channels);
  let worker: Part | undefined;

  async function work(): Promise<void> {
    const [temporal, { spaces }] = await Promise.all([stores.temporal, stores.db]);

    const endpoint = endpointsOf(env).watchdog;
    const steadyForMs = () => sentinel.steadyForMs();
    worker = await startWorkflowWorker(
      env,
      WATCHDOG_QUEUE,
      activitiesInSpaces(spaces, stores.wake, (db, wake) =>
        createWatchdogActivities({ env, db, temporal, endpoint, channels, wake, steadyForMs }),
      ),
    );
    log.info('The Watchdog is running');
    await worker.finished;
  }

  return { finished: Promise.race([work(), sentinel.watch()]), stop: async (timeIsUp) => worker?.stop(timeIsUp) };
}
