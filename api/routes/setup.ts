/** The API saves none of the first run's choices: it passes each step to `start`, which decides. */
import type { Request, Router } from 'express';
import { SETUP } from '../../domain/api/setup.js';
import { Problem } from '../../domain/errors.js';
import { PROVIDERS } from '../../domain/models/providers.js';
import { askStart } from '../../runtime/ask-start.js';
import type { Database } from '../../store/database.js';
import { isOperator } from '../auth.js';
import { routes, serve } from '../serve.js';

const CLOSED = { state: 'closed' as const, workspaces: [] };

/** An API that runs as its own process has no `start` to ask. */
const stateOf = () => (process.connected ? askStart('state') : Promise.resolve(CLOSED));

export function setupRoutes(db: Database<'settings'>): Router {
  const { read } = db;

  /** Other owners do not own the server's machine, so the first run is the operator's alone. */
  const maySetUp = async (request: Request) => isOperator(request, await read.settings.whole());

  async function requireOpen(request: Request): Promise<void> {
    if (!(await maySetUp(request)))
      throw new Problem(403, 'Only whoever runs this instance can set it up, with the link that "start" prints.');
    if ((await stateOf()).state !== 'open')
      throw new Problem(
        409,
        'The first run is not open. To change the model or add a folder, run "super-agent init" on the server.',
      );
  }

  return routes(
    serve(SETUP.getSetup, async ({ request }) => ({
      ...((await maySetUp(request)) ? await stateOf() : CLOSED),
      providers: PROVIDERS,
    })),

    serve(SETUP.listSetupModels, async ({ request, body }) => {
      await requireOpen(request);
      return { models: await askStart('models', body) };
    }),

    serve(SETUP.checkSetupModel, async ({ request, body }) => {
      await requireOpen(request);
      return askStart('check', body);
    }),

    serve(SETUP.getSetupFolder, async ({ request, query }) => {
      await requireOpen(request);
      return askStart('browse', query);
    }),

    serve(SETUP.finishSetup, async ({ request, body }) => {
      await requireOpen(request);
      // This comes first, because `start` restarts the API once it has the choices.
      await db.transaction((tx) => tx.settings.applyFirstRun());
      return askStart('finish', body);
    }),
  );
}
