import type { Router } from 'express';
import { SETTINGS } from '../../domain/api/settings.js';
import type { Database } from '../../store/database.js';
import { asIs, page } from '../paging.js';
import { routes, serve } from '../serve.js';

export function settingsRoutes(db: Database<'settings'>): Router {
  return routes(
    serve(SETTINGS.getSettings, () => db.read.settings.newest()),

    serve(SETTINGS.listSettingsVersions, async ({ query: { after, limit } }) =>
      page(await db.read.settings.versions(after, limit + 1), limit, asIs, ({ version }) => version),
    ),

    serve(SETTINGS.saveSettings, ({ body, caller }) =>
      db.transaction((tx) =>
        tx.settings.save(body.yaml, 'the API', { by: caller.id, byPerson: caller.token === 'person' }),
      ),
    ),
  );
}
