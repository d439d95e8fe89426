import { newId } from '../../domain/ids.js';
import { type Loop, MAX_SUBAGENTS, OPEN_STATUSES, type Ticket } from '../../domain/tickets/tickets.js';
import { deliveriesTable } from '../messages/deliveries.js';
import { json, type Session } from '../sql.js';
import { ticketsTable } from './tickets.js';
import { triggersTable } from '../messages/triggers.js';

/** A subagent needs no slot and has no Subscriptions, so neither the Router nor any person ever reaches it. */
export function subagents(session: Session) {
  const { sql } = session;
  return {
    open: (parent: string) => ticketsTable(session).subagentsOf(parent, MAX_SUBAGENTS, OPEN_STATUSES),

    async start(parent: string, task: string): Promise<string> {
      const id = newId('sub');
      const loop: Loop = { answers: [] };
      await sql`
        INSERT INTO tickets (id, parent, status, thread, author, mandate, speculative, goal, machine, workspace, place, loop)
        SELECT ${id}, id, 'working', thread, author, mandate, false, ${task}, machine, workspace, place, ${json(loop)}
        FROM tickets WHERE id = ${parent}`;
      return id;
    },

    async tell({ id: from, thread }: Ticket, subagent: string, text: string): Promise<void> {
      const trigger = await triggersTable(session).add({
        thread,
        kind: 'report',
        event: 'report',
        author: from,
        role: null,
        text,
        report: { status: 'answer', ticket: from },
        outcome: `passed to ${subagent}`,
      });
      await sql`UPDATE tickets SET status = 'working', updated_at = now() WHERE id = ${subagent} AND status = 'waiting'`;
      await deliveriesTable(session).toTicket(subagent, trigger);
    },
  };
}
