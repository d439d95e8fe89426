/** Tickets and conversations, in the shapes that the dashboard shows. */
import type { Router } from 'express';
import { BOARD } from '../../domain/api/board.js';
import type { Caller } from '../../domain/people/people.js';
import type { Database } from '../../store/database.js';
import { visible, visibleTicket } from '../auth.js';
import { asIs, byId, countedPage, onePage, page } from '../paging.js';
import { routes, serve } from '../serve.js';

const filterOf = ({ name }: Caller, { q, mine }: { q?: string; mine: boolean }) => ({
  reader: name,
  author: mine ? name : undefined,
  text: q || undefined,
});

export function boardRoutes({ read }: Database<'board' | 'timeline' | 'chat' | 'tickets' | 'threads'>): Router {
  return routes(
    serve(BOARD.getBoard, async ({ query, caller }) =>
      onePage(await read.board.columns(filterOf(caller, query), query.limit)),
    ),

    serve(BOARD.listColumn, async ({ params: { status }, query: { after, limit, ...query }, caller }) => {
      const range = { statuses: [status], before: after, limit: limit + 1 };
      return page(await read.board.lines(filterOf(caller, query), range), limit, asIs, byId);
    }),

    serve(BOARD.getTimeline, async ({ params, query, request }) => {
      const ticket = await visibleTicket(read, request, params.id, { subagents: true });
      return countedPage(await read.timeline.of(ticket, query.after, query.limit + 1), query);
    }),

    serve(
      BOARD.getConversation,
      async ({ query: { thread, after = Number.MAX_SAFE_INTEGER, limit }, caller, request }) => {
        if (thread !== undefined)
          await visible(read, request, (await read.threads.find(thread)) && { thread }, 'Thread');
        const stream = thread === undefined ? { chat: caller.name } : { thread };
        return page(
          await read.chat.messages(stream, after, limit + 1),
          limit,
          ({ position, ...message }) => message,
          ({ position }) => position,
        );
      },
    ),

    serve(BOARD.locate, async ({ params, request }) =>
      visible(read, request, await read.chat.locate(params.id), 'thing'),
    ),
  );
}
