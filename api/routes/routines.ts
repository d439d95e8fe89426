import type { Router } from 'express';
import { MEMORY } from '../../domain/api/memory.js';
import { nextTime, type Routine } from '../../domain/routines/routines.js';
import type { Database } from '../../store/database.js';
import { requireOwner, visible } from '../auth.js';
import { countedPage } from '../paging.js';
import { routes, serve } from '../serve.js';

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
  return routes(
    serve(MEMORY.listRoutines, async ({ query: { after, limit }, caller }) => {
      const routines = await read.routines.list({ people: [caller.name], limit: limit + 1, skip: after });
      return countedPage(routines.map(present), { after, limit });
    }),

    serve(MEMORY.cancelRoutine, async ({ params, caller, request }) => {
      const { id, author } = await visible(read, request, await read.routines.find(params.id), 'reminder or routine');
      if (author !== caller.name) requireOwner(request, `cancel what ${author} has scheduled`);
      await db.transaction((tx) => tx.routines.end(id));
      return { id };
    }),
  );
}
