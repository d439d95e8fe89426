import { Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import type { Database } from '../../store/database.js';
import { requireOwner } from '../auth.js';
import { page, pageQuery } from '../paging.js';

const auditQuery = pageQuery.extend({ after: z.coerce.number().int().min(1).optional() });

export function auditRoutes({ read }: Database<'audit'>): Router {
  return Router().get('/audit', async (request, response) => {
    requireOwner(request, 'read the audit log');
    const { after, limit } = parseOrRefuse(auditQuery, request.query);
    response.json(
      page(
        await read.audit.list(after, limit + 1),
        limit,
        ({ position, ...entry }) => entry,
        ({ position }) => String(position),
      ),
    );
  });
}
