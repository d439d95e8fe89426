import { Refusal } from '../../domain/errors.js';
import { newId } from '../../domain/ids.js';
import { acceptersOfSetUp, mayFlow, mayQuoteIn } from '../../domain/people/access.js';
import { nameOf } from '../../domain/people/people.js';
import { redactShapes } from '../../domain/secrets.js';
import { offerSetUp, withheldSetUp } from '../../domain/settings/set-up-texts.js';
import { ownCommandOf, type Project } from '../../domain/settings/set-ups.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { DAY_MS } from '../../domain/time.js';
import { APPLY_LABEL } from '../../domain/watchdog/change-texts.js';
import { machinesView } from '../machines/machines.js';
import { outboxTable } from '../messages/outbox.js';
import { threadsTable } from '../messages/threads.js';
import { json, type Session } from '../sql.js';
import { waitingView } from '../tickets/waiting.js';
import { settingsTable } from './settings.js';

/** A proposal that has not been accepted keeps others for its project away for this long. */
const QUIET_MS = 7 * DAY_MS;

/** Workers' proposals of a `prepare` command. A Worker's slice of the store has this, and cannot accept one. */
export function setUpProposals(session: Session) {
  const { sql } = session;

  async function accepters(project: Project): Promise<string[]> {
    const machine = 'machine' in project ? await machinesView(session).find(project.machine) : undefined;
    return acceptersOfSetUp(await settingsTable(session).current(), project, machine);
  }

  async function wouldRepeat(project: Project, command: string): Promise<boolean> {
    const earlier = await sql`
      SELECT FROM proposals WHERE project = ${json(project)}::jsonb
        AND (after = ${command} OR NOT applied AND at > now() - ${QUIET_MS} * interval '1 ms') LIMIT 1`;
    return earlier.length > 0;
  }

  /** The Ticket's person is asked if they may accept. Anyone else sees only the command, in their own chat. */
  async function readerFor(ticket: Ticket, project: Project) {
    const asker = await waitingView(session).askerOf(ticket);
    const allowed = await accepters(project);
    const person = allowed.includes(asker.person) ? asker.person : allowed[0];
    if (!person) throw new Refusal('there is nobody who could accept it');
    const isHere = person === asker.person && (asker.thread.chat === person || mayQuoteIn(asker.thread, ticket));
    const settings = await settingsTable(session).current();
    const thread = isHere ? asker.thread : await threadsTable(session).openWith(person, settings);
    return { person, thread, request: isHere ? asker.request : undefined };
  }

  return {
    accepters,

    /** Returns the name of the person who was asked, or undefined if people have had such a proposal already. */
    async add(ticket: Ticket, project: Project, command: string, replaced?: string): Promise<string | undefined> {
      // The outbox would redact it, and people would accept something other than what they were shown.
      if (redactShapes(session.redact(command)) !== command)
        throw new Refusal("the command holds a secret. Use the name of one of the machine's secrets instead");
      if (await wouldRepeat(project, command)) return undefined;
      const settings = await settingsTable(session).current();
      const { person, thread, request } = await readerFor(ticket, project);
      const id = newId('chg');
      await sql`
        INSERT INTO proposals (id, thread, project, before, after)
        VALUES (${id}, ${thread.id}, ${json(project)}::jsonb, ${ownCommandOf(settings, project)}, ${command})`;
      await outboxTable(session).say(
        request ? { id: request, thread: thread.id } : thread.id,
        offerSetUp(id, project, command, replaced),
        {
          buttons: [{ label: APPLY_LABEL, says: `apply ${id}` }],
          reader: person,
          forModels: mayFlow(ticket, thread) ? undefined : withheldSetUp(id, project),
        },
      );
      return nameOf(settings, person);
    },
  };
}
