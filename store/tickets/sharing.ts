import { Refusal } from '../../domain/errors.js';
import type { Words } from '../../domain/language.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { type Actor, mayNameIn, maySeeTicket, mayShare } from '../../domain/people/access.js';
import { nameOf } from '../../domain/people/people.js';
import type { Reader } from '../../domain/people/reader.js';
import {
  isTheTeams,
  notTheirsToShare,
  onlyShared,
  tellOfSharing,
  tellOfUnsharing,
} from '../../domain/tickets/sharing-texts.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { renewSummary } from '../memory/summaries.js';
import { outboxTable } from '../messages/outbox.js';
import { threadsTable } from '../messages/threads.js';
import { auditTable } from '../people/audit.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { sameWork } from './same-work.js';
import { ticketsTable } from './tickets.js';

/** The Ticket's id, with its title if everyone in the Thread may know that. */
export async function nameIn(session: Session, thread: string, ticket: Ticket): Promise<string> {
  const { id, title } = ticket;
  return mayNameIn(await threadsTable(session).get(thread), ticket) ? `${id} (${title})` : id;
}

/** Sharing a private Ticket on its person's word, in the same way for the API, a bare command and the Router. */
export function sharing(session: Session) {
  const tickets = ticketsTable(session);

  return {
    /** Taking it back also ends what earlier givers see. `request` is the message to answer, if one asked for this. */
    async set({ id }: Ticket, shared: boolean, by: Actor, request?: Trigger): Promise<void> {
      const before = await tickets.get(id);
      if (before.chat === null) throw new Refusal(isTheTeams(id));
      if (!mayShare(by, before))
        throw new Refusal(notTheirsToShare(id, nameOf(await settingsTable(session).current(), before.chat)));

      // A title that is taken from the goal is stored, so that colleagues can filter by it and by no more of the goal.
      const givers = shared ? before.givers : [];
      await session.sql`
        UPDATE tickets SET shared = ${shared}, shared_by_default = false, givers = ${givers}, title = ${before.title}
        WHERE id = ${id}`;
      if (shared !== before.shared || givers.length !== before.givers.length) {
        await renewSummary(session, id);
        await auditTable(session).add(by.id, shared ? 'ticket shared' : 'ticket unshared', id);
      }
      if (request) {
        const name = await nameIn(session, request.thread, await tickets.get(id));
        await outboxTable(session).say(request, shared ? tellOfSharing(id, name) : tellOfUnsharing(name), {
          tickets: [id],
        });
      }
      if (shared && !before.shared) await sameWork(session).lookFor(id);
    },

    /** What to tell a reader who wants to steer or stop a Ticket that is only shared with them. Else undefined. */
    async whyOnlySee(id: string, reader: Reader): Promise<Words | undefined> {
      const seen = await tickets.findVisible(id, reader);
      if (!seen || maySeeTicket(reader, await tickets.get(id))) return undefined;
      return onlyShared(id, nameOf(await settingsTable(session).current(), seen.author));
    },
  };
}
