import { activitiesInSpaces } from '../activities/in-spaces.js';
import { createActivities } from '../activities/index.js';
import { McpServers } from '../activities/mcp/servers.js';
import { tellOwners } from '../activities/mcp/tell-owners.js';
import { checkEndpoint } from '../activities/model/client.js';
import { connectChannels } from '../channels/index.js';
import { messageOf } from '../domain/errors.js';
import { TASK_QUEUE } from '../domain/workflows.js';
import { connect } from '../runtime/connections.js';
import { endpointsOf, type Endpoint } from '../runtime/endpoints.js';
import type { Environment } from '../runtime/environment.js';
import { log } from '../runtime/log.js';
import { tellOperator, type Part } from '../runtime/part.js';
import { waitFor } from '../runtime/wait-for.js';
import { SearchAttributes } from '../runtime/search-attributes.js';
import { askRouter } from '../runtime/temporal-client.js';
import { openDatabase } from '../store/database.js';
import { startWorkflowWorker } from './workflow-worker.js';

/** A role can work as long as either of its models can. */
const checkRole = (own: Endpoint) => Promise.all([own, ...(own.fallback ? [own.fallback] : [])].map(checkEndpoint));

/** The Temporal worker for every workflow and activity but the daemons' and the Watchdog's. Any number may run at once. */
export async function startWorker(env: Environment): Promise<Part> {
  const endpoints = endpointsOf(env);
  const [{ db, temporal, wake }, problems] = await Promise.all([
    connect(env, openDatabase),
    Promise.all([endpoints.router, endpoints.worker].map(checkRole)),
  ]);
  new Set(problems.flat()).forEach((problem) => problem && tellOperator(problem));
  const blocking = problems.find((ofRole) => ofRole.every(Boolean))?.[0];
  await db.transaction((tx) => tx.problems.set('model', blocking));

  const searchAttributes = new SearchAttributes(temporal, tellOperator);
  await searchAttributes.register();

  const { spaces } = db;
  const outside = await connectChannels(env);
  const worker = await startWorkflowWorker(
    env,
    TASK_QUEUE,
    activitiesInSpaces(spaces, wake, (own, wakeOwn, deleted) => {
      const mcp = new McpServers(env, (note) => tellOwners(own, note));
      deleted.addEventListener('abort', () => mcp.current({ mcp: [] }));
      return createActivities({
        env,
        db: own,
        spaces,
        temporal,
        searchAttributes,
        endpoints,
        mcp,
        outside,
        wake: wakeOwn,
      });
    }),
  );
  await db.read.spaces.restartInAll('router');
  await db.read.spaces.restartInAll('sweep');
  // Like /readyz, readiness waits for the Router. The Tickets can work without it, so a failure is only reported.
  await waitFor('the Router', "see its workflow in Temporal's Web UI", () => askRouter(temporal)).catch(
    (error: unknown) => tellOperator(messageOf(error)),
  );
  log.info('The Temporal worker is running');
  return worker;
}
