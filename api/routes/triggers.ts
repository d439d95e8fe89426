import { Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import type { Trigger } from '../../domain/triggers.js';
import type { Database } from '../../store/database.js';
import { callerOf, visible } from '../auth.js';
import { page, pageQuery } from '../paging.js';

const listQuery = pageQuery.extend({
  kind: z.enum(['request', 'candidate', 'ignored', 'report']).optional(),
  policy: z.string().max(200).optional(),
  withheld: z.stringbool().optional(),
  q: z.string().trim().min(1).max(500).optional(),
});

const MAX_MATCHES = 200;

function present(trigger: Trigger) {
  const { id, thread, channel, kind, event, author, role, text, images, about, outcome, policy, at } = trigger;
  return { id, thread, channel, kind, event, author, role, text, images, about, outcome, policy, at };
}

export function triggerRoutes({ read }: Database<'triggers' | 'threads' | 'search'>): Router {
  return Router()
    .get('/triggers', async (request, response) => {
      const { q, after, limit, ...filter } = parseOrRefuse(listQuery, request.query);
      const reader = callerOf(request).name;
      const searcher = { people: [reader], threads: [], guest: false };
      const hits = q ? await read.search.find(q, { reader: searcher, guests: true, limit: MAX_MATCHES }) : undefined;
      const ids = hits?.map(({ id }) => id);
      const triggers = await read.triggers.list({ ...filter, ids, reader, before: after, limit: limit + 1 });
      response.json(page(triggers, limit, present, ({ id }) => id));
    })
    .get('/triggers/:id', async (request, response) => {
      response.json(present(await visible(read, request, await read.triggers.find(request.params.id), 'Trigger')));
    });
}
