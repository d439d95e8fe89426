import { Router, type Request } from 'express';
import { z } from 'zod';
import { parseOrRefuse, Refusal } from '../../domain/errors.js';
import { reasonForWaiting } from '../../domain/tickets.js';
import type { Message } from '../../domain/triggers.js';
import type { Database } from '../../store/database.js';
import type { Stream } from '../../store/messages.js';
import { callerOf, visible } from '../auth.js';
import { page, pageQuery } from '../paging.js';

const present = ({ id, thread, from, text, at }: Message) => ({ id, thread, from, text, at });

const streamQuery = pageQuery.extend({ last: z.coerce.number().int().min(1).max(1000).optional() });

export function messageRoutes({
  read,
}: Database<'messages' | 'threads' | 'tickets' | 'settings' | 'usage' | 'outbox'>): Router {
  async function listMessages(stream: Stream, query: unknown) {
    const { after, limit, last } = parseOrRefuse(streamQuery, query);
    if (last)
      return { items: (await read.messages.before(stream, Number.MAX_SAFE_INTEGER, last)).map(present), next: null };
    const position = after === undefined ? 0 : (await read.messages.find(after))?.position;
    if (position === undefined) throw new Refusal('after: there is no message with that id');
    return page(await read.messages.after(stream, position, limit + 1), limit, present, ({ id }) => id);
  }

  async function openThread(request: Request, id: string) {
    const thread = await read.threads.find(id);
    return visible(read, request, thread && { ...thread, thread: id }, 'Thread');
  }

  return Router()
    .get('/chat/messages', async (request, response) => {
      response.json(await listMessages({ chat: callerOf(request).name, channel: 'web' }, request.query));
    })
    .get('/threads/:id', async (request, response) => {
      const { id, channel, key } = await openThread(request, request.params.id);
      const tickets = (await read.tickets.onThread(id, 100)).map((ticket) => ({
        id: ticket.id,
        status: ticket.status,
        review: reasonForWaiting(ticket) === 'review' ? ticket.pull?.url : undefined,
      }));
      const overBudget = (await read.usage.overrun(await read.settings.current())) !== undefined;
      response.json({
        id,
        channel,
        key,
        tickets,
        dropped: await read.outbox.dropped(id),
        busy: await read.threads.isBusy(id, { overBudget }),
      });
    })
    .get('/threads/:id/messages', async (request, response) => {
      const { id } = await openThread(request, request.params.id);
      response.json(await listMessages({ thread: id }, request.query));
    });
}
