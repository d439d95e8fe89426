import type { Router } from 'express';
import { ACCESS_API } from '../../domain/api/access.js';
import { nameOf } from '../../domain/people/people.js';
import type { Database } from '../../store/database.js';
import { page } from '../paging.js';
import { routes, serve } from '../serve.js';

export function auditRoutes({ read }: Database<'audit' | 'settings'>): Router {
  return routes(
    serve(ACCESS_API.listAudit, async ({ query: { after, limit }, reader }) => {
      const settings = await read.settings.current();
      return page(
        await read.audit.list(reader, after, limit + 1),
        limit,
        ({ position, ...entry }) => ({ ...entry, actor: nameOf(settings, entry.actor) }),
        ({ position }) => position,
      );
    }),
  );
}
