import { Problem } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { type Loop, type Ticket, withNews, withoutClosing } from '../../domain/tickets/tickets.js';
import { auditTable } from '../people/audit.js';
import { lifecycle } from './lifecycle/index.js';
import { outboxTable } from '../messages/outbox.js';
import type { Session } from '../sql.js';
import { ticketsTable } from './tickets.js';

/** A Ticket goes on in its own folder and with all that it knew, so nothing that it has done is done again unseen. */
export function retries(session: Session) {
  return {
    async retry(ticket: Ticket, by: string): Promise<void> {
      const { id, status, goal, mandate, speculative, thread } = ticket;
      if (status !== 'failed' && status !== 'stopped')
        throw new Problem(409, `${id} is ${status}; only a failed or stopped Ticket can be retried.`);

      const { silent, mistakes, checkInAt, checkIns, rest, outage, ...kept } = withoutClosing(
        ticket.loop,
        'you were stopped',
      );
      const loop: Loop = { ...kept, owed: [...new Set([mandate.trigger, ...(kept.owed ?? [])])] };
      const text =
        `This Ticket ${status === 'failed' ? 'failed' : 'was stopped'}, and ${by} asks you to try again. ` +
        'Its Jobs and subagents were ended. Check what is done already, then carry on with the Mandate.';
      await ticketsTable(session).update(id, { loop: withNews(loop, { kind: 'notice', text }) });
      await session.sql`UPDATE tickets SET result = NULL WHERE id = ${id}`;
      await lifecycle(session).release(ticket);
      await auditTable(session).add(by, 'ticket retried', id);
      // Whoever asked for the work has heard that it was over.
      if (!speculative && !mandate.recipient)
        await outboxTable(session).say(thread, `${by} asked me to try ${id} (${oneLine(goal, 80)}) again.`);
    },
  };
}
