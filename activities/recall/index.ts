import { z } from 'zod';
import { Refusal } from '../../domain/errors.js';
import { bestExcerptOffset } from '../../domain/memory/search.js';
import { fitCards } from '../../domain/models/card-budget.js';
import { type Card, renderCards } from '../../domain/models/transcript.js';
import { mayListAnything } from '../../domain/people/access.js';
import { OPEN_STATUSES } from '../../domain/tickets/phase.js';
import type { Hit } from '../../store/memory/search.js';
import { CHARS, memoryCard, messageCard, routineCard, ticketCard } from '../cards.js';
import { defineTool } from '../conversation/tools.js';
import type { Lookup } from './lookup.js';
import { open, PAGE } from './open.js';

const LISTED = 30;

export interface RecallContext extends Lookup {
  /** How many tokens one answer may take. */
  recallTokens: number;
}

async function hitCard(
  { tx, reader, settings }: Lookup,
  { kind, thread, ...hit }: Hit,
  query: string,
): Promise<Card[]> {
  if (kind === 'ticket') {
    const ticket = await tx.tickets.findVisible(hit.id, reader);
    return ticket ? [ticketCard(settings, ticket, CHARS.neighbour)] : [];
  }
  if (thread === null) return (await tx.memories.findAll([hit.id], reader)).map((each) => memoryCard(settings, each));
  const offset = hit.text.length > CHARS.neighbour ? bestExcerptOffset(hit.text, query, CHARS.neighbour) : 0;
  return [messageCard(settings, { ...hit, thread }, CHARS.neighbour, { offset, guests: reader.readsGuests })];
}

const nextPage = (shown: number, size: number, offset: number): Card[] =>
  shown < size ? [] : [{ kind: 'notice', text: `There may be more: ask again with offset ${offset + size}.` }];

async function search(lookup: Lookup, query: string, offset: number): Promise<Card[]> {
  const hits = await lookup.tx.search.find(query, { reader: lookup.reader, limit: PAGE, skip: offset });
  const cards: Card[] = [];
  for (const hit of hits) cards.push(...(await hitCard(lookup, hit, query)));
  return [...cards, ...nextPage(hits.length, PAGE, offset)];
}

const LISTS = {
  async tickets({ tx, reader, settings }: Lookup, skip: number): Promise<Card[]> {
    const tickets = await tx.tickets.list({ statuses: OPEN_STATUSES, reader, limit: LISTED, skip });
    return [
      ...tickets.map((ticket) => ticketCard(settings, ticket, CHARS.distant)),
      ...nextPage(tickets.length, LISTED, skip),
    ];
  },

  async memories({ tx, reader, settings }: Lookup, skip: number): Promise<Card[]> {
    const memories = await tx.memories.list({ reader, limit: LISTED, skip });
    return [...memories.map((each) => memoryCard(settings, each)), ...nextPage(memories.length, LISTED, skip)];
  },

  async routines({ tx, reader, settings }: Lookup, skip: number): Promise<Card[]> {
    const routines = await tx.routines.list({ reader, limit: LISTED, skip });
    return [...routines.map((each) => routineCard(settings, each)), ...nextPage(routines.length, LISTED, skip)];
  },
};

const recallArguments = z.object({
  id: z.string().trim().max(200).optional().describe("Any id, or a person's name."),
  query: z.string().trim().max(500).optional().describe('A few telling words.'),
  list: z.enum(['tickets', 'memories', 'routines']).optional(),
  offset: z.int().nonnegative().max(1e9).optional().describe('Where to go on reading, as a card tells you.'),
});

async function lookUp(
  lookup: Lookup,
  { id, query, list, offset = 0 }: z.infer<typeof recallArguments>,
): Promise<Card[]> {
  if (id) {
    const cards = await open(lookup, id, offset);
    if (!cards) throw new Refusal(`there is nothing with the id ${id} that you may read`);
    return cards;
  }
  if (query) return search(lookup, query, offset);
  if (!list) throw new Refusal('give an id, a query or a list');
  return mayListAnything(lookup.reader) ? LISTS[list](lookup, offset) : [];
}

export const recall = defineTool(
  'recall',
  'Open any id; or search all messages, ended Tickets and memories, best match first; or list what is current.',
  recallArguments,
  async (args, context: RecallContext): Promise<string> =>
    renderCards(fitCards(await lookUp(context, args), context.recallTokens)) || 'Nothing was found.',
);
