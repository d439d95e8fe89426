import type { Words } from '../../domain/language.js';
import {
  allowedMore,
  askOwnerToFund,
  askToContinue,
  CONTINUE_LABEL,
  tellOfAskedOwners,
} from '../../domain/models/budget-texts.js';
import { onceKey, type Overrun, type Period, reserveKey, usedUp } from '../../domain/models/budgets.js';
import { waitsForBudget } from '../../domain/peers/peer-texts.js';
import { isPeerId } from '../../domain/peers/peers.js';
import { isClosedToOwners } from '../../domain/people/access.js';
import { nameOf, ownersOf } from '../../domain/people/people.js';
import { EVERYTHING } from '../../domain/people/reader.js';
import { notice } from '../../domain/tickets/reports.js';
import { accountOf, type Ticket } from '../../domain/tickets/tickets.js';
import { outboxTable } from '../messages/outbox.js';
import { threadsTable } from '../messages/threads.js';
import { DAY, usageTable } from '../models/usage.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { apply } from './lifecycle/apply.js';
import { report } from './lifecycle/reports.js';
import { ticketsTable } from './tickets.js';
import { waitingView } from './waiting.js';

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

  async function textFor(overrun: Overrun, chat: string | null, ticket?: string): Promise<Words> {
    if (isPeerId(chat)) return waitsForBudget(usedUp(overrun));
    const settings = await settingsTable(session).current();
    return isClosedToOwners(settings, chat) ? tellOfAskedOwners(overrun) : askToContinue(overrun, ticket);
  }

  /** No owner can answer in a member's private chat, so the owners are asked in their own. */
  async function askOwners(overrun: Overrun, chat: string | null, ticket?: string): Promise<void> {
    const settings = await settingsTable(session).current();
    if (!isClosedToOwners(settings, chat)) return;
    const tickets = ticket && overrun.period === 'ticket' ? [ticket] : [];
    const buttons = [{ label: CONTINUE_LABEL, says: ['continue', ...tickets].join(' ') }];
    for (const owner of ownersOf(settings)) {
      const key = `${onceKey(overrun) ?? `budget:${ticket}:${overrun.since.toISOString()}:${overrun.limit.en}`}:${owner}`;
      if (await outbox.hasUsed(key)) continue;
      const { id: thread } = await threadsTable(session).openWith(owner, settings);
      await outbox.say(thread, askOwnerToFund(overrun, nameOf(settings, chat), ticket), { key, buttons, tickets });
    }
  }

  /** The waiting Tickets whose budget has room again. A person's Tickets share their day, so it is added up once for all. */
  async function fundedAgain(period: Period): Promise<Ticket[]> {
    const settings = await settingsTable(session).current();
    const waits = new Map<string | undefined, boolean>();
    const funded = [];
    for (const ticket of await list(period)) {
      const { person } = accountOf(ticket);
      const account = { person, ticket: period === 'ticket' ? ticket.id : undefined, speculative: false };
      const payer = account.ticket ?? person;
      if (!waits.has(payer)) waits.set(payer, (await usage.overrun(settings, account))?.period === period);
      if (!waits.get(payer)) funded.push(ticket);
    }
    return funded;
  }

  return {
    list,
    release,
    fundedAgain,

    /** Whether someone has been told today, in this Thread or anywhere, that their work waits because they have had their share. */
    async hasToldOfReserve(thread?: string): Promise<boolean> {
      const since = await usage.dayBegan(await settingsTable(session).current());
      const told = await session.sql`
        SELECT FROM outbox WHERE at >= ${since} AND starts_with(key, ${reserveKey(since)})
          AND (${thread}::text IS NULL OR thread = ${thread}) LIMIT 1`;
      return told.length > 0;
    },

    textFor,
    askOwners,

    /** Makes the Ticket wait, and asks once whether to go on. A speculative Ticket asks nobody, and is dropped. */
    async begin(ticket: Ticket, overrun: Overrun): Promise<void> {
      // The question goes where its asker last wrote, which may be their own chat even if the Ticket is the team's.
      const chat = (await waitingView(session).askerOf(ticket)).thread.chat ?? ticket.chat;
      const words = ticket.speculative ? usedUp(overrun) : await textFor(overrun, chat, ticket.id);
      await report(session, ticket, notice('question', words, { once: onceKey(overrun) }), overrun.period);
      if (!ticket.speculative && !overrun.peer) await askOwners(overrun, chat, ticket.id);
      // If a subagent ran into the limit, the Ticket's own model call may be in flight. It is of no use now.
      session.wake({ workflow: 'ticket', key: ticket.id, reason: 'stop' });
    },

    async renew({ id }: Ticket, owner: string): Promise<void> {
      const [ticket, settings] = [await tickets.get(id), await settingsTable(session).current()];
      await usage.renew(id);
      await release(ticket);
      const { thread, request } = await waitingView(session).askerOf(ticket);
      if (!isClosedToOwners(settings, thread.chat ?? ticket.chat)) return;
      const where = request ? { id: request, thread: thread.id } : thread.id;
      await outbox.say(where, allowedMore(nameOf(settings, owner)), { tickets: [id] });
    },

    async renewDay(): Promise<void> {
      await usage.renew(DAY);
      for (const ticket of await list('day')) await release(ticket);
      session.wake({ workflow: 'sweep', reason: 'restart' });
    },
  };
}
