/** Tickets and conversations, in the shapes that the dashboard shows. */
import { type Request, Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import { ENDED_STATUSES, OPEN_STATUSES } from '../../domain/tickets.js';
import type { Database } from '../../store/database.js';
import { callerOf, visible } from '../auth.js';
import { countedPage, countedQuery, page, pageQuery } from '../paging.js';

const filter = { q: z.string().trim().max(200).optional(), mine: z.stringbool().default(false) };
export const boardQuery = z.object({ ...filter, limit: z.coerce.number().int().min(1).max(100).default(20) });
export const columnQuery = pageQuery.extend(filter);
export const columnPath = z.object({ status: z.enum([...OPEN_STATUSES, ...ENDED_STATUSES]) });
export const conversationQuery = pageQuery.extend({
  after: z.coerce.number().int().min(0).default(Number.MAX_SAFE_INTEGER),
  thread: z.string().max(100).optional(),
});

function filterOf(request: Request, { q, mine }: { q?: string; mine: boolean }) {
  const { name } = callerOf(request);
  return { reader: name, author: mine ? name : undefined, text: q || undefined };
}

export function boardRoutes({ read }: Database<'board' | 'timeline' | 'chat' | 'tickets' | 'threads'>): Router {
  return Router()
    .get('/board', async (request, response) => {
      const query = parseOrRefuse(boardQuery, request.query);
      response.json({ items: await read.board.columns(filterOf(request, query), query.limit), next: null });
    })
    .get('/board/:status', async (request, response) => {
      const { status } = parseOrRefuse(columnPath, request.params);
      const { after, limit, ...query } = parseOrRefuse(columnQuery, request.query);
      const range = { statuses: [status], before: after, limit: limit + 1 };
      const lines = await read.board.lines(filterOf(request, query), range);
      response.json(
        page(
          lines,
          limit,
          (line) => line,
          ({ id }) => id,
        ),
      );
    })
    .get('/tickets/:id/timeline', async (request, response) => {
      const { after, limit } = parseOrRefuse(countedQuery, request.query);
      const ticket = await read.tickets.find(request.params.id, { subagents: true });
      const moments = await read.timeline.of(await visible(read, request, ticket, 'Ticket'), after, limit + 1);
      response.json(countedPage(moments, { after, limit }));
    })
    .get('/conversation', async (request, response) => {
      const { thread, after, limit } = parseOrRefuse(conversationQuery, request.query);
      if (thread !== undefined) await visible(read, request, (await read.threads.find(thread)) && { thread }, 'Thread');
      const stream = thread === undefined ? { chat: callerOf(request).name } : { thread };
      response.json(
        page(
          await read.chat.messages(stream, after, limit + 1),
          limit,
          ({ position, ...message }) => message,
          ({ position }) => String(position),
        ),
      );
    })
    .get('/places/:id', async (request, response) => {
      response.json(await visible(read, request, await read.chat.locate(request.params.id), 'thing'));
    });
}
