/** The API saves nothing of the first run: it passes each step to `start`, which decides. */
import type { Request, Router } from 'express';
import { SETUP } from '../../domain/api/setup.js';
import { Problem } from '../../domain/errors.js';
import { tokenHolder } from '../../domain/people/people.js';
import { PROVIDERS } from '../../domain/models/providers.js';
import { askStart } from '../../runtime/ask-start.js';
import type { Database } from '../../store/database.js';
import { callerOf, credentialOf } from '../auth.js';
import { routes, serve } from '../serve.js';

const CLOSED = { state: 'closed' as const, workspaces: [] };

/** An API that runs apart has no `start` to ask. */
const stateOf = () => (process.connected ? askStart('state') : Promise.resolve(CLOSED));

export function setupRoutes({ read }: Database<'settings'>): Router {
  /** By the instance's token, or by a sign-in that it has made for its holder. Other owners do not own the machine. */
  async function isOperator(request: Request): Promise<boolean> {
    const [{ token, name }, credential] = [callerOf(request), credentialOf(request)];
    if (token === 'instance') return true;
    return (
      credential?.kind === 'session' && !credential.madeWith && name === tokenHolder(await read.settings.current()).name
    );
  }

  async function requireOpen(request: Request): Promise<void> {
    if (!(await isOperator(request)))
      throw new Problem(403, 'Only whoever runs this instance can set it up, with the link that "start" prints.');
    if ((await stateOf()).state !== 'open')
      throw new Problem(
        409,
        'The first run is not open. To change the model or add a folder, run "super-agent init" on the server.',
      );
  }

  return routes(
    serve(SETUP.getSetup, async ({ request }) => ({
      ...((await isOperator(request)) ? await stateOf() : CLOSED),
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
      return askStart('finish', body);
    }),
  );
}
