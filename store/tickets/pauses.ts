import { Problem } from '../../domain/errors.js';
import { hasEnded, type Ticket, withNews } from '../../domain/tickets/tickets.js';
import { auditTable } from '../people/audit.js';
import { lifecycle } from './lifecycle/index.js';
import type { Session } from '../sql.js';
import { ticketsTable } from './tickets.js';

/** A paused Ticket gives up its slot and calls no model. Its Jobs run on, and what is written to it is kept. */
export function pauses(session: Session) {
  const audit = auditTable(session);
  const life = lifecycle(session);
  const tickets = ticketsTable(session);

  async function tell(id: string, text: string): Promise<void> {
    await tickets.interrupt(id, withNews((await tickets.get(id)).loop, { kind: 'notice', text }));
  }

  return {
    async pause(ticket: Ticket, by: string): Promise<void> {
      const { id, status, pausedBy } = ticket;
      if (hasEnded(status)) throw new Problem(409, `${id} is ${status}, so there is nothing to pause.`);
      if (pausedBy === by) return;
      await life.pause(ticket, by);
      await tell(id, `You were paused by ${by}, and have been resumed. Your Jobs ran on meanwhile.`);
      await audit.add(by, 'ticket paused', id);
    },

    /** Does nothing unless it is paused. The note is for its Worker. */
    async resume(ticket: Ticket, by: string, note?: string): Promise<void> {
      if (ticket.pausedBy === null) return;
      if (note) await tell(ticket.id, note);
      await life.release(ticket);
      await audit.add(by, 'ticket resumed', ticket.id);
    },
  };
}
