import type { RequestHandler, Router } from 'express';
import { SYSTEM } from '../../domain/api/system.js';
import { exposition } from '../../domain/operations/measures.js';
import type { Database } from '../../store/database.js';
import { onePage } from '../paging.js';
import { mount, routes, serve } from '../serve.js';

export function measureRoutes({ read }: Database<'measures'>): Router {
  return routes(serve(SYSTEM.listMeasures, async ({ query }) => onePage(await read.measures.byHour(query.hours))));
}

export function metricRoutes({ read }: Database<'measures'>, guard: RequestHandler): Router {
  return routes(
    mount(SYSTEM.getMetrics, guard, async (_request, response) => {
      const samples = [...(await read.measures.totals()), ...(await read.measures.gauges())];
      response.type('text/plain; version=0.0.4').send(exposition(samples));
    }),
  );
}
