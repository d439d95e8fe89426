import type { Router } from 'express';
import { MESSAGES } from '../../domain/api/messages.js';
import { Refusal } from '../../domain/errors.js';
import { listed } from '../../domain/messages/files.js';
import type { Message } from '../../domain/messages/triggers.js';
import { accountOfChat } from '../../domain/models/budgets.js';
import { within } from '../../domain/people/access.js';
import { nameOf } from '../../domain/people/people.js';
import type { Reader } from '../../domain/people/reader.js';
import { openPullsOf, reasonForWaiting } from '../../domain/tickets/tickets.js';
import type { Database } from '../../store/database.js';
import type { Stream } from '../../store/messages/messages.js';
import { byId, onePage, page } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

export function messageRoutes({
  read,
}: Database<'messages' | 'threads' | 'tickets' | 'settings' | 'usage' | 'outbox'>): Router {
  async function listMessages(
    stream: Stream,
    { after, limit, last }: { after?: string; limit: number; last?: number },
  ) {
    const settings = await read.settings.current();
    const position = after === undefined || last ? 0 : (await read.messages.find(after, stream.reader))?.position;
    if (position === undefined) throw new Refusal('after: there is no message with that id');
    const messages = await (last
      ? read.messages.before(stream, Number.MAX_SAFE_INTEGER, last)
      : read.messages.after(stream, position, limit + 1));
    const spokenOf = await read.messages.ticketsOf(
      messages.map(({ id }) => id),
      stream.reader,
    );
    const present = ({ id, thread, from, text, files, at }: Message) => {
      const [ticket, another] = spokenOf.get(id) ?? [];
      const carried = files.length > 0 ? files.map(listed) : undefined;
      return {
        id,
        thread,
        from: nameOf(settings, from),
        text,
        ticket: another ? undefined : ticket,
        files: carried,
        at,
      };
    };
    return last ? onePage(messages.map(present)) : page(messages, limit, present, byId);
  }

  const openThread = async (reader: Reader, id: string) => found(await read.threads.find(id, reader), 'Thread');

  return routes(
    serve(MESSAGES.listChatMessages, ({ query, caller, reader }) =>
      listMessages({ reader, chat: caller.id, channel: 'web' }, query),
    ),

    serve(MESSAGES.getThread, async ({ params, reader }) => {
      const thread = await openThread(reader, params.id);
      const { id, channel, key } = thread;
      const tickets = (await read.tickets.onThread(id, within(reader, thread), 100)).map((ticket) => ({
        id: ticket.id,
        title: ticket.title,
        status: ticket.status,
        review: reasonForWaiting(ticket) === 'review' ? openPullsOf(ticket)[0]?.url : undefined,
      }));
      const overBudget =
        (await read.usage.overrun(await read.settings.current(), accountOfChat(thread.chat))) !== undefined;
      const dropped = await read.outbox.dropped(id);
      return { id, channel, key, tickets, dropped, busy: await read.threads.isBusy(id, { overBudget }) };
    }),

    serve(MESSAGES.listThreadMessages, async ({ params, query, reader }) => {
      const thread = await openThread(reader, params.id);
      return listMessages({ reader: within(reader, thread), thread: thread.id }, query);
    }),
  );
}
