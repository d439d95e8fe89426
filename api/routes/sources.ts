import type { Router } from 'express';
import { SYSTEM } from '../../domain/api/system.js';
import type { Database } from '../../store/database.js';
import { onePage } from '../paging.js';
import { routes, serve } from '../serve.js';

export function sourceRoutes({ read }: Database<'sources'>): Router {
  return routes(serve(SYSTEM.listSources, async () => onePage(await read.sources.list())));
}
