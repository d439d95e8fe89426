import { Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import type { Database } from '../../store/database.js';

export function settingsRoutes(db: Database<'settings'>): Router {
  return Router()
    .get('/settings', async (_request, response) => {
      response.json(await db.read.settings.newest());
    })
    .put('/settings', async (request, response) => {
      const { yaml } = parseOrRefuse(z.object({ yaml: z.string() }), request.body);
      response.json(await db.transaction((tx) => tx.settings.save(yaml, 'the API')));
    });
}
