/** How a Ticket ends, and what it leaves. */
import {
  type EndedStatus,
  hasEnded,
  isGuests,
  leavesBranch,
  summarise,
  type Ticket,
} from '../../../domain/tickets/tickets.js';
import { secondsSince } from '../../../domain/time.js';
import { callsTable } from '../../calls/calls.js';
import { deliveriesTable } from '../../messages/deliveries.js';
import { documentsTable } from '../../memory/documents.js';
import { measuresTable } from '../../operations/measures.js';
import type { Session } from '../../sql.js';
import { subagents } from '../subagents.js';
import { ticketsTable } from '../tickets.js';
import { triggersTable } from '../../messages/triggers.js';
import { returnUnread } from './messages.js';
import { setStatus } from './status.js';

async function leaveSummary(session: Session, id: string): Promise<void> {
  const documents = documentsTable(session);
  const ticket = await ticketsTable(session).get(id);
  const text = summarise(ticket, (await triggersTable(session).get(ticket.mandate.trigger)).text);
  await session.sql`UPDATE tickets SET summary = ${text} WHERE id = ${id}`;
  await documents.remove(id);
  await documents.add({ id, kind: 'ticket', text, thread: ticket.thread, guest: isGuests(ticket) });
}

/** Ends this Ticket's own Jobs, and leaves alone any others in its folder. */
export async function endJobs(session: Session, ticket: Ticket): Promise<void> {
  const calls = callsTable(session);
  await calls.cancel(ticket.id);
  const jobs = await calls.mayBeRunning(ticket.id);
  if (jobs.length > 0) await calls.add(ticket, { kind: 'end', bringBack: false, jobs });
}

async function end(session: Session, ticket: Ticket, status: EndedStatus): Promise<void> {
  const calls = callsTable(session);
  await setStatus(session, ticket.id, status);
  await returnUnread(session, ticket.id);
  if (ticket.parent) return endJobs(session, ticket);
  await calls.cancel(ticket.id);
  await leaveSummary(session, ticket.id);
  await measuresTable(session).observe(['ticket_seconds', [status], secondsSince(ticket.createdAt)]);
  for (const subagent of await subagents(session).open(ticket.id)) await stop(session, subagent);

  if (ticket.place) await calls.add(ticket, { kind: 'end', bringBack: leavesBranch(ticket, status) });
}

/** False if it had ended already. */
export async function stop(session: Session, ticket: Ticket): Promise<boolean> {
  if (hasEnded(ticket.status)) return false;
  session.wake({ workflow: 'ticket', key: ticket.id, reason: 'stop' });
  await end(session, ticket, 'stopped');
  return true;
}

/** Lets the Ticket wait or end. With a message unread it does not wait, since that may be the answer. */
export async function settle(session: Session, ticket: Ticket, status: EndedStatus | 'waiting'): Promise<void> {
  if (status !== 'waiting') await end(session, ticket, status);
  else if (ticket.budget || (await deliveriesTable(session).pending(ticket.id, 1)).length === 0)
    await setStatus(session, ticket.id, status, { budget: ticket.budget });
}
