import { mayQuoteIn } from '../../domain/people/access.js';
import { nameOf } from '../../domain/people/people.js';
import { oneLine } from '../../domain/text.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { outboxTable } from '../messages/outbox.js';
import { threadsTable } from '../messages/threads.js';
import { auditTable } from '../people/audit.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { lifecycle } from './lifecycle/index.js';
import { ticketsTable } from './tickets.js';

interface StopOrder {
  /** The id of the person who stops the Ticket. */
  by: string;
  /** The Thread in which the stop was asked for, if any. */
  thread?: string;
  /** The confirmation for that Thread, in place of the usual one. */
  text?: string;
}

/** Stops a Ticket and says so, in the same way for the API, a bare "stop" and the Router. */
export function stops(session: Session) {
  const outbox = outboxTable(session);

  async function nameIn(where: string, ticket: Ticket): Promise<string> {
    const { id, goal } = ticket;
    return mayQuoteIn(await threadsTable(session).get(where), ticket) ? `${id} (${oneLine(goal, 80)})` : id;
  }

  return {
    /** `seen` may be only the outline of a private Ticket. Whoever stops it is then told nothing more about it. */
    async stop(seen: Ticket, { by, thread, text }: StopOrder): Promise<void> {
      const ticket = await ticketsTable(session).get(seen.id);
      const name = await nameIn(thread ?? ticket.thread, ticket);
      if (!(await lifecycle(session).stop(ticket))) {
        if (thread) await outbox.say(thread, `There was nothing to stop: ${name} is ${ticket.status} already.`);
        return;
      }
      await auditTable(session).add(by, 'ticket stopped', ticket.id);
      const own = by === ticket.author;
      const left = seen.pull?.open ? ` ${seen.pull.url} stays open.` : '';
      if (thread) await outbox.say(thread, `${text ?? `Stopped ${name}.`}${left}`);
      // Whoever asked for the work must not be left waiting for its result.
      const knows = thread !== undefined && (own || thread === ticket.thread);
      if (knows || ticket.speculative || ticket.mandate.recipient) return;
      const stopped = own ? 'Stopped' : `${nameOf(await settingsTable(session).current(), by)} stopped`;
      await outbox.say(ticket.thread, `${stopped} ${await nameIn(ticket.thread, ticket)}.`);
    },
  };
}
