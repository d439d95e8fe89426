/** The Router's view of all Tickets and machines. Each round has only what differs from the cards before it. */
import type { Trigger } from '../../domain/messages/triggers.js';
import { boardsAmong, ticketsShown } from '../../domain/models/boards.js';
import type { Card } from '../../domain/models/transcript.js';
import { describePeer, peersAskableBy } from '../../domain/peers/asks.js';
import { isAmong, machinesOpenTo, workspacesOpenTo } from '../../domain/peers/grants.js';
import { excerpt } from '../../domain/text.js';
import { hasEnded, OPEN_STATUSES } from '../../domain/tickets/phase.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { DAY_MS } from '../../domain/time.js';
import { CHARS, machineCard, minute, ticketCard } from '../cards.js';
import type { RoundLookup } from './tables.js';

const BOARD_OPEN = 25;
const BOARD_ENDED = 5;
/** How many of each asker's own Tickets are shown besides, and for how long after their end. */
const BOARD_OWN = 3;
const OWN_MS = DAY_MS;

const isSame = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);

async function openTicketCard({ tx, settings }: RoundLookup, ticket: Ticket): Promise<Card> {
  const [newest] = await tx.jobs.latest(ticket, 1);
  return ticketCard(settings, ticket, CHARS.distant, { newest, open: await tx.jobs.open(ticket) });
}

/** A person may speak of work that they began with another Router, so other people's Tickets must not crowd theirs out. */
async function ticketsOnBoard({ tx, reader }: RoundLookup, batch: Trigger[]) {
  const open = await tx.tickets.list({ statuses: OPEN_STATUSES, reader, limit: BOARD_OPEN });
  const ended = await tx.tickets.recentlyEnded(reader, BOARD_ENDED);
  const isFull = open.length === BOARD_OPEN;
  const askers = new Set(batch.flatMap(({ kind, author }) => (kind === 'request' ? author : [])));
  const own =
    isFull || ended.length === BOARD_ENDED
      ? await tx.tickets.newestOf([...askers], reader, new Date(Date.now() - OWN_MS), BOARD_OWN)
      : [];
  const listed = new Set([...open, ...ended].map(({ id }) => id));
  for (const ticket of own) if (!listed.has(ticket.id)) (hasEnded(ticket.status) ? ended : open).push(ticket);
  return { open, ended, openLeftOut: isFull ? (await tx.tickets.countOpen(reader)) - open.length : undefined };
}

export async function boardCard(lookup: RoundLookup, batch: Trigger[]): Promise<Card> {
  const { tx, reader, settings, seen } = lookup;
  const { open: tickets, ended: endedTickets, openLeftOut } = await ticketsOnBoard(lookup, batch);
  const open = await Promise.all(tickets.map((ticket) => openTicketCard(lookup, ticket)));
  const ended = endedTickets.map((each) => ticketCard(settings, each, CHARS.distant));
  const offers = machinesOpenTo(settings, reader.person, await tx.machines.offers(settings));
  const machines = offers.map((each) => machineCard(settings, each));

  // The Jobs of someone else's private Ticket are not on its card, so neither are its requests for approval.
  const approvals = (await tx.waiting.approvalsPutTo(reader.person)).filter(
    ({ ticket }) => !tickets.some(({ id, withheld }) => id === ticket && !withheld),
  );

  const peers = peersAskableBy(reader.person, settings).map((peer) => excerpt(describePeer(peer), CHARS.distant));
  const shown = ticketsShown(seen);
  const isNews = (card: Card) => !isSame(card, shown.get(card.id));
  const unchanged = open.filter((card) => !isNews(card)).map(({ id }) => id);
  function ifChanged<T>(field: string, value: T, unsaid?: T): T | undefined {
    const before = boardsAmong(seen).findLast((board) => board[field] !== undefined)?.[field];
    return isSame(value, before ?? unsaid) ? undefined : value;
  }

  return {
    kind: 'board',
    now: minute(new Date()),
    machines: ifChanged('machines', machines),
    repos: ifChanged(
      'repos',
      settings.repos.map(({ name }) => name).filter((name) => isAmong(workspacesOpenTo(settings, reader.person), name)),
      [],
    ),
    agentsThatWorkersCanAsk: ifChanged('agentsThatWorkersCanAsk', peers, []),
    open: open.filter(isNews),
    stillOpen: unchanged.length > 0 ? unchanged : undefined,
    openLeftOut,
    recentlyEnded: ended.filter(isNews),
    awaitsTheirApproval: approvals.length > 0 ? approvals : undefined,
  };
}
