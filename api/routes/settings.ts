import { Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import type { Database } from '../../store/database.js';
import { callerOf, requireOwner } from '../auth.js';
import { page, pageQuery } from '../paging.js';

const versionsQuery = pageQuery.extend({ after: z.coerce.number().int().min(1).max(2e9).optional() });

export function settingsRoutes(db: Database<'settings'>): Router {
  return Router()
    .use('/settings', (request, _response, next) => {
      requireOwner(request, 'read or change settings');
      next();
    })
    .get('/settings', async (_request, response) => {
      response.json(await db.read.settings.newest());
    })
    .get('/settings/versions', async (request, response) => {
      const { after, limit } = parseOrRefuse(versionsQuery, request.query);
      const versions = await db.read.settings.versions(after, limit + 1);
      response.json(
        page(
          versions,
          limit,
          (row) => row,
          ({ version }) => String(version),
        ),
      );
    })
    .put('/settings', async (request, response) => {
      const { yaml } = parseOrRefuse(z.object({ yaml: z.string() }), request.body);
      response.json(await db.transaction((tx) => tx.settings.save(yaml, 'the API', callerOf(request).name)));
    });
}
