import type { Router } from 'express';
import { ACCESS_API } from '../../domain/api/access.js';
import type { Database } from '../../store/database.js';
import { page } from '../paging.js';
import { routes, serve } from '../serve.js';

export function auditRoutes({ read }: Database<'audit'>): Router {
  return routes(
    serve(ACCESS_API.listAudit, async ({ query: { after, limit } }) =>
      page(
        await read.audit.list(after, limit + 1),
        limit,
        ({ position, ...entry }) => entry,
        ({ position }) => position,
      ),
    ),
  );
}
