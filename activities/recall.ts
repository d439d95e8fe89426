import { z } from 'zod';
import { Refusal } from '../domain/errors.js';
import { isGuests, type Ticket } from '../domain/tickets.js';
import { type Card, renderCards } from '../domain/transcript.js';
import type { Slice } from '../store/database.js';
import { CHARS, jobCard, messageCard, ticketCard, triggerCard } from './cards.js';
import { defineTool } from './conversation/tools.js';

export type RecallTables = 'threads' | 'triggers' | 'messages' | 'tickets' | 'subscriptions' | 'jobs';

/** For whom a Worker looks. The Router has no reader, and sees every conversation. */
export interface Reader {
  /** Whose private conversation is open to it. */
  person: string | null;
  /** Its own Threads, which it may read whoever they belong to. */
  threads: string[];
  /** A guest's Ticket reads its own Threads, guests' words included, and nothing else. */
  guest: boolean;
}

export interface RecallContext {
  tx: Slice<RecallTables>;
  reader?: Reader;
}

export async function readerFor(tx: Slice<RecallTables>, ticket: Ticket): Promise<Reader> {
  const { id, mandate } = ticket;
  const threads = (await tx.subscriptions.of(id)).map(({ thread }) => thread);
  return { person: mandate.origin === 'requested' ? mandate.author : null, threads, guest: isGuests(ticket) };
}

export async function mayRead(tx: Slice<RecallTables>, reader: Reader | undefined, threadId: string): Promise<boolean> {
  const thread = await tx.threads.find(threadId);
  if (!thread) return false;
  if (!reader || reader.threads.includes(threadId)) return true;
  return !reader.guest && (thread.chat === null || thread.chat === reader.person);
}

const PAGE = 12;

async function open({ tx, reader }: RecallContext, id: string, offset: number): Promise<Card[] | undefined> {
  const view = { offset, guests: reader?.guest };
  switch (id.split('_')[0]) {
    case 'trg': {
      const trigger = await tx.triggers.find(id);
      if (!trigger || !(await mayRead(tx, reader, trigger.thread))) return undefined;
      return [{ ...triggerCard(trigger, CHARS.opened, view), outcome: trigger.outcome }];
    }
    case 'msg': {
      const message = await tx.messages.find(id);
      return message && (await mayRead(tx, reader, message.thread))
        ? [messageCard(message, CHARS.opened, view)]
        : undefined;
    }
    case 'thr': {
      if (!(await mayRead(tx, reader, id))) return undefined;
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
      if (!ticket || !(await mayRead(tx, reader, ticket.thread))) return undefined;
      const threads = (await tx.subscriptions.of(id)).slice(-PAGE).map(({ thread }) => thread);
      const jobs = await tx.jobs.latest(id, 8);
      return [{ ...ticketCard(ticket, CHARS.focus), threads }, ...jobs.map((job) => jobCard(job, CHARS.neighbour))];
    }
    case 'job': {
      const job = await tx.jobs.find(id);
      return job && (await mayRead(tx, reader, (await tx.tickets.get(job.ticket)).thread)) ? [jobCard(job)] : undefined;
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
      reader: context.reader && (context.reader.person ?? ''),
      guests: false,
    });
    return (
      renderCards(found.map((message) => messageCard(message, CHARS.neighbour))) || 'No message has all of these words.'
    );
  },
);
