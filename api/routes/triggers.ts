import type { Router } from 'express';
import { TRIGGERS } from '../../domain/api/triggers.js';
import { personAsReader } from '../../domain/people/access.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import type { Database } from '../../store/database.js';
import { visible } from '../auth.js';
import { byId, page } from '../paging.js';
import { routes, serve } from '../serve.js';

const MAX_MATCHES = 200;

function present(trigger: Trigger) {
  const { id, thread, channel, kind, event, author, role, text, images, about, outcome, policy, at } = trigger;
  return { id, thread, channel, kind, event, author, role, text, images, about, outcome, policy, at };
}

export function triggerRoutes({ read }: Database<'triggers' | 'threads' | 'search'>): Router {
  return routes(
    serve(TRIGGERS.listTriggers, async ({ query: { q, after, limit, ...filter }, caller: { name: reader } }) => {
      const searcher = personAsReader(reader);
      const hits = q ? await read.search.find(q, { reader: searcher, guests: true, limit: MAX_MATCHES }) : undefined;
      const triggers = await read.triggers.list({
        ...filter,
        ids: hits?.map(byId),
        reader,
        before: after,
        limit: limit + 1,
      });
      return page(triggers, limit, present, byId);
    }),

    serve(TRIGGERS.getTrigger, async ({ params, request }) =>
      present(await visible(read, request, await read.triggers.find(params.id), 'Trigger')),
    ),
  );
}
