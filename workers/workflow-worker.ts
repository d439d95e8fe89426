import { temporalAddress } from '../runtime/addresses.js';
import type { Environment } from '../runtime/environment.js';
import { built } from '../runtime/installation.js';
import type { Part } from '../runtime/part.js';
import { CHECK_ADDRESS } from '../runtime/temporal-client.js';
import { connectionOptions, securityOf } from '../runtime/temporal-security.js';
import { startTemporalWorker } from '../runtime/temporal-worker.js';

/** Most open Tickets wait for people. A workflow that has left the cache replays a short history when it wakes. */
const MAX_CACHED_WORKFLOWS = 300;

export function startWorkflowWorker(env: Environment, taskQueue: string, activities: object): Promise<Part> {
  return startTemporalWorker(
    {
      address: temporalAddress(env),
      ...connectionOptions(securityOf(env), env.TEMPORAL_NAMESPACE),
      remedy: CHECK_ADDRESS,
    },
    {
      namespace: env.TEMPORAL_NAMESPACE,
      taskQueue,
      workflowBundle: { codePath: built('workflow-bundle.js') },
      activities,
      maxCachedWorkflows: MAX_CACHED_WORKFLOWS,
      // After a crash, a workflow's next task waits this long for the dead process.
      stickyQueueScheduleToStartTimeout: '1s',
    },
  );
}
