import type { Client } from '@temporalio/client';
import type { Outside } from '../channels/index.js';
import { reservedWorkers } from '../domain/settings/settings.js';
import type { ServerActivities, Wakeup } from '../domain/workflows.js';
import type { Endpoints } from '../runtime/endpoints.js';
import type { Environment } from '../runtime/environment.js';
import type { Database } from '../store/database.js';
import { listen } from './listen.js';
import type { McpServers } from './mcp/servers.js';
import { tendMachine } from './on-demand.js';
import { judgeCandidates } from './router/candidates.js';
import { route } from './router/round.js';
import { fireRoutine, tendRoutine } from './routines.js';
import { sendNext } from './send.js';
import { serve } from './serve.js';
import { sweep } from './sweep.js';
import { step } from './worker/step.js';

interface Dependencies {
  env: Environment;
  db: Database;
  temporal: Client;
  endpoints: Endpoints;
  mcp: McpServers;
  outside: Outside;
  wake: (wakeup: Wakeup) => void;
}

export function createActivities({ env, db, temporal, endpoints, mcp, outside, wake }: Dependencies): ServerActivities {
  const { channels, forge } = outside;
  const router = { endpoint: endpoints.router, channels };
  return {
    route: () => route(db, router),
    judge: () => judgeCandidates(db, router),
    grantSlots: () =>
      db.transaction(async (tx) => {
        const settings = await tx.settings.current();
        return tx.lifecycle.grantSlots(settings.limits.workers, reservedWorkers(settings));
      }),
    step: (ticket) => step(db, { endpoint: endpoints.worker, mcp }, ticket),
    serve: (job) => serve(db, { env, mcp, forge, wake }, job),
    listen: (source) => listen(db, channels, source),
    tendRoutine: (routine) => tendRoutine(db, temporal, routine),
    fireRoutine: (routine, nowMs) => fireRoutine(db, routine, nowMs),
    tendMachine: (machine) => tendMachine(db, env, machine),
    sendNext: (thread) => sendNext(db, channels, thread),
    sweep: (afterRestart) => sweep(db, channels, wake, afterRestart),
    ping: () => Promise.resolve(),
  };
}
