import { Router } from 'express';
import { parseOrRefuse } from '../../domain/errors.js';
import { nextTime, type Routine } from '../../domain/routines.js';
import type { Database } from '../../store/database.js';
import { callerOf, requireOwner, visible } from '../auth.js';
import { countedPage, countedQuery } from '../paging.js';

function present({ id, kind, text, author, thread, timing }: Routine) {
  return {
    id,
    kind,
    text,
    author,
    thread,
    cron: timing.cron ?? null,
    timezone: timing.timezone,
    next: nextTime(timing),
  };
}

export function routineRoutes(db: Database<'routines' | 'threads'>): Router {
  const { read } = db;
  return Router()
    .get('/routines', async (request, response) => {
      const { after, limit } = parseOrRefuse(countedQuery, request.query);
      const people = [callerOf(request).name];
      const routines = await read.routines.list({ people, limit: limit + 1, skip: after });
      response.json(countedPage(routines.map(present), { after, limit }));
    })
    .delete('/routines/:id', async (request, response) => {
      const { id, author } = await visible(
        read,
        request,
        await read.routines.find(request.params.id),
        'reminder or routine',
      );
      if (author !== callerOf(request).name) requireOwner(request, `cancel what ${author} has scheduled`);
      await db.transaction((tx) => tx.routines.end(id));
      response.json({ id });
    });
}
