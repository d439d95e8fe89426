import { Router, type RequestHandler } from 'express';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import { exposition } from '../../domain/measures.js';
import type { Database } from '../../store/database.js';

const hoursQuery = z.object({ hours: z.coerce.number().int().min(1).max(720).default(24) });

export function measureRoutes({ read }: Database<'measures'>): Router {
  return Router().get('/measures', async (request, response) => {
    response.json({ items: await read.measures.byHour(parseOrRefuse(hoursQuery, request.query).hours), next: null });
  });
}

export function metrics({ read }: Database<'measures'>): RequestHandler {
  return async (_request, response) => {
    const samples = [...(await read.measures.totals()), ...(await read.measures.gauges())];
    response.type('text/plain; version=0.0.4').send(exposition(samples));
  };
}
