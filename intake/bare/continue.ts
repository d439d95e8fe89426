import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { goingOn, onlyOwnersFund } from '../../domain/models/budget-texts.js';
import { accountOfChat } from '../../domain/models/budgets.js';
import { authorOf, mayFund, mayResume, readerOfAuthor } from '../../domain/people/access.js';
import { nameOf, personWithId } from '../../domain/people/people.js';
import {
  askWhichToContinue,
  NO_SUCH_TICKET,
  nothingToContinue,
  resumed,
  taskOf,
} from '../../domain/tickets/continue-texts.js';
import { pauseOf } from '../../domain/tickets/phase.js';
import { takeoverOf, type Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'tickets' | 'budgetWaits' | 'outbox' | 'settings' | 'usage' | 'pauses' | 'machines' | 'incidents'>;

const MAX_CHOICES = 10;
const MAX_ON_THREAD = 100;
const MAX_RESUMED = 1000;

/** The Ticket that the command names, or else those of the message that it answers. */
function ticketsMeant({ target }: BareCommand, { replied }: CommandContext): string[] {
  return target ? [target] : (replied?.tickets ?? []);
}

async function targetTickets(
  tx: Tx,
  trigger: Trigger,
  command: BareCommand,
  context: CommandContext,
): Promise<Ticket[]> {
  const { thread, author } = trigger;
  const reader = readerOfAuthor(trigger);
  const held = await tx.budgetWaits.list('ticket', reader);
  const meant = ticketsMeant(command, context);
  if (meant.length > 0) return held.filter(({ id }) => command.target === 'all' || meant.includes(id));
  const own = held.filter((ticket) => ticket.author === author);
  if (context.topLevel) return own.length > 0 || !mayFund(authorOf(trigger)) ? own : held;
  const here = await tx.tickets.onThread(thread, reader, MAX_ON_THREAD);
  return held.filter(({ id }) => here.some((ticket) => ticket.id === id && ticket.subscription.person !== null));
}

/** The Tickets that are meant, all of the sender's, or those that this Thread is about. */
async function toResume(
  tx: Tx,
  trigger: Trigger,
  command: BareCommand,
  context: CommandContext,
): Promise<(Ticket | undefined)[]> {
  const { thread, author } = trigger;
  const reader = readerOfAuthor(trigger);
  if (command.target === 'all') {
    const waiting = await tx.tickets.list({ statuses: ['waiting'], author, reader, limit: MAX_RESUMED });
    // A Ticket that was taken over stays paused, because someone is at work in its folder.
    return waiting.filter((ticket) => !takeoverOf(ticket));
  }
  const meant = ticketsMeant(command, context);
  const named = meant.length > 0 ? meant : await tx.incidents.ticketsAnnouncedIn(thread);
  if (named.length === 0) return tx.tickets.onThread(thread, reader, MAX_ON_THREAD);
  return Promise.all([...new Set(named)].map((id) => tx.tickets.findOutline(id, reader, { subagents: false })));
}

async function resumePaused(
  tx: Tx,
  trigger: Trigger,
  command: BareCommand,
  context: CommandContext,
): Promise<Outcome | undefined> {
  const author = authorOf(trigger);
  const tickets: string[] = [];
  for (const seen of await toResume(tx, trigger, command, context)) {
    const ticket = seen && (await tx.tickets.get(seen.id));
    if (!ticket || !pauseOf(ticket.phase) || !mayResume(author, ticket, trigger.thread)) continue;
    if (!(await tx.machines.mayBeUsedBy(ticket, author))) continue;
    await tx.pauses.resume(ticket, personWithId(await tx.settings.current(), author.id));
    tickets.push(ticket.id);
  }
  if (tickets.length === 0) return undefined;
  await tx.outbox.say(trigger, resumed(tickets), { tickets });
  return { kind: 'resumed', tickets };
}

/** Code answers for the one Ticket that is meant, unless its Worker waits to hear from people. */
async function explainNothingToDo(tx: Tx, trigger: Trigger, { target }: BareCommand): Promise<Outcome | undefined> {
  if (!target || target === 'all') return undefined;
  const ticket = await tx.tickets.findOutline(target, readerOfAuthor(trigger), { subagents: false });
  const words = ticket ? nothingToContinue(ticket) : NO_SUCH_TICKET;
  if (!words) return undefined;
  await tx.outbox.say(trigger, words, { tickets: ticket && [ticket.id] });
  return { kind: 'answered', byCode: true };
}

/**
 * Whether the command is for the day's budget: that holds its sender up, or they are an owner who answers for someone
 * else's share. Anywhere else, an owner's "continue" keeps its meaning while a colleague waits.
 */
async function isForTheDay(tx: Tx, trigger: Trigger, command: BareCommand, context: CommandContext): Promise<boolean> {
  if (await tx.usage.overrun(await tx.settings.current(), accountOfChat(trigger.author))) return true;
  if (!mayFund(authorOf(trigger))) return false;
  const reader = readerOfAuthor(trigger);
  const held = (await tx.budgetWaits.list('day', reader)).map(({ id }) => id);
  const meant = ticketsMeant(command, context);
  if (meant.length > 0) return held.some((id) => command.target === 'all' || meant.includes(id));
  const here = await tx.tickets.onThread(trigger.thread, reader, MAX_ON_THREAD);
  if (here.some(({ id }) => held.includes(id))) return true;
  return tx.budgetWaits.hasToldOfReserve(context.topLevel ? undefined : trigger.thread);
}

/** With nothing paused, no budget used up and no Ticket picked, "continue" is a message like any other. */
export async function obeyContinue(
  tx: Tx,
  trigger: Trigger,
  command: BareCommand,
  context: CommandContext,
): Promise<Outcome | undefined> {
  const settings = await tx.settings.current();
  const day = await isForTheDay(tx, trigger, command, context);
  const tickets = await targetTickets(tx, trigger, command, context);
  if (!day && tickets.length === 0)
    return (await resumePaused(tx, trigger, command, context)) ?? explainNothingToDo(tx, trigger, command);

  if (!mayFund(authorOf(trigger))) {
    const about = day ? [] : [tickets[0]!.id];
    await tx.outbox.say(trigger, onlyOwnersFund(['continue', ...about].join(' ')), { tickets: about });
    return { kind: 'fundingRefused' };
  }
  // A bare "continue" may not have been meant for someone else's Ticket at all.
  const ambiguous =
    context.topLevel &&
    ticketsMeant(command, context).length === 0 &&
    (tickets.length > 1 || tickets[0]?.author !== trigger.author);
  if (ambiguous && !day) {
    // A reply to this question is for none of the choices until it names one.
    const choices = tickets.slice(0, MAX_CHOICES).map(({ id, title, author }) => ({
      id,
      name: author === trigger.author ? title : taskOf(nameOf(settings, author)),
    }));
    await tx.outbox.say(trigger, askWhichToContinue(choices));
    return { kind: 'askedWhich', command: 'continue' };
  }

  const chosen = ambiguous ? [] : tickets;
  if (day) await tx.budgetWaits.renewDay();
  for (const ticket of chosen) await tx.budgetWaits.renew(ticket, trigger.author);
  const funded = chosen.map(({ id }) => id);
  await tx.outbox.say(trigger, goingOn(day, funded), { tickets: funded });
  return { kind: 'funded', day, tickets: funded };
}
