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
});

function present({ id, thread, kind, event, author, role, text, images, about, outcome, policy, at }: Trigger) {
  return { id, thread, kind, event, author, role, text, images, about, outcome, policy, at };
}

export function triggerRoutes({ read }: Database<'triggers' | 'threads'>): Router {
  return Router()
    .get('/triggers', async (request, response) => {
      const { kind, policy, after, limit } = parseOrRefuse(listQuery, request.query);
      const reader = callerOf(request).name;
      const triggers = await read.triggers.list({ kind, policy, reader, before: after, limit: limit + 1 });
      response.json(page(triggers, limit, present, ({ id }) => id));
    })
    .get('/triggers/:id', async (request, response) => {
      response.json(present(await visible(read, request, await read.triggers.find(request.params.id), 'Trigger')));
    });
}
