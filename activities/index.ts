import { channels } from '../channels/index.js';
import { reservedWorkers } from '../domain/settings.js';
import type { ServerActivities, Wakeup } from '../domain/workflows.js';
import type { Database } from '../store/database.js';
import type { Endpoint } from './model/client.js';
import { judge } from './router/candidates.js';
import { route } from './router/round.js';
import { sendNext } from './send.js';
import { sweep } from './sweep.js';
import { step } from './worker/step.js';

interface Dependencies {
  db: Database;
  endpoints: Record<'router' | 'worker', Endpoint>;
  wake: (wakeup: Wakeup) => void;
}

export function createActivities({ db, endpoints, wake }: Dependencies): ServerActivities {
  return {
    route: () => route(db, endpoints.router),
    judge: () => judge(db, endpoints.router),
    grantSlots: () =>
      db.transaction(async (tx) => {
        const settings = await tx.settings.current();
        return tx.lifecycle.grantSlots(settings.limits.workers, reservedWorkers(settings));
      }),
    step: (ticket) => step(db, endpoints.worker, ticket),
    sendNext: (thread) => sendNext(db, channels, thread),
    sweep: (afterRestart) => sweep(db, wake, afterRestart),
  };
}
