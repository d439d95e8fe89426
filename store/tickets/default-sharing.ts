import { isSharedRepository } from '../../domain/people/access.js';
import { tellOfDefaultSharing } from '../../domain/tickets/sharing-texts.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { machinesView } from '../machines/machines.js';
import { renewSummary } from '../memory/summaries.js';
import { outboxTable } from '../messages/outbox.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { sameWork } from './same-work.js';
import { ticketsTable } from './tickets.js';

/** Sharing by the setting. A Worker's slice of the store has this, and cannot share on anyone's word. */
export function defaultSharing(session: Session) {
  const { sql } = session;

  async function end({ id, sharedByDefault }: Ticket): Promise<void> {
    if (!sharedByDefault) return;
    await sql`UPDATE tickets SET shared = false, shared_by_default = false WHERE id = ${id}`;
    await renewSummary(session, id);
  }

  return {
    /** Makes the Ticket private for good, unless its person has shared it themselves. */
    end,

    /** Only a Ticket that is opened while the setting is on can ever be shared by it. */
    async begin(id: string): Promise<void> {
      if (!(await settingsTable(session).current()).sharing.byDefault) return;
      await sql`
        UPDATE tickets SET shared_by_default = true
        WHERE id = ${id} AND chat = author AND mandate ->> 'role' <> 'peer' AND NOT speculative AND machine IS NOT NULL`;
    },

    /** Shares the Ticket if all of its clones are of shared repositories. Only the machine can tell that, so this follows `prepare`. */
    async apply(id: string): Promise<void> {
      const ticket = await ticketsTable(session).get(id);
      const { sharedByDefault, shared, machine, place } = ticket;
      if (!sharedByDefault || machine === null || !place) return;
      const settings = await settingsTable(session).current();
      const host = await machinesView(session).get(machine);
      const clones = [place, ...(place.others ?? []).map((other) => ({ type: place.type, ...other }))];
      if (!clones.every((clone) => isSharedRepository(settings, host, clone))) return end(ticket);
      if (shared) return;
      if (!settings.sharing.byDefault) return end(ticket);
      await sql`UPDATE tickets SET shared = true, title = ${ticket.title} WHERE id = ${id}`;
      await renewSummary(session, id);
      const words = tellOfDefaultSharing(id, ticket.title);
      await outboxTable(session).say(ticket.thread, words, {
        key: `shared by default:${ticket.author}`,
        tickets: [id],
      });
      await sameWork(session).lookFor(id);
    },
  };
}
