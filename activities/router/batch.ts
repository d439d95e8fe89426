/** What the Router's model is shown in one round. */
import { traitsOf } from '../../domain/messages/channels.js';
import { describeOutcomes } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { fitCard, fitCards } from '../../domain/models/card-budget.js';
import { type Card, estimateTokens } from '../../domain/models/transcript.js';
import { timeZoneOf } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import { ENDED_STATUSES, OPEN_STATUSES } from '../../domain/tickets/phase.js';
import { localTime } from '../../domain/time.js';
import type { Slice } from '../../store/database.js';
import type { Delivery } from '../../store/messages/deliveries.js';
import type { Digest } from '../../store/tickets/inbox.js';
import { CHARS, machineCard, messageCard, minute, pointedAt, ticketCard, triggerCard, type View } from '../cards.js';
import type { Turn } from '../conversation/turn.js';
import { memoryCards } from '../memories.js';
import type { Lookup } from '../recall/lookup.js';
import type { RouterTables } from './tables.js';

const MAX_BATCH = 20;
const NEIGHBOURS = 6;
const BATCH_SHARE = 0.3;
const OVERVIEW_SHARE = 0.2;
export const DIGEST_EVENTS = 10;
const RELATED_TICKETS = 8;
const BOARD_OPEN = 25;
const BOARD_ENDED = 5;

/** What a round reads with. Its reader is the batch's audience. */
export interface RoundLookup extends Lookup {
  tx: Slice<RouterTables>;
}

async function boardCard({ tx: read, reader, settings }: RoundLookup): Promise<Card> {
  const open = await read.tickets.list({ statuses: OPEN_STATUSES, reader, limit: BOARD_OPEN });
  const ended = await read.tickets.list({ statuses: ENDED_STATUSES, reader, limit: BOARD_ENDED });

  const machines = await read.machines.offers(settings);
  const cards = open.map(async (ticket) =>
    ticketCard(settings, ticket, CHARS.distant, (await read.jobs.latest(ticket, 1))[0]),
  );
  return {
    kind: 'board',
    now: minute(new Date()),
    machines: machines.map((each) => machineCard(settings, each)),
    repos: settings.repos.length > 0 ? settings.repos.map(({ name }) => name) : undefined,
    open: await Promise.all(cards),
    openLeftOut: open.length === BOARD_OPEN ? (await read.tickets.countOpen(reader)) - BOARD_OPEN : undefined,
    recentlyEnded: ended.map((ticket) => ticketCard(settings, ticket, CHARS.distant)),
  };
}

/** `shown` keeps a message from being inlined twice in one batch. */
async function cardInContext(lookup: RoundLookup, delivery: Delivery, shown: Set<string>, view: View): Promise<Card> {
  const { tx: read, reader, settings } = lookup;
  const { chat, channel, thread } = delivery;
  const card = {
    ...triggerCard(settings, delivery, CHARS.focus, view),
    channel,
    ...(await pointedAt(read, settings, reader, delivery)),
  };
  if (delivery.report) {
    const { mandate } = await read.tickets.get(delivery.report.ticket);
    return {
      ...card,
      origin: mandate.origin,
      asked: triggerCard(settings, await read.triggers.get(mandate.trigger), CHARS.neighbour),
    };
  }

  const earlier =
    chat !== null && traitsOf(channel).chat
      ? read.messages.before({ reader, chat, channel }, delivery.position, NEIGHBOURS)
      : read.messages.leadingUpTo(delivery, reader, NEIGHBOURS);
  const before = (await earlier).filter(({ id }) => !shown.has(id));
  [delivery, ...before].forEach(({ id }) => shown.add(id));
  const tickets = view.guests ? [] : await read.tickets.onThread(thread, reader, RELATED_TICKETS);
  const zone = timeZoneOf(settings, delivery.author);
  const isBack = delivery.omissions > 0 || (await read.inbox.of(delivery.id)).size > 0;
  return {
    ...card,
    ...(delivery.kind === 'request' && { localTime: `${localTime(delivery.at, zone)} (${zone})` }),
    ...(before.length > 0 && {
      before: before.map((message) => messageCard(settings, message, CHARS.neighbour, view)),
    }),
    ...(tickets.length > 0 && { tickets: tickets.map((ticket) => ticketCard(settings, ticket, CHARS.distant)) }),
    ...(isBack && { history: describeOutcomes(delivery.outcomes) }),
    ...(delivery.omissions > 0 && { note: 'You made no valid decision on this last time. Call route for it now.' }),
  };
}

/**
 * The first delivery in the queue, with those that have the same audience: the team, or one person in their chat. So
 * what is looked up for one person cannot end up in the answer to another. A delivery that was in a failed call goes
 * alone, so that if it is the cause it holds up nothing else.
 */
export function nextBatch(pending: Delivery[]): Delivery[] {
  const [first] = pending;
  if (!first || first.failures > 0) return pending.slice(0, 1);
  return pending.filter(({ failures, chat }) => failures === 0 && chat === first.chat).slice(0, MAX_BATCH);
}

/** Takes as many deliveries as fit their share of the context, and at least one. */
export async function takeBatch(lookup: RoundLookup, deliveries: Delivery[], limitTokens: number, view: View = {}) {
  const batch: Delivery[] = [];
  const cards: Card[] = [];
  const shown = new Set<string>();
  for (const delivery of deliveries) {
    const card = fitCard(await cardInContext(lookup, delivery, shown, view), limitTokens * BATCH_SHARE);
    if (batch.length > 0 && estimateTokens([...cards, card]) > limitTokens * BATCH_SHARE) break;
    batch.push(delivery);
    cards.push(card);
  }
  return { batch, cards };
}

function digestCard(settings: Settings, { events, total }: Digest): Card {
  return {
    kind: 'digest',
    note: 'These went straight to Tickets. They need no decision.',
    events: events.map((event) => ({
      ...triggerCard(settings, event, CHARS.distant),
      kind: 'passed',
      to: event.tickets,
    })),
    eventsLeftOut: total - events.length || undefined,
  };
}

/** The cards that come before the batch: the board, the digest and memories. */
export async function overviewCards(
  lookup: RoundLookup,
  turn: Turn,
  batch: Trigger[],
  digest?: Digest,
): Promise<Card[]> {
  const overview = [await boardCard(lookup), ...(digest?.total ? [digestCard(lookup.settings, digest)] : [])];
  const memories = await memoryCards(
    lookup,
    turn,
    batch.map(({ text }) => text),
  );
  return [...fitCards(overview, turn.limitTokens * OVERVIEW_SHARE), ...memories];
}
