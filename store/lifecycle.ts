import { newId } from '../domain/ids.js';
import { type EndedStatus, hasEnded, type Loop, type Report, type Ticket } from '../domain/tickets.js';
import { ROUTER, type Trigger } from '../domain/triggers.js';
import type { Slots } from '../domain/workflows.js';
import { callsTable } from './calls.js';
import { deliveriesTable } from './deliveries.js';
import { json, type Session } from './sql.js';
import { triggersTable } from './triggers.js';

type NewTicket = Pick<Ticket, 'mandate' | 'goal' | 'machine' | 'workspace'>;

/** Every change of a Ticket's status, with all that must go with it. Call these inside a transaction. */
export function lifecycle(session: Session) {
  const { sql, wake } = session;
  const calls = callsTable(session);
  const deliveries = deliveriesTable(session);
  const triggers = triggersTable(session);

  async function setStatus(id: string, status: Ticket['status']): Promise<void> {
    await sql`UPDATE tickets SET status = ${status}, updated_at = now() WHERE id = ${id}`;
    wake({ workflow: 'router', reason: 'slots', id });
  }

  async function subscribe(ticket: string, { thread, author }: Trigger): Promise<void> {
    await sql`INSERT INTO subscriptions (thread, ticket, person) VALUES (${thread}, ${ticket}, ${author}) ON CONFLICT DO NOTHING`;
  }

  async function returnUnread(ticket: string): Promise<void> {
    const unread = await sql<{ trigger: string }>`DELETE FROM deliveries WHERE recipient = ${ticket} RETURNING trigger`;
    for (const { trigger } of unread) {
      await deliveries.add(ROUTER, trigger);
      await triggers.record(trigger, `returned to the Router, because ${ticket} ended before reading it`);
    }
  }

  async function end(ticket: Ticket, status: EndedStatus): Promise<void> {
    await setStatus(ticket.id, status);
    await returnUnread(ticket.id);
    await calls.cancelAll(ticket.id);
    if (ticket.place) await calls.add(ticket, { kind: 'end' });
  }

  return {
    returnUnread,

    /** Queues a new Ticket on the Thread of the Trigger that is its Mandate. */
    async open(trigger: Trigger, { mandate, goal, machine, workspace }: NewTicket): Promise<string> {
      const id = newId('tkt');
      const loop: Loop = { answers: [] };
      await sql`
        INSERT INTO tickets (id, status, thread, author, mandate, goal, machine, workspace, loop)
        VALUES (${id}, 'queued', ${trigger.thread}, ${mandate.author}, ${json(mandate)}, ${goal}, ${machine}, ${workspace}, ${json(loop)})`;
      await subscribe(id, trigger);
      wake({ workflow: 'router', reason: 'slots', id });
      return id;
    },

    /** Puts a message in the Ticket's inbox and subscribes to its Thread. A waiting or finished Ticket is queued again. */
    async pass(ticket: Ticket, trigger: Trigger): Promise<void> {
      await subscribe(ticket.id, trigger);
      await deliveries.add(ticket.id, trigger.id);
      if (ticket.status === 'working') wake({ workflow: 'ticket', key: ticket.id, reason: 'message', id: trigger.id });
      else if (ticket.status !== 'queued') await setStatus(ticket.id, 'queued');
    },

    /** Files a report for the Router, and lets the Ticket wait or end as the report says. */
    async report(ticket: Ticket, { text, ...details }: Report): Promise<void> {
      const report = { ...details, ticket: ticket.id };
      const trigger = await triggers.add({
        thread: ticket.thread,
        kind: 'report',
        author: ticket.id,
        role: null,
        text,
        report,
      });
      await deliveries.add(ROUTER, trigger.id);
      await sql`UPDATE tickets SET result = ${text} WHERE id = ${ticket.id}`;

      const { status } = details;
      if (status === 'done' || status === 'failed' || status === 'dropped') await end(ticket, status);
      // A message that came in meanwhile may be the answer.
      else if (status === 'question' && (await deliveries.pending(ticket.id, 1)).length === 0)
        await setStatus(ticket.id, 'waiting');
    },

    /** False if the Ticket had ended already. */
    async stop(ticket: Ticket): Promise<boolean> {
      if (hasEnded(ticket.status)) return false;
      wake({ workflow: 'ticket', key: ticket.id, reason: 'stop' });
      await end(ticket, 'stopped');
      return true;
    },

    /** Fills the free slots and returns every holder. A Ticket that has had a slot before goes ahead of new ones. */
    async grantSlots(slots: number): Promise<Slots> {
      await sql`
        UPDATE tickets SET status = 'working', grants = grants + 1, updated_at = now() WHERE id IN (
          SELECT id FROM tickets WHERE status = 'queued' ORDER BY grants = 0, position
          LIMIT greatest(0, ${slots} - (SELECT count(*) FROM tickets WHERE status = 'working')))`;
      const holders = await sql<{
        id: string;
        grants: number;
      }>`SELECT id, grants FROM tickets WHERE status = 'working' ORDER BY position`;
      return Object.fromEntries(holders.map(({ id, grants }) => [id, grants]));
    },
  };
}
