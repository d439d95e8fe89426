/** The Router's view of all Tickets and machines. Each round has only what differs from the cards before it. */
import { boardsAmong, ticketsShown } from '../../domain/models/boards.js';
import type { Card } from '../../domain/models/transcript.js';
import { describePeer, peersAskableBy } from '../../domain/peers/asks.js';
import { isAmong, machinesOpenTo, workspacesOpenTo } from '../../domain/peers/grants.js';
import { excerpt } from '../../domain/text.js';
import { OPEN_STATUSES } from '../../domain/tickets/phase.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { CHARS, machineCard, minute, ticketCard } from '../cards.js';
import type { RoundLookup } from './tables.js';

const BOARD_OPEN = 25;
const BOARD_ENDED = 5;

const isSame = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);

async function openTicketCard({ tx, settings }: RoundLookup, ticket: Ticket): Promise<Card> {
  const [newest] = await tx.jobs.latest(ticket, 1);
  return ticketCard(settings, ticket, CHARS.distant, { newest, open: await tx.jobs.open(ticket) });
}

export async function boardCard(lookup: RoundLookup): Promise<Card> {
  const { tx, reader, settings, seen } = lookup;
  const tickets = await tx.tickets.list({ statuses: OPEN_STATUSES, reader, limit: BOARD_OPEN });
  const open = await Promise.all(tickets.map((ticket) => openTicketCard(lookup, ticket)));
  const ended = (await tx.tickets.recentlyEnded(reader, BOARD_ENDED)).map((each) =>
    ticketCard(settings, each, CHARS.distant),
  );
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
    openLeftOut: open.length === BOARD_OPEN ? (await tx.tickets.countOpen(reader)) - BOARD_OPEN : undefined,
    recentlyEnded: ended.filter(isNews),
    awaitsTheirApproval: approvals.length > 0 ? approvals : undefined,
  };
}
