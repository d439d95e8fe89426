import type { Router } from 'express';
import { MEMORY } from '../../domain/api/memory.js';
import { Problem } from '../../domain/errors.js';
import { mayCancelRoutine } from '../../domain/people/access.js';
import { nameOf } from '../../domain/people/people.js';
import { nextTime, type Routine } from '../../domain/routines/routines.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Database } from '../../store/database.js';
import { countedPage } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

function present(settings: Settings, { id, kind, text, author, thread, timing }: Routine) {
  return {
    id,
    kind,
    text,
    author: nameOf(settings, author),
    thread,
    cron: timing.cron ?? null,
    timezone: timing.timezone,
    next: nextTime(timing),
  };
}

export function routineRoutes(db: Database<'routines' | 'settings'>): Router {
  const { read } = db;
  return routes(
    serve(MEMORY.listRoutines, async ({ query: { after, limit }, reader }) => {
      const settings = await read.settings.current();
      const routines = await read.routines.list({ reader, limit: limit + 1, skip: after });
      return countedPage(
        routines.map((routine) => present(settings, routine)),
        { after, limit },
      );
    }),

    serve(MEMORY.cancelRoutine, async ({ params, caller, reader }) => {
      const routine = found(await read.routines.find(params.id, reader), 'reminder or routine');
      const { id, author } = routine;
      if (!mayCancelRoutine(caller, routine))
        throw new Problem(
          403,
          `Only an owner can cancel what ${nameOf(await read.settings.current(), author)} has scheduled.`,
        );
      await db.transaction((tx) => tx.routines.end(id));
      return { id };
    }),
  );
}
