import type { Router } from 'express';
import { WATCHDOG_API } from '../../domain/api/watchdog.js';
import { evidenceFor, type Incident } from '../../domain/watchdog/incidents.js';
import type { Caller } from '../../domain/people/people.js';
import type { Database } from '../../store/database.js';
import { byId, page } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

function present(incident: Incident, reader: Caller) {
  const { id, kind, subject, ticket, state, text, acknowledgedBy, openedAt, closedAt } = incident;
  const evidence = evidenceFor(incident, [reader.name]);
  const repairs = incident.repairs.map(({ at, rung, text }) => ({ at, rung, text }));
  return { id, kind, subject, ticket, state, text, evidence, repairs, acknowledgedBy, openedAt, closedAt };
}

export function incidentRoutes(db: Database<'incidents'>): Router {
  const open = async (id: string, reader: Caller) =>
    present(found(await db.read.incidents.find(id), 'incident'), reader);

  return routes(
    serve(WATCHDOG_API.listIncidents, async ({ query: { state, ticket, after, limit }, caller }) => {
      const incidents = await db.read.incidents.list({ state, ticket, before: after, limit: limit + 1 });
      return page(incidents, limit, (incident) => present(incident, caller), byId);
    }),

    serve(WATCHDOG_API.getIncident, ({ params, caller }) => open(params.id, caller)),

    serve(WATCHDOG_API.acknowledgeIncident, async ({ params, caller }) => {
      await db.transaction((tx) => tx.incidents.acknowledge(params.id, caller.name));
      return open(params.id, caller);
    }),
  );
}
