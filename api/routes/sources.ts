import { Router } from 'express';
import type { Database } from '../../store/database.js';

export function sourceRoutes({ read }: Database<'sources'>): Router {
  return Router().get('/sources', async (_request, response) => {
    response.json({ items: await read.sources.list(), next: null });
  });
}
