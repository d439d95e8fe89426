/** What the Router's model is shown in one round. */
import { traitsOf } from '../../domain/messages/channels.js';
import { describeOutcomes } from '../../domain/messages/outcomes.js';
import type { Message, Trigger } from '../../domain/messages/triggers.js';
import { ticketsShown } from '../../domain/models/boards.js';
import { fitCard, fitCards } from '../../domain/models/card-budget.js';
import { type Card, estimateTokens } from '../../domain/models/transcript.js';
import { ticketAsSeenBy } from '../../domain/people/access.js';
import { nameOf, timeZoneOf } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import { hasEnded } from '../../domain/tickets/phase.js';
import { localTime } from '../../domain/time.js';
import { channelLabel } from '../../runtime/channel-names.js';
import type { Delivery } from '../../store/messages/deliveries.js';
import type { Digest } from '../../store/tickets/inbox.js';
import { CHARS, messageCard, pointedAt, ticketCard, triggerCard, type View } from '../cards.js';
import type { Turn } from '../conversation/turn.js';
import { memoryCards } from '../memories.js';
import { boardCard } from './board.js';
import type { RoundLookup } from './tables.js';
import { teamThreadOf } from './team-thread.js';

const MAX_BATCH = 20;
const NEIGHBOURS = 6;
const BATCH_SHARE = 0.3;
const OVERVIEW_SHARE = 0.2;
export const DIGEST_EVENTS = 10;
const RELATED_TICKETS = 8;

/** A report is worded for its readers, who may be other people, on another channel, than those who began the Ticket. */
async function aboutReport({ tx, reader, settings }: RoundLookup, { thread, report }: Trigger): Promise<object> {
  if (!report) return {};
  const ticket = await tx.tickets.get(report.ticket);
  const readers = await tx.waiting.readersOf(ticket, report);
  const first = readers.find((each) => each.thread.id === thread) ?? readers[0];
  const asked = first?.request ? await tx.triggers.find(first.request, reader) : undefined;
  return {
    title: ticketAsSeenBy(reader, ticket)?.title,
    origin: ticket.speculative ? 'speculative' : 'requested',
    readers: readers.map((each) => ({
      person: nameOf(settings, each.person),
      channel: channelLabel(each.thread.channel),
    })),
    asked: asked && triggerCard(settings, asked, CHARS.neighbour),
  };
}

/** The message that a person has answered, and the Tickets that it speaks of. */
async function repliedTo({ tx, reader, settings }: RoundLookup, { replyTo }: Trigger, view: View): Promise<object> {
  const message = replyTo ? await tx.messages.find(replyTo, reader) : undefined;
  if (!message) return {};
  const tickets = (await tx.messages.ticketsOf([message.id], reader)).get(message.id);
  return { replyTo: { ...messageCard(settings, message, CHARS.neighbour, view), about: tickets } };
}

/** The board has the rest of what there is to say of an open Ticket, or of one that it has shown since it ended. */
async function ticketsOnThread({ tx, reader, settings, seen }: RoundLookup, thread: string): Promise<Card[]> {
  const shown = ticketsShown(seen);
  return (await tx.tickets.onThread(thread, reader, RELATED_TICKETS)).map((ticket) => {
    const { id, title, status } = ticket;
    const isOnBoard = !hasEnded(status) || shown.get(id)?.status === status;
    return isOnBoard ? { id, kind: 'ticket', title, status } : ticketCard(settings, ticket, CHARS.distant);
  });
}

/** In a chat, these are the last messages of all its topics, and the last of the Trigger's own if that is further back. */
async function leadingUpTo({ tx, reader }: RoundLookup, trigger: Trigger): Promise<Message[]> {
  const { chat, channel, thread, position } = trigger;
  if (chat === null || !traitsOf(channel).chat) return tx.messages.leadingUpTo(trigger, reader, NEIGHBOURS);
  const recent = await tx.messages.before({ reader, chat, channel }, position, NEIGHBOURS);
  if (recent.some((message) => message.thread === thread)) return recent;
  return [...(await tx.messages.before({ reader, thread }, position, 1)), ...recent];
}

/** `shown` keeps a message from being inlined twice. Only the one just before a Trigger is worth repeating. */
async function cardInContext(lookup: RoundLookup, delivery: Delivery, shown: Set<string>, view: View): Promise<Card> {
  const { tx: read, reader, settings } = lookup;
  const { channel, thread } = delivery;
  const card = {
    ...triggerCard(settings, delivery, CHARS.focus, view),
    channel: channelLabel(channel),
    ...(await pointedAt(read, settings, reader, delivery)),
  };
  if (delivery.report) return { ...card, ...(await aboutReport(lookup, delivery)) };

  const earlier = await leadingUpTo(lookup, delivery);
  const known = new Set(lookup.seen.flatMap((each) => [each, ...((each.before ?? []) as Card[])]).map(({ id }) => id));
  const before = earlier.filter((each) => !shown.has(each.id) && (!known.has(each.id) || each === earlier.at(-1)));
  [delivery, ...before].forEach(({ id }) => shown.add(id));
  const tickets = view.guests ? [] : await ticketsOnThread(lookup, thread);
  const zone = timeZoneOf(settings, delivery.author);
  const isBack = delivery.omissions > 0 || (await read.inbox.of(delivery.id)).size > 0;
  return {
    ...card,
    ...(delivery.kind === 'request' && { localTime: `${localTime(delivery.at, zone)} (${zone})` }),
    ...(await repliedTo(lookup, delivery, view)),
    ...(before.length > 0 && {
      before: before.map((message) => messageCard(settings, message, CHARS.neighbour, view)),
    }),
    ...(tickets.length > 0 && { tickets }),
    ...(await teamThreadOf(lookup, delivery)),
    ...(isBack && { history: describeOutcomes(delivery.outcomes) }),
    ...((await read.outbox.hasExplainedApproving(delivery.id)) && {
      note: 'Code has answered that this approves and sends nothing, and with what to say. Do not repeat that: attach it without text, or ignore it.',
    }),
    ...(delivery.omissions > 0 && { note: 'You made no valid decision on this last time. Call route for it now.' }),
  };
}

/**
 * The first delivery in the queue, with those that have the same audience. The team's lane of candidates also has
 * strangers' chats, and what is looked up for one of those must not end up in the answer to another. A delivery that was in a failed call goes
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
    note: 'These went straight to Tickets, or from Tickets to people. They need no decision.',
    events: events.map((event) => ({
      ...triggerCard(settings, event, CHARS.distant),
      ...(event.report ? { kind: 'relayed' } : { kind: 'passed', to: event.tickets }),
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
  const overview = [await boardCard(lookup, batch), ...(digest?.total ? [digestCard(lookup.settings, digest)] : [])];
  const memories = await memoryCards(
    lookup,
    turn,
    batch.map(({ text }) => text),
  );
  return [...fitCards(overview, turn.limitTokens * OVERVIEW_SHARE), ...memories];
}
