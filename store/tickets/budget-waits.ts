import {
  askOwnerToFund,
  askToContinue,
  describeOverrun,
  onceKey,
  type Overrun,
  type Period,
  tellOfAskedOwners,
} from '../../domain/models/budgets.js';
import { isClosedToOwners } from '../../domain/people/access.js';
import { nameOf, ownersOf } from '../../domain/people/people.js';
import { EVERYTHING } from '../../domain/people/reader.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { outboxTable } from '../messages/outbox.js';
import { threadsTable } from '../messages/threads.js';
import { DAY, usageTable } from '../models/usage.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { apply } from './lifecycle/apply.js';
import { report } from './lifecycle/reports.js';
import { ticketsTable } from './tickets.js';

const MAX_LISTED = 1000;

/** Tickets that wait for a budget. Their Jobs run on, and what is written to them is kept. */
export function budgetWaits(session: Session) {
  const tickets = ticketsTable(session);
  const usage = usageTable(session);
  const outbox = outboxTable(session);

  const list = (budget: Period, reader = EVERYTHING) =>
    tickets.list({ statuses: ['waiting'], budget, reader, limit: MAX_LISTED });

  async function release({ id }: Ticket): Promise<void> {
    await apply(session, id, { type: 'funded' });
  }

  async function textFor(overrun: Overrun, chat: string | null, ticket?: string): Promise<string> {
    const settings = await settingsTable(session).current();
    return isClosedToOwners(settings, chat) ? tellOfAskedOwners(overrun) : askToContinue(overrun, ticket);
  }

  /** No owner can answer in a member's private chat, so the owners are asked in their own. */
  async function askOwners(overrun: Overrun, chat: string | null, ticket?: string): Promise<void> {
    const settings = await settingsTable(session).current();
    if (!isClosedToOwners(settings, chat)) return;
    const says = overrun.period === 'day' ? 'continue' : `continue ${ticket}`;
    for (const owner of ownersOf(settings)) {
      const key = `${onceKey(overrun) ?? `budget:${ticket}:${overrun.since.toISOString()}:${overrun.limit}`}:${owner}`;
      if (await outbox.hasUsed(key)) continue;
      const { id: thread } = await threadsTable(session).openWith(owner, settings);
      const text = askOwnerToFund(overrun, nameOf(settings, chat), ticket);
      await outbox.say(thread, text, { key, buttons: [{ label: 'Continue', says }] });
    }
  }

  return {
    list,
    release,
    textFor,
    askOwners,

    /** Makes the Ticket wait, and asks once whether to go on. A speculative Ticket asks nobody, and is dropped. */
    async begin(ticket: Ticket, overrun: Overrun): Promise<void> {
      const text = ticket.speculative ? describeOverrun(overrun) : await textFor(overrun, ticket.chat, ticket.id);
      await report(session, ticket, { status: 'question', notice: true, text, once: onceKey(overrun) }, overrun.period);
      if (!ticket.speculative) await askOwners(overrun, ticket.chat, ticket.id);
      // If a subagent ran into the limit, the Ticket's own model call may be in flight. It is of no use now.
      session.wake({ workflow: 'ticket', key: ticket.id, reason: 'stop' });
    },

    async renew({ id }: Ticket, owner: string): Promise<void> {
      const [ticket, settings] = [await tickets.get(id), await settingsTable(session).current()];
      await usage.renew(id);
      await release(ticket);
      if (isClosedToOwners(settings, ticket.chat))
        await outbox.say(ticket.thread, `${nameOf(settings, owner)} has allowed more, so I am going on.`);
    },

    async renewDay(): Promise<void> {
      await usage.renew(DAY);
      for (const ticket of await list('day')) await release(ticket);
      session.wake({ workflow: 'sweep', reason: 'restart' });
    },
  };
}
