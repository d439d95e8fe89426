import { z } from 'zod';
import { Refusal } from '../domain/errors.js';
import { type Card, renderCards } from '../domain/transcript.js';
import type { Slice } from '../store/database.js';
import { CHARS, jobCard, messageCard, ticketCard, triggerCard } from './cards.js';
import { defineTool } from './conversation/tools.js';

export type RecallTables = 'threads' | 'triggers' | 'messages' | 'tickets' | 'jobs';

export interface RecallContext {
  tx: Slice<RecallTables>;
  /** The person for whom a Worker looks. The Router has none, and sees every conversation. */
  reader?: string;
  /** The Worker's Ticket. It may read the Threads that it subscribes to, whoever they belong to. */
  ticket?: string;
}

const PAGE = 12;

async function open(
  { tx, reader, ticket: own }: RecallContext,
  id: string,
  offset: number,
): Promise<Card[] | undefined> {
  const mayRead = async (threadId: string) => {
    const thread = await tx.threads.find(threadId);
    if (!thread) return false;
    if (own === undefined || thread.chat === null || thread.chat === reader) return true;
    return (await tx.tickets.subscriptions(own)).some((subscription) => subscription.thread === threadId);
  };

  switch (id.split('_')[0]) {
    case 'trg': {
      const trigger = await tx.triggers.find(id);
      if (!trigger || !(await mayRead(trigger.thread))) return undefined;
      return [{ ...triggerCard(trigger, CHARS.opened, offset), outcome: trigger.outcome }];
    }
    case 'msg': {
      const message = await tx.messages.find(id);
      return message && (await mayRead(message.thread)) ? [messageCard(message, CHARS.opened, offset)] : undefined;
    }
    case 'thr': {
      if (!(await mayRead(id))) return undefined;
      const messages = await tx.messages.before({ thread: id }, Number.MAX_SAFE_INTEGER, PAGE, offset);
      const tickets = await tx.tickets.onThread(id, 8);
      const more =
        messages.length === PAGE ? `older messages: recall({id: "${id}", offset: ${offset + PAGE}})` : undefined;
      return [
        { id, kind: 'thread', tickets: tickets.map((ticket) => ticketCard(ticket, CHARS.distant)), more },
        ...messages.map((message) => messageCard(message, CHARS.neighbour)),
      ];
    }
    case 'tkt': {
      const ticket = await tx.tickets.find(id);
      if (!ticket || !(await mayRead(ticket.thread))) return undefined;
      const threads = (await tx.tickets.subscriptions(id)).slice(-PAGE).map(({ thread }) => thread);
      const jobs = await tx.jobs.latest(id, 8);
      return [{ ...ticketCard(ticket, CHARS.focus), threads }, ...jobs.map((job) => jobCard(job, CHARS.neighbour))];
    }
    case 'job': {
      const job = await tx.jobs.find(id);
      return job && (await mayRead((await tx.tickets.get(job.ticket)).thread)) ? [jobCard(job)] : undefined;
    }
    default:
      return undefined;
  }
}

export const recall = defineTool(
  'recall',
  'Open any id (trg_, thr_, tkt_, job_, msg_), or search past messages for words.',
  z.object({
    id: z.string().max(100).optional(),
    query: z.string().max(500).optional(),
    offset: z.int().nonnegative().optional().describe('Where to go on reading, as a card tells you.'),
  }),
  async ({ id, query, offset = 0 }, context: RecallContext): Promise<string> => {
    if (id) {
      const cards = await open(context, id, offset);
      if (!cards) throw new Refusal(`there is nothing with the id ${id} that you may read`);
      return renderCards(cards);
    }
    if (!query?.trim()) throw new Refusal('give an id or a query');
    const found = await context.tx.messages.search(query, {
      limit: PAGE,
      skip: offset,
      reader: context.reader,
      guests: false,
    });
    return (
      renderCards(found.map((message) => messageCard(message, CHARS.neighbour))) || 'No message has all of these words.'
    );
  },
);
