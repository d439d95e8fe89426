import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { authorOf, mayFund, mayResume, readerOfAuthor } from '../../domain/people/access.js';
import { nameOf, personWithId } from '../../domain/people/people.js';
import { oneLine } from '../../domain/text.js';
import { pauseOf } from '../../domain/tickets/phase.js';
import { takeoverOf, type Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'tickets' | 'budgetWaits' | 'outbox' | 'settings' | 'usage' | 'pauses' | 'machines' | 'incidents'>;

const MAX_CHOICES = 10;
const MAX_ON_THREAD = 100;
const MAX_RESUMED = 1000;

async function targetTickets(tx: Tx, trigger: Trigger, { target }: BareCommand, topLevel: boolean): Promise<Ticket[]> {
  const { thread, author } = trigger;
  const reader = readerOfAuthor(trigger);
  const held = await tx.budgetWaits.list('ticket', reader);
  if (target) return held.filter(({ id }) => target === 'all' || target === id);
  const own = held.filter((ticket) => ticket.author === author);
  if (topLevel) return own.length > 0 || !mayFund(authorOf(trigger)) ? own : held;
  const here = await tx.tickets.onThread(thread, reader, MAX_ON_THREAD);
  return held.filter(({ id }) => here.some((ticket) => ticket.id === id && ticket.subscription.person !== null));
}

/** The Ticket that is named, all of the sender's, or those that this Thread is about. */
async function toResume(tx: Tx, trigger: Trigger, { target }: BareCommand): Promise<(Ticket | undefined)[]> {
  const { thread, author } = trigger;
  const reader = readerOfAuthor(trigger);
  if (target === 'all') {
    const waiting = await tx.tickets.list({ statuses: ['waiting'], author, reader, limit: MAX_RESUMED });
    // A Ticket that was taken over stays paused, because someone is at work in its folder.
    return waiting.filter((ticket) => !takeoverOf(ticket));
  }
  const named = target ? [target] : await tx.incidents.ticketsAnnouncedIn(thread);
  if (named.length === 0) return tx.tickets.onThread(thread, reader, MAX_ON_THREAD);
  return Promise.all([...new Set(named)].map((id) => tx.tickets.findOutline(id, reader, { subagents: false })));
}

async function resumePaused(tx: Tx, trigger: Trigger, command: BareCommand): Promise<Outcome | undefined> {
  const author = authorOf(trigger);
  const resumed: string[] = [];
  for (const seen of await toResume(tx, trigger, command)) {
    const ticket = seen && (await tx.tickets.get(seen.id));
    if (!ticket || !pauseOf(ticket.phase) || !mayResume(author, ticket, trigger.thread)) continue;
    if (!(await tx.machines.mayBeUsedBy(ticket, author))) continue;
    await tx.pauses.resume(ticket, personWithId(await tx.settings.current(), author.id));
    resumed.push(ticket.id);
  }
  if (resumed.length === 0) return undefined;
  await tx.outbox.say(trigger, `Resumed ${resumed.join(', ')}.`);
  return { kind: 'resumed', tickets: resumed };
}

/** With nothing paused and no budget used up, "continue" is a message like any other. */
export async function obeyContinue(
  tx: Tx,
  trigger: Trigger,
  command: BareCommand,
  { topLevel }: CommandContext,
): Promise<Outcome | undefined> {
  const { thread } = trigger;
  const settings = await tx.settings.current();
  const day = await tx.usage.overrun(settings);
  const tickets = await targetTickets(tx, trigger, command, topLevel);
  if (!day && tickets.length === 0) return resumePaused(tx, trigger, command);

  if (!mayFund(authorOf(trigger))) {
    const words = day ? 'continue' : `continue ${tickets[0]?.id}`;
    await tx.outbox.say(thread, `Only an owner can extend a budget. Ask one to say \`${words}\`.`);
    return { kind: 'fundingRefused' };
  }
  // A bare "continue" may not have been meant for someone else's Ticket at all.
  const ambiguous = topLevel && !command.target && (tickets.length > 1 || tickets[0]?.author !== trigger.author);
  if (ambiguous && !day) {
    const choices = tickets
      .slice(0, MAX_CHOICES)
      .map(
        ({ id, goal, author }) =>
          `- \`continue ${id}\`: ${author === trigger.author ? oneLine(goal, 80) : `${nameOf(settings, author)}'s task`}`,
      );
    await tx.outbox.say(thread, ['Which one? Say one of these, or `continue all`.', ...choices].join('\n'));
    return { kind: 'askedWhich', command: 'continue' };
  }

  const chosen = ambiguous ? [] : tickets;
  if (day) await tx.budgetWaits.renewDay();
  for (const ticket of chosen) await tx.budgetWaits.renew(ticket, trigger.author);
  const names = [...(day ? ['today'] : []), ...chosen.map(({ id }) => id)].join(', ');
  await tx.outbox.say(thread, `Going on, with a fresh budget for ${names}.`);
  return { kind: 'funded', day: day !== undefined, tickets: chosen.map(({ id }) => id) };
}
