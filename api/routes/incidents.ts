import type { Router } from 'express';
import { WATCHDOG_API } from '../../domain/api/watchdog.js';
import { evidenceFor } from '../../domain/people/access.js';
import { nameOf } from '../../domain/people/people.js';
import type { Reader } from '../../domain/people/reader.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Incident } from '../../domain/watchdog/incidents.js';
import type { Database } from '../../store/database.js';
import { byId, page } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

function present(settings: Settings, reader: Reader, incident: Incident) {
  const { id, kind, subject, ticket, state, text, openedAt, closedAt } = incident;
  const acknowledgedBy = incident.acknowledgedBy && nameOf(settings, incident.acknowledgedBy);
  const evidence = evidenceFor(reader, incident);
  const repairs = incident.repairs.map(({ at, rung, text }) => ({ at, rung, text }));
  return { id, kind, subject, ticket, state, text, evidence, repairs, acknowledgedBy, openedAt, closedAt };
}

export function incidentRoutes(db: Database<'incidents' | 'settings'>): Router {
  const open = async (id: string, reader: Reader) =>
    present(await db.read.settings.current(), reader, found(await db.read.incidents.find(id), 'incident'));

  return routes(
    serve(WATCHDOG_API.listIncidents, async ({ query: { state, ticket, after, limit }, reader }) => {
      const settings = await db.read.settings.current();
      const incidents = await db.read.incidents.list({ state, ticket, before: after, limit: limit + 1 });
      return page(incidents, limit, (incident) => present(settings, reader, incident), byId);
    }),

    serve(WATCHDOG_API.getIncident, ({ params, reader }) => open(params.id, reader)),

    serve(WATCHDOG_API.acknowledgeIncident, async ({ params, caller, reader }) => {
      await db.transaction((tx) => tx.incidents.acknowledge(params.id, caller.id));
      return open(params.id, reader);
    }),
  );
}
