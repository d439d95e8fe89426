/**
 * Parts a private Ticket from all that came of its person's chat, before it goes to someone else. That history moves to
 * an ended subagent, which stays private to the giver. So whatever reads a Ticket's history by its id finds none of it.
 */
import { newId } from '../../domain/ids.js';
import { verbatim } from '../../domain/language.js';
import { ROUTER, type Trigger } from '../../domain/messages/triggers.js';
import { NEW_LOOP } from '../../domain/tickets/loop.js';
import type { Phase } from '../../domain/tickets/phase.js';
import { pullsOf, type Ticket } from '../../domain/tickets/tickets.js';
import { outboxTable } from '../messages/outbox.js';
import { triggersTable } from '../messages/triggers.js';
import { json, type Session } from '../sql.js';
import { endJobs, stop } from './lifecycle/endings.js';
import { returnUnread } from './lifecycle/messages.js';
import { previewsTable } from './previews.js';
import { subagents } from './subagents.js';

/** A report that waits for the Router was written for the giver, and would otherwise be relayed to the receiver. */
async function settleReports(session: Session, ticket: string): Promise<void> {
  const waiting = await session.sql<Trigger>`
    DELETE FROM deliveries d USING triggers g
    WHERE d.recipient = ${ROUTER} AND g.id = d.trigger AND g.kind = 'report' AND g.author = ${ticket} RETURNING g.*`;
  for (const { id, thread, text, report, files } of waiting) {
    const isOutdated = report?.status === 'progress' || report?.status === 'question';
    if (!isOutdated) await outboxTable(session).say(thread, report?.words ?? verbatim(text), { files });
    await triggersTable(session).record(id, {
      kind: isOutdated ? 'keptQuiet' : 'relayed',
      why: 'its Ticket was handed over',
    });
  }
}

/** What was said on the pull request is the team's, so it stays. What the Worker has yet to answer there, it reads again. */
async function moveMessages({ sql }: Session, ticket: Ticket, earlier: string): Promise<void> {
  const { id, loop } = ticket;
  await sql`
    UPDATE passes p SET ticket = ${earlier} FROM triggers g
    WHERE p.ticket = ${id} AND g.id = p.trigger AND g.thread <> ALL (${pullsOf(ticket).map(({ thread }) => thread)})`;
  await sql`
    UPDATE attachments SET ticket = ${earlier}
    WHERE ticket = ${id} AND trigger NOT IN (SELECT trigger FROM passes WHERE ticket = ${id})`;
  await sql`
    UPDATE deliveries SET recipient = ${earlier}
    WHERE recipient = ${id} AND trigger NOT IN (SELECT trigger FROM passes WHERE ticket = ${id})`;
  await sql`
    INSERT INTO deliveries (recipient, trigger)
    SELECT ticket, trigger FROM passes WHERE ticket = ${id} AND trigger = ANY (${loop.requests.owed}) ON CONFLICT DO NOTHING`;
}

export async function setEarlierWorkAside(session: Session, ticket: Ticket): Promise<void> {
  const { sql, wake } = session;
  const { id } = ticket;
  for (const subagent of await subagents(session).open(id)) await stop(session, subagent);
  await previewsTable(session).endAllOf(id, 'handedOver');
  await endJobs(session, ticket);
  await settleReports(session, id);

  const earlier = newId('sub');
  const phase: Phase = { status: 'stopped' };
  await sql`
    INSERT INTO tickets (id, parent, phase, thread, chat, author, mandate, speculative, title, goal, machine, workspace,
                         place, result, report, plan, loop, created_at)
    SELECT ${earlier}, id, ${json(phase)}, thread, chat, author, mandate, false, title, goal, machine, workspace,
           place, result, report, plan, ${json(NEW_LOOP)}, created_at
    FROM tickets WHERE id = ${id}`;
  await sql`UPDATE tickets SET plan = '[]' WHERE id = ${id}`;
  await sql`UPDATE entries SET conversation = ${earlier} WHERE conversation = ${id}`;
  await sql`UPDATE triggers SET author = ${earlier} WHERE kind = 'report' AND author = ${id}`;
  await sql`UPDATE approvals SET ticket = ${earlier} WHERE ticket = ${id}`;
  await sql`UPDATE drafts SET ticket = ${earlier} WHERE ticket = ${id}`;
  await sql`UPDATE images SET ticket = ${earlier} WHERE ticket = ${id}`;
  await sql`UPDATE files SET ticket = ${earlier} WHERE ticket = ${id}`;
  await sql`UPDATE reviews SET ticket = ${earlier} WHERE ticket = ${id}`;
  await sql`UPDATE incidents SET ticket = ${earlier}, subject = replace(subject, ${id}, ${earlier}) WHERE ticket = ${id}`;
  // The calls that look after the folder hold nobody's words. The Worker waits for them, and so for the end of the Jobs.
  const moved = await sql<{ settled: boolean }>`
    UPDATE calls SET ticket = ${earlier} WHERE ticket = ${id} AND kind NOT IN ('prepare', 'close', 'end') RETURNING settled`;
  if (moved.some(({ settled }) => !settled)) wake({ workflow: 'ticket', key: earlier, reason: 'message' });
  await moveMessages(session, ticket, earlier);
  await returnUnread(session, earlier);
  // The giver's Threads hear no more of the Ticket.
  await sql`DELETE FROM subscriptions WHERE ticket = ${id}`;
}
