import { askToContinue, describeOverrun, onceKey, type Overrun, type Period } from '../../domain/models/budgets.js';
import type { Report, Ticket } from '../../domain/tickets/tickets.js';
import { lifecycle } from './lifecycle/index.js';
import type { Session } from '../sql.js';
import { ticketsTable } from './tickets.js';
import { DAY, usageTable } from '../models/usage.js';

const MAX_HELD = 1000;

/** Tickets that wait for a budget. Their Jobs run on, and what is written to them is kept. */
export function budgetWaits(session: Session) {
  const tickets = ticketsTable(session);
  const usage = usageTable(session);

  const list = (budget: Period) => tickets.list({ statuses: ['waiting'], budget, limit: MAX_HELD });

  const life = lifecycle(session);
  const { release } = life;

  return {
    list,
    release,

    /** Asks once. Speculation asks nobody, and is dropped. */
    async hold(ticket: Ticket, overrun: Overrun): Promise<void> {
      const text = ticket.speculative ? describeOverrun(overrun) : askToContinue(overrun, ticket.id);
      const question: Report = { status: 'question', notice: true, text, once: onceKey(overrun) };
      await life.report({ ...ticket, budget: overrun.period }, question);
      // If a subagent ran into the limit, the Ticket's own model call may be in flight. It is of no use now.
      session.wake({ workflow: 'ticket', key: ticket.id, reason: 'stop' });
    },

    async renew(ticket: Ticket): Promise<void> {
      await usage.renew(ticket.id);
      await release(ticket);
    },

    async renewDay(): Promise<void> {
      await usage.renew(DAY);
      for (const ticket of await list('day')) await release(ticket);
      session.wake({ workflow: 'sweep', reason: 'restart' });
    },
  };
}
