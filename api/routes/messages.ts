import type { Request, Router } from 'express';
import { MESSAGES } from '../../domain/api/messages.js';
import { Refusal } from '../../domain/errors.js';
import { reasonForWaiting } from '../../domain/tickets/tickets.js';
import type { Message } from '../../domain/messages/triggers.js';
import type { Database } from '../../store/database.js';
import type { Stream } from '../../store/messages/messages.js';
import { visible } from '../auth.js';
import { byId, onePage, page } from '../paging.js';
import { routes, serve } from '../serve.js';

const present = ({ id, thread, from, text, at }: Message) => ({ id, thread, from, text, at });

export function messageRoutes({
  read,
}: Database<'messages' | 'threads' | 'tickets' | 'settings' | 'usage' | 'outbox'>): Router {
  async function listMessages(
    stream: Stream,
    { after, limit, last }: { after?: string; limit: number; last?: number },
  ) {
    if (last) return onePage((await read.messages.before(stream, Number.MAX_SAFE_INTEGER, last)).map(present));
    const position = after === undefined ? 0 : (await read.messages.find(after))?.position;
    if (position === undefined) throw new Refusal('after: there is no message with that id');
    return page(await read.messages.after(stream, position, limit + 1), limit, present, byId);
  }

  async function openThread(request: Request, id: string) {
    const thread = await read.threads.find(id);
    return visible(read, request, thread && { ...thread, thread: id }, 'Thread');
  }

  return routes(
    serve(MESSAGES.listChatMessages, ({ query, caller }) => listMessages({ chat: caller.name, channel: 'web' }, query)),

    serve(MESSAGES.getThread, async ({ params, request }) => {
      const { id, channel, key } = await openThread(request, params.id);
      const tickets = (await read.tickets.onThread(id, 100)).map((ticket) => ({
        id: ticket.id,
        status: ticket.status,
        review: reasonForWaiting(ticket) === 'review' ? ticket.pull?.url : undefined,
      }));
      const overBudget = (await read.usage.overrun(await read.settings.current())) !== undefined;
      const dropped = await read.outbox.dropped(id);
      return { id, channel, key, tickets, dropped, busy: await read.threads.isBusy(id, { overBudget }) };
    }),

    serve(MESSAGES.listThreadMessages, async ({ params, query, request }) => {
      const { id } = await openThread(request, params.id);
      return listMessages({ thread: id }, query);
    }),
  );
}
