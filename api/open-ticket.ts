import { Problem } from '../domain/errors.js';
import { outlineOfTicket } from '../domain/people/access.js';
import type { Reader } from '../domain/people/reader.js';
import type { Ticket } from '../domain/tickets/tickets.js';
import type { Slice } from '../store/database.js';
import { found } from './problems.js';

type Tables = 'tickets' | 'approvals';

/** The whole Ticket for those who may read it, or its outline for an owner or someone asked to approve its work. */
export async function ticketOrOutline(
  store: Slice<Tables>,
  reader: Reader,
  id: string,
  options?: { subagents: boolean },
): Promise<Ticket> {
  const seen = await store.tickets.findOutline(id, reader, options);
  const isApprover = !seen && reader.person !== null && (await store.approvals.wasAskedToApprove(id, reader.person));
  return found(isApprover ? outlineOfTicket(await store.tickets.get(id)) : seen, 'Ticket');
}

/** Anyone who may not read its words gets 404. Those who know of the Ticket are told why. */
export async function readableTicket(
  store: Slice<'tickets'>,
  reader: Reader,
  id: string,
  { subagents = false } = {},
): Promise<Ticket> {
  const ticket = found(await store.tickets.findOutline(id, reader, { subagents }), 'Ticket');
  if (!ticket.withheld) return ticket;
  throw new Problem(404, `${id} is someone else's private Ticket. You can see only its state and cost.`);
}
