import { oneLine } from '../../domain/text.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { auditTable } from '../people/audit.js';
import { lifecycle } from './lifecycle/index.js';
import { outboxTable } from '../messages/outbox.js';
import type { Session } from '../sql.js';
import { threadsTable } from '../messages/threads.js';

interface StopOrder {
  by: string;
  /** Where it was asked for, if in a Thread. */
  thread?: string;
  /** The confirmation for that Thread, in place of the usual one. */
  text?: string;
}

/** Stopping a Ticket and saying so, the same way for the API, a bare "stop" and the Router. */
export function stops(session: Session) {
  const outbox = outboxTable(session);

  async function nameIn(where: string, { id, goal, thread }: Ticket): Promise<string> {
    return (await threadsTable(session).mayName(thread, where)) ? `${id} (${oneLine(goal, 80)})` : id;
  }

  return {
    async stop(ticket: Ticket, { by, thread, text }: StopOrder): Promise<void> {
      const name = await nameIn(thread ?? ticket.thread, ticket);
      if (!(await lifecycle(session).stop(ticket))) {
        if (thread) await outbox.say(thread, `There was nothing to stop: ${name} is ${ticket.status} already.`);
        return;
      }
      await auditTable(session).add(by, 'ticket stopped', ticket.id);
      const own = by === ticket.author;
      const left = ticket.pull?.open ? ` ${ticket.pull.url} stays open.` : '';
      if (thread) await outbox.say(thread, `${text ?? `Stopped ${name}.`}${left}`);
      // Whoever asked for the work must not be left waiting for its result.
      const knows = thread !== undefined && (own || thread === ticket.thread);
      if (knows || ticket.speculative || ticket.mandate.recipient) return;
      await outbox.say(ticket.thread, `${own ? 'Stopped' : `${by} stopped`} ${await nameIn(ticket.thread, ticket)}.`);
    },
  };
}
