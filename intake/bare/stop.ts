import { joinLines, type Words } from '../../domain/language.js';
import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import { ROUTER, type Trigger } from '../../domain/messages/triggers.js';
import { mayQuoteIn, readerOfAuthor } from '../../domain/people/access.js';
import { oneLine } from '../../domain/text.js';
import { hasEnded, OPEN_STATUSES } from '../../domain/tickets/phase.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'tickets' | 'threads' | 'triggers' | 'deliveries' | 'stops' | 'outbox' | 'previews'>;

const MAX_STOPPED = 1000;
const MAX_CHOICES = 10;

async function targetTickets(
  tx: Tx,
  trigger: Trigger,
  { target }: BareCommand,
  context: CommandContext,
): Promise<Ticket[]> {
  const { thread, author } = trigger;
  const reader = readerOfAuthor(trigger);
  const named = target?.startsWith('tkt_') ? [target] : target === 'all' ? [] : (context.replied?.tickets ?? []);
  if (named.length > 0) {
    const found = await Promise.all(named.map((id) => tx.tickets.findOutline(id, reader, { subagents: false })));
    return found
      .filter((ticket) => ticket !== undefined)
      .filter(({ status }) => named.length === 1 || !hasEnded(status));
  }
  if (target === 'all' || (context.topLevel && !target))
    return tx.tickets.list({ statuses: OPEN_STATUSES, author, reader, speculative: false, limit: MAX_STOPPED });
  // A Ticket that merely listens to the Thread is not what people there mean.
  const subscribed = await tx.tickets.onThread(thread, reader, MAX_STOPPED);
  const askedHere = subscribed.filter(({ subscription }) => subscription.person !== null);
  const passedOn = await tx.tickets.passedOnFrom(thread, author, reader);
  const others = passedOn.filter(({ id }) => !askedHere.some((ticket) => ticket.id === id));
  const open = [...askedHere, ...others].filter(({ status }) => !hasEnded(status));
  if (open.length > 0) return open;
  const showing = [];
  for (const ticket of askedHere) if ((await tx.previews.shownBy(ticket.id)).length > 0) showing.push(ticket);
  return showing;
}

/** Takes back requests that the Router has not decided on yet, so that their work does not start after the "stop". */
async function withdraw(tx: Tx, stop: Trigger, requests: Trigger[]): Promise<void> {
  await tx.deliveries.take(ROUTER, requests);
  for (const { id, text } of requests) {
    const quoted = oneLine(text, 80);
    await tx.triggers.record(id, { kind: 'withdrawn', by: stop.id });
    await tx.outbox.say(stop, { en: `I will not start on "${quoted}".`, zh: `我不会开始处理“${quoted}”。` });
  }
}

async function askWhich(tx: Tx, trigger: Trigger, tickets: Ticket[], topLevel: boolean): Promise<Outcome> {
  const here = await tx.threads.get(trigger.thread);
  const { length } = tickets;
  const question: Words = topLevel
    ? {
        en: `Which one? You have ${length} open. Say one of these, or \`stop all\`.`,
        zh: `要停止哪一个？你有 ${length} 个任务在进行。请说下面的一条，或说 \`stop all\` 全部停止。`,
      }
    : {
        en: `Which one? ${length} are open here. Say one of these, or \`stop these\` for all ${length}.`,
        zh: `要停止哪一个？这里有 ${length} 个任务在进行。请说下面的一条，或说 \`stop these\` 停止这 ${length} 个。`,
      };
  const choices = tickets
    .slice(0, MAX_CHOICES)
    .map((ticket) => `- \`stop ${ticket.id}\`${mayQuoteIn(here, ticket) ? `: ${ticket.title}` : ''}`);
  await tx.outbox.say(trigger, joinLines([question, ...choices]));
  return { kind: 'askedWhich', command: 'stop' };
}

/** Returns the outcome, for the Trigger's record. */
export async function obeyStop(tx: Tx, trigger: Trigger, stop: BareCommand, context: CommandContext): Promise<Outcome> {
  const { thread, author } = trigger;
  const { topLevel, replied } = context;
  const id = stop.target?.startsWith('tkt_') ? oneLine(stop.target, 40) : undefined;
  const undecided = id ? [] : await tx.deliveries.undecidedRequests(topLevel ? { chat: author } : { thread });
  const answered = stop.target
    ? []
    : undecided.filter((request) => replied && [request.id, request.passedFrom].includes(replied.id));
  const tickets = answered.length > 0 ? [] : await targetTickets(tx, trigger, stop, context);
  if (stop.target === undefined && tickets.length > 1) return askWhich(tx, trigger, tickets, topLevel);

  await withdraw(tx, trigger, answered.length > 0 ? answered : undecided);
  for (const ticket of tickets) await tx.stops.stop(ticket, { by: author, thread });
  if (tickets.length > 0) return { kind: 'stopped', tickets: tickets.map((ticket) => ticket.id) };
  if (undecided.length > 0) return { kind: 'withdrewRequests' };
  await tx.outbox.say(
    trigger,
    id
      ? { en: `There is no Ticket ${id}.`, zh: `没有任务 ${id}。` }
      : { en: 'There is nothing to stop.', zh: '没有可以停止的任务。' },
  );
  return { kind: 'nothingToStop' };
}
