import type { Client } from '@temporalio/client';
import { channels } from '../channels/index.js';
import { reservedWorkers } from '../domain/settings.js';
import type { ServerActivities, Wakeup } from '../domain/workflows.js';
import type { Endpoints } from '../runtime/endpoints.js';
import type { Environment } from '../runtime/environment.js';
import type { Database } from '../store/database.js';
import { callMcp } from './mcp/call.js';
import type { McpServers } from './mcp/servers.js';
import { tendMachine } from './on-demand.js';
import { judge } from './router/candidates.js';
import { route } from './router/round.js';
import { fireRoutine, tendRoutine } from './routines.js';
import { sendNext } from './send.js';
import { sweep } from './sweep.js';
import { step } from './worker/step.js';

interface Dependencies {
  env: Environment;
  db: Database;
  temporal: Client;
  endpoints: Endpoints;
  mcp: McpServers;
  wake: (wakeup: Wakeup) => void;
}

export function createActivities({ env, db, temporal, endpoints, mcp, wake }: Dependencies): ServerActivities {
  return {
    route: () => route(db, endpoints.router),
    judge: () => judge(db, endpoints.router),
    grantSlots: () =>
      db.transaction(async (tx) => {
        const settings = await tx.settings.current();
        return tx.lifecycle.grantSlots(settings.limits.workers, reservedWorkers(settings));
      }),
    step: (ticket) => step(db, { endpoint: endpoints.worker, mcp }, ticket),
    callMcp: (job) => callMcp(db, mcp, wake, job),
    tendRoutine: (routine) => tendRoutine(db, temporal, routine),
    fireRoutine: (routine, nowMs) => fireRoutine(db, routine, nowMs),
    tendMachine: (machine) => tendMachine(db, env, machine),
    sendNext: (thread) => sendNext(db, channels, thread),
    sweep: (afterRestart) => sweep(db, wake, afterRestart),
  };
}
