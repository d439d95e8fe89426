/** How a Ticket ends, and what it leaves. */
import { type EndedStatus, hasEnded, type IdlePhase } from '../../../domain/tickets/phase.js';
import { leavesBranch, type Ticket } from '../../../domain/tickets/tickets.js';
import { secondsSince } from '../../../domain/time.js';
import { callsTable } from '../../calls/calls.js';
import { handOverCheckWait } from '../../forge/check-waits.js';
import { leaveSummary } from '../../memory/summaries.js';
import { deliveriesTable } from '../../messages/deliveries.js';
import { measuresTable } from '../../operations/measures.js';
import { asksTable } from '../../peers/asks.js';
import type { Session } from '../../sql.js';
import { previewsTable } from '../previews.js';
import { subagents } from '../subagents.js';
import { apply } from './apply.js';
import { returnUnread } from './messages.js';

/** Cancels the Ticket's calls. If it shows a preview, its running commands are spared, and this returns true. */
async function cancelCalls(session: Session, ticket: string): Promise<boolean> {
  const calls = callsTable(session);
  if ((await previewsTable(session).shownBy(ticket)).length === 0) {
    await calls.cancel(ticket);
    return false;
  }
  for (const { id, input, result } of await calls.outstanding(ticket))
    if (input.kind !== 'bash' || result?.kind !== 'running') await calls.cancel(ticket, { id });
  await asksTable(session).withdraw(ticket);
  return true;
}

/** Ends this Ticket's own Jobs, at once or with its last preview, and leaves alone any others in its folder. */
export async function endJobs(session: Session, ticket: Ticket): Promise<void> {
  const calls = callsTable(session);
  const keepPreviews = await cancelCalls(session, ticket.id);
  const jobs = await calls.mayBeRunning(ticket.id);
  if (jobs.length > 0) await calls.add(ticket, { kind: 'end', bringBack: false, jobs, keepPreviews });
}

/** Ends the Ticket, unless it has ended already. */
export async function end(session: Session, ticket: Ticket, status: EndedStatus): Promise<void> {
  const calls = callsTable(session);
  if (!(await apply(session, ticket.id, { type: 'ended', status }))) return;
  await returnUnread(session, ticket.id);
  if (ticket.parent) return endJobs(session, ticket);
  if (status !== 'done') await previewsTable(session).endAllOf(ticket.id, 'ticketEnded');
  const keepPreviews = await cancelCalls(session, ticket.id);
  await leaveSummary(session, ticket.id);
  await measuresTable(session).observe(['ticket_seconds', [status], secondsSince(ticket.createdAt)]);
  for (const subagent of await subagents(session).open(ticket.id)) await stop(session, subagent);

  if (ticket.place) await calls.add(ticket, { kind: 'end', bringBack: leavesBranch(ticket, status), keepPreviews });
}

/** Returns false if the Ticket had ended already. */
export async function stop(session: Session, ticket: Ticket): Promise<boolean> {
  if (hasEnded(ticket.status)) return false;
  session.wake({ workflow: 'ticket', key: ticket.id, reason: 'stop' });
  await end(session, ticket, 'stopped');
  return true;
}

/** Lets the Ticket wait for people, or end. */
export async function settle(session: Session, ticket: Ticket, phase: IdlePhase): Promise<void> {
  if (phase.status !== 'waiting') return end(session, ticket, phase.status);
  const unread = (await deliveriesTable(session).pending(ticket.id, 1)).length > 0;
  await apply(session, ticket.id, { type: 'awaitsPeople', for: phase.for, unread });
  if (phase.for === 'review') await handOverCheckWait(session, ticket.id);
}
