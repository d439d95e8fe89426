import { Router, type Request } from 'express';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import { evidenceFor, type Incident } from '../../domain/incidents.js';
import type { Database } from '../../store/database.js';
import { callerOf, requireOwner } from '../auth.js';
import { page, pageQuery } from '../paging.js';
import { found } from '../problems.js';

const listQuery = pageQuery.extend({
  state: z.enum(['open', 'closed']).optional(),
  ticket: z.string().max(100).optional(),
});

function present(incident: Incident, request: Request) {
  const { id, kind, subject, ticket, state, text, acknowledgedBy, openedAt, closedAt } = incident;
  const evidence = evidenceFor(incident, [callerOf(request).name]);
  const repairs = incident.repairs.map(({ at, rung, text }) => ({ at, rung, text }));
  return { id, kind, subject, ticket, state, text, evidence, repairs, acknowledgedBy, openedAt, closedAt };
}

export function incidentRoutes(db: Database<'incidents'>): Router {
  return Router()
    .use('/incidents', (request, _response, next) => {
      requireOwner(request, 'see incidents');
      next();
    })
    .get('/incidents', async (request, response) => {
      const { state, ticket, after, limit } = parseOrRefuse(listQuery, request.query);
      const incidents = await db.read.incidents.list({ state, ticket, before: after, limit: limit + 1 });
      response.json(
        page(
          incidents,
          limit,
          (incident) => present(incident, request),
          ({ id }) => id,
        ),
      );
    })
    .get('/incidents/:id', async (request, response) => {
      response.json(present(found(await db.read.incidents.find(request.params.id), 'incident'), request));
    })
    .post('/incidents/:id/acknowledge', async (request, response) => {
      await db.transaction((tx) => tx.incidents.acknowledge(request.params.id, callerOf(request).name));
      response.json(present(found(await db.read.incidents.find(request.params.id), 'incident'), request));
    });
}
