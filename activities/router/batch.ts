/** What the Router's model is shown in one round. */
import { LOCAL_MACHINE } from '../../domain/calls.js';
import { ENDED_STATUSES, OPEN_STATUSES } from '../../domain/tickets.js';
import { type Card, estimateTokens } from '../../domain/transcript.js';
import type { Slice } from '../../store/database.js';
import type { Delivery } from '../../store/deliveries.js';
import { CHARS, messageCard, minute, ticketCard, triggerCard } from '../cards.js';
import type { RouterTables } from './tables.js';

export const MAX_BATCH = 20;
const NEIGHBOURS = 6;
const RELATED_TICKETS = 8;
const BOARD_OPEN = 25;
const BOARD_ENDED = 5;

type Reader = Slice<RouterTables>;

async function boardCard(read: Reader): Promise<Card> {
  const open = await read.tickets.list({ statuses: OPEN_STATUSES, limit: BOARD_OPEN });
  const ended = await read.tickets.list({ statuses: ENDED_STATUSES, limit: BOARD_ENDED });
  const { online, workspaces } = await read.machines.get(LOCAL_MACHINE);
  const cards = open.map(async (ticket) =>
    ticketCard(ticket, CHARS.distant, (await read.jobs.latest(ticket.id, 1))[0]),
  );
  return {
    kind: 'board',
    now: minute(new Date()),
    machine: online ? 'online' : 'offline: Tickets wait until it is back',
    workspaces: workspaces.map(({ name }) => name),
    open: await Promise.all(cards),
    olderOpenTickets: open.length === BOARD_OPEN ? (await read.tickets.countOpen()) - BOARD_OPEN : undefined,
    recentlyEnded: ended.map((ticket) => ticketCard(ticket, CHARS.distant)),
  };
}

/** `shown` keeps a message from being inlined twice in one batch. */
async function cardInContext(read: Reader, delivery: Delivery, shown: Set<string>): Promise<Card> {
  const thread = await read.threads.get(delivery.thread);
  const card = { ...triggerCard(delivery, CHARS.focus), channel: thread.channel };
  if (delivery.report) {
    const { mandate } = await read.tickets.get(delivery.report.ticket);
    return {
      ...card,
      origin: mandate.origin,
      asked: triggerCard(await read.triggers.get(mandate.trigger), CHARS.neighbour),
    };
  }
  const stream = thread.chat === null ? { thread: thread.id } : { chat: thread.chat };
  const before = (await read.messages.before(stream, delivery.position, NEIGHBOURS)).filter(({ id }) => !shown.has(id));
  [delivery, ...before].forEach(({ id }) => shown.add(id));
  const tickets = await read.tickets.onThread(thread.id, RELATED_TICKETS);
  return {
    ...card,
    ...(before.length > 0 && { before: before.map((message) => messageCard(message, CHARS.neighbour)) }),
    ...(tickets.length > 0 && { tickets: tickets.map((ticket) => ticketCard(ticket, CHARS.distant)) }),
    ...(delivery.outcome && { history: delivery.outcome }),
    ...(delivery.omissions > 0 && { note: 'You made no valid decision on this last time. Call route for it now.' }),
  };
}

/**
 * Takes as many deliveries as fit the budget, and at least one. A delivery that was in a failed call goes alone, so
 * that if it is the cause it holds up nothing else.
 */
export async function assembleBatch(read: Reader, pending: Delivery[], budgetTokens: number) {
  const fresh = pending.filter(({ failures }) => failures === 0);
  const batch: Delivery[] = [];
  const cards: Card[] = [];
  const shown = new Set<string>();
  for (const delivery of fresh.length > 0 ? fresh.slice(0, MAX_BATCH) : pending.slice(0, 1)) {
    const card = await cardInContext(read, delivery, shown);
    if (batch.length > 0 && estimateTokens([...cards, card]) > budgetTokens) break;
    batch.push(delivery);
    cards.push(card);
  }
  return { batch, cards: [await boardCard(read), ...cards] };
}
