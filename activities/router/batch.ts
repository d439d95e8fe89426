/** What the Router's model is shown in one round. */
import { fitCard, fitCards } from '../../domain/models/card-budget.js';
import { traitsOf } from '../../domain/messages/channels.js';
import { timeZoneOf } from '../../domain/people/people.js';
import type { Reader } from '../../domain/people/access.js';
import { ENDED_STATUSES, OPEN_STATUSES } from '../../domain/tickets/tickets.js';
import { localTime } from '../../domain/time.js';
import { estimateTokens, type Card } from '../../domain/models/transcript.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import type { Slice } from '../../store/database.js';
import type { Delivery } from '../../store/messages/deliveries.js';
import type { Digest } from '../../store/tickets/inbox.js';
import { CHARS, machineCard, messageCard, minute, pointedAt, ticketCard, triggerCard, type View } from '../cards.js';
import type { Turn } from '../conversation/turn.js';
import { memoryCards } from '../memories.js';
import type { RouterTables } from './tables.js';

export const MAX_BATCH = 20;
const NEIGHBOURS = 6;
const BATCH_SHARE = 0.3;
const OVERVIEW_SHARE = 0.2;
export const DIGEST_EVENTS = 10;
const RELATED_TICKETS = 8;
const BOARD_OPEN = 25;
const BOARD_ENDED = 5;

type Read = Slice<RouterTables>;

async function boardCard(read: Read): Promise<Card> {
  const open = await read.tickets.list({ statuses: OPEN_STATUSES, limit: BOARD_OPEN });
  const ended = await read.tickets.list({ statuses: ENDED_STATUSES, limit: BOARD_ENDED });
  const settings = await read.settings.current();
  const machines = await read.machines.offers(settings);
  const cards = open.map(async (ticket) =>
    ticketCard(ticket, CHARS.distant, (await read.jobs.latest(ticket.id, 1))[0]),
  );
  return {
    kind: 'board',
    now: minute(new Date()),
    machines: machines.map(machineCard),
    repos: settings.repos.length > 0 ? settings.repos.map(({ name }) => name) : undefined,
    open: await Promise.all(cards),
    openLeftOut: open.length === BOARD_OPEN ? (await read.tickets.countOpen()) - BOARD_OPEN : undefined,
    recentlyEnded: ended.map((ticket) => ticketCard(ticket, CHARS.distant)),
  };
}

/** `shown` keeps a message from being inlined twice in one batch. */
async function cardInContext(read: Read, delivery: Delivery, shown: Set<string>, view: View): Promise<Card> {
  const thread = await read.threads.get(delivery.thread);
  const card = {
    ...triggerCard(delivery, CHARS.focus, view),
    channel: thread.channel,
    ...(await pointedAt(read, delivery)),
  };
  if (delivery.report) {
    const { mandate } = await read.tickets.get(delivery.report.ticket);
    return {
      ...card,
      origin: mandate.origin,
      asked: triggerCard(await read.triggers.get(mandate.trigger), CHARS.neighbour),
    };
  }
  const { chat, channel } = thread;
  const earlier =
    chat !== null && traitsOf(channel).chat
      ? read.messages.before({ chat, channel }, delivery.position, NEIGHBOURS)
      : read.messages.leadingUpTo(delivery, NEIGHBOURS);
  const before = (await earlier).filter(({ id }) => !shown.has(id));
  [delivery, ...before].forEach(({ id }) => shown.add(id));
  const tickets = view.guests ? [] : await read.tickets.onThread(thread.id, RELATED_TICKETS);
  const zone = timeZoneOf(await read.settings.current(), delivery.author);
  const isBack = delivery.omissions > 0 || (await read.inbox.of(delivery.id)).size > 0;
  return {
    ...card,
    ...(delivery.kind === 'request' && { localTime: `${localTime(delivery.at, zone)} (${zone})` }),
    ...(before.length > 0 && { before: before.map((message) => messageCard(message, CHARS.neighbour, view)) }),
    ...(tickets.length > 0 && { tickets: tickets.map((ticket) => ticketCard(ticket, CHARS.distant)) }),
    ...(isBack && { history: delivery.outcome }),
    ...(delivery.omissions > 0 && { note: 'You made no valid decision on this last time. Call route for it now.' }),
  };
}

/** A delivery that was in a failed call goes alone, so that if it is the cause it holds up nothing else. */
export function nextBatch(pending: Delivery[]): Delivery[] {
  const fresh = pending.filter(({ failures }) => failures === 0);
  return fresh.length > 0 ? fresh.slice(0, MAX_BATCH) : pending.slice(0, 1);
}

/** Takes as many deliveries as fit their share of the context, and at least one. */
export async function takeBatch(read: Read, deliveries: Delivery[], limitTokens: number, view: View = {}) {
  const batch: Delivery[] = [];
  const cards: Card[] = [];
  const shown = new Set<string>();
  for (const delivery of deliveries) {
    const card = fitCard(await cardInContext(read, delivery, shown, view), limitTokens * BATCH_SHARE);
    if (batch.length > 0 && estimateTokens([...cards, card]) > limitTokens * BATCH_SHARE) break;
    batch.push(delivery);
    cards.push(card);
  }
  return { batch, cards };
}

function digestCard({ events, total }: Digest): Card {
  return {
    kind: 'digest',
    note: 'These went straight to Tickets. They need no decision.',
    events: events.map((event) => ({ ...triggerCard(event, CHARS.distant), kind: 'passed', to: event.tickets })),
    eventsLeftOut: total - events.length || undefined,
  };
}

/** The Router looks things up on behalf of those who are speaking to it, and so not in other people's private chats. */
export function readerOf(batch: Trigger[]): Reader {
  const people = batch.filter(({ kind }) => kind === 'request').map(({ author }) => author);
  return { people, threads: batch.map(({ thread }) => thread), guest: false };
}

/** What stands before the batch. */
export async function overviewCards(read: Read, turn: Turn, batch: Trigger[], digest?: Digest): Promise<Card[]> {
  const overview = [await boardCard(read), ...(digest?.total ? [digestCard(digest)] : [])];
  const memories = await memoryCards(
    { tx: read, reader: readerOf(batch) },
    turn,
    batch.map(({ text }) => text),
  );
  return [...fitCards(overview, turn.limitTokens * OVERVIEW_SHARE), ...memories];
}
