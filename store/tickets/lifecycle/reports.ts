import { awaitsReview } from '../../../domain/forge/forge.js';
import { isGuests, type Report, type Ticket } from '../../../domain/tickets/tickets.js';
import { deliveriesTable } from '../../messages/deliveries.js';
import type { Session } from '../../sql.js';
import { ticketsTable } from '../tickets.js';
import { triggersTable } from '../../messages/triggers.js';
import { endJobs, settle } from './endings.js';

/**
 * Files a report, and lets the Ticket wait or end as it says. Speculation is heard only when it is done. Work that is
 * done and has a pull request of its own waits for the review.
 */
export async function report(session: Session, ticket: Ticket, { text, ...details }: Report): Promise<void> {
  const deliveries = deliveriesTable(session);
  const triggers = triggersTable(session);
  const silent = ticket.speculative && details.status !== 'done';
  const status = silent && details.status !== 'progress' && details.status !== 'answer' ? 'dropped' : details.status;
  const trigger = await triggers.add({
    thread: ticket.thread,
    kind: 'report',
    event: 'report',
    author: ticket.id,
    // What a guest's Ticket writes is no more to be trusted than the guest.
    role: isGuests(ticket) ? 'guest' : null,
    text,
    report: { ...details, status, ticket: ticket.id },
  });
  if (ticket.parent) await deliveries.toTicket(ticket.parent, trigger);
  else if (silent) await triggers.record(trigger.id, 'kept quiet, because nobody asked');
  else if (details.only && !details.to?.length)
    await triggers.record(trigger.id, 'kept quiet, because nobody awaits it');
  else await deliveries.toRouter(trigger);
  await session.sql`UPDATE tickets SET result = ${trigger.text}, report = ${trigger.id} WHERE id = ${ticket.id}`;
  if (status === 'progress' || status === 'answer') return;

  const inReview = status === 'done' && awaitsReview(ticket);
  if (ticket.pull) await ticketsTable(session).update(ticket.id, { pull: { ...ticket.pull, inReview } });
  if (inReview) await endJobs(session, ticket);
  await settle(session, ticket, inReview || status === 'question' ? 'waiting' : status);
}
