import type { Client } from '@temporalio/client';
import type { ConnectedChannels } from '../channels/index.js';
import { TEAM } from '../domain/messages/contexts.js';
import { reservedWorkers } from '../domain/settings/settings.js';
import type { ServerActivities, Wakeup } from '../domain/workflows.js';
import { apiUrl } from '../runtime/addresses.js';
import type { Endpoints } from '../runtime/endpoints.js';
import type { Environment } from '../runtime/environment.js';
import type { SearchAttributes } from '../runtime/search-attributes.js';
import type { Database, Spaces } from '../store/database.js';
import { deleteSpace } from './delete-space.js';
import { listen } from './listen.js';
import type { McpServers } from './mcp/servers.js';
import { tendMachine } from './on-demand.js';
import { judgeCandidates } from './router/candidates.js';
import { route } from './router/round.js';
import { fireRoutine, tendRoutine } from './routines.js';
import { sendNext } from './send.js';
import { serve } from './serve.js';
import { sweep } from './sweep.js';
import { expireApprovals, expirePreviews, releaseBudgets } from './timers.js';
import { TicketDisplays } from './ticket-displays.js';
import { step } from './worker/step.js';

interface Dependencies {
  env: Environment;
  db: Database;
  /** This is only for asking another space as a peer, handing it what a Listener has come upon, and deleting it. */
  spaces: Spaces;
  temporal: Client;
  searchAttributes: SearchAttributes;
  endpoints: Endpoints;
  mcp: McpServers;
  outside: ConnectedChannels;
  wake: (wakeup: Wakeup) => void;
}

export function createActivities(dependencies: Dependencies): ServerActivities {
  const { env, db, spaces, temporal, searchAttributes, endpoints, mcp, outside, wake } = dependencies;
  const { channels, forge } = outside;
  const router = { endpoint: endpoints.router, channels };
  const asking = { env, spaces, space: db.space, wake };
  const displays = new TicketDisplays(db.space, db.read, searchAttributes);
  return {
    route: (context = TEAM) => route(db, router, context),
    judge: (context = TEAM) => judgeCandidates(db, router, context),
    grantSlots: (context = TEAM, after = 0) =>
      db.transaction(async (tx) => {
        const settings = await tx.settings.current();
        await tx.lifecycle.grantSlots(settings.limits.workers, reservedWorkers(settings), context);
        return tx.lifecycle.slotChanges(context, after);
      }),
    step: (ticket, shown) =>
      displays.describeStep(ticket, shown, () => step(db, { endpoint: endpoints.worker, mcp }, ticket)),
    serve: (job) => serve(db, { env, mcp, forge, wake }, job),
    // The A2A library is loaded only by an instance that asks a peer.
    tendAsk: async (job) => (await import('./peers/index.js')).tendAsk(db, asking, job),
    followAsk: async (job) => (await import('./peers/index.js')).followAsk(db, asking, job),
    listen: (source) => listen(db, spaces, channels, source),
    tendRoutine: (routine) => tendRoutine(db, temporal, routine),
    fireRoutine: (routine, nowMs) => fireRoutine(db, routine, nowMs),
    tendMachine: (machine) => tendMachine(db, env, machine),
    sendNext: (thread) => sendNext(db, channels, thread, apiUrl(env)),
    expireApprovals: () => expireApprovals(db),
    expirePreviews: () => expirePreviews(db),
    releaseBudgets: (newDay) => releaseBudgets(db, wake, newDay),
    async sweep(afterRestart) {
      await sweep(db, channels, wake, afterRestart);
      await displays.wakeOutdated(temporal, wake, afterRestart);
    },
    deleteSpace: (key) => deleteSpace(spaces, temporal, key),
    ping: () => Promise.resolve(),
  };
}
