import { withoutWords } from '../domain/people/access.js';
import type { Reader } from '../domain/people/reader.js';
import type { Ticket } from '../domain/tickets/tickets.js';
import type { Slice } from '../store/database.js';
import { found } from './problems.js';

type Tables = 'tickets' | 'approvals';

/** The Ticket's outline, for an owner or for someone who is asked to approve its work. For its readers, all of it. */
export async function ticketOrOutline(
  store: Slice<Tables>,
  reader: Reader,
  id: string,
  options?: { subagents: boolean },
): Promise<Ticket> {
  const seen = await store.tickets.findOutline(id, reader, options);
  const isApprover = !seen && reader.person !== null && (await store.approvals.wasAskedOf(id, reader.person));
  return found(isApprover ? withoutWords(await store.tickets.get(id)) : seen, 'Ticket');
}

/** To anyone who may not read its words, the Ticket does not exist. */
export async function readableTicket(
  store: Slice<'tickets'>,
  reader: Reader,
  id: string,
  options?: { subagents: boolean },
): Promise<Ticket> {
  return found(await store.tickets.find(id, reader, options), 'Ticket');
}
