import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import { ROUTER, type Trigger } from '../../domain/messages/triggers.js';
import { readerOfAuthor } from '../../domain/people/access.js';
import { oneLine } from '../../domain/text.js';
import { hasEnded, OPEN_STATUSES } from '../../domain/tickets/phase.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'tickets' | 'triggers' | 'deliveries' | 'stops' | 'outbox'>;

const MAX_STOPPED = 1000;
const MAX_CHOICES = 10;

async function targetTickets(tx: Tx, trigger: Trigger, { target }: BareCommand, topLevel: boolean): Promise<Ticket[]> {
  const { thread, author } = trigger;
  const reader = readerOfAuthor(trigger);
  if (target?.startsWith('tkt_'))
    return [await tx.tickets.findOutline(target, reader, { subagents: false })].filter(
      (ticket) => ticket !== undefined,
    );
  if (topLevel || target === 'all')
    return tx.tickets.list({ statuses: OPEN_STATUSES, author, reader, speculative: false, limit: MAX_STOPPED });
  // A Ticket that merely listens to the Thread is not what people there mean.
  const subscribed = await tx.tickets.onThread(thread, reader, MAX_STOPPED);
  return subscribed.filter(({ status, subscription }) => !hasEnded(status) && subscription.person !== null);
}

/**
 * Withdraws the requests that the Router has not decided on yet, so that their work does not start after the "stop".
 */
async function withdrawRequests(tx: Tx, stop: Trigger, topLevel: boolean): Promise<number> {
  const requests = await tx.deliveries.undecidedRequests(topLevel ? { chat: stop.author } : { thread: stop.thread });
  await tx.deliveries.take(ROUTER, requests);
  for (const { id, text } of requests) {
    await tx.triggers.record(id, { kind: 'withdrawn', by: stop.id });
    await tx.outbox.say(stop.thread, `I will not start on "${oneLine(text, 80)}".`);
  }
  return requests.length;
}

/** Returns the outcome, for the Trigger's record. */
export async function obeyStop(
  tx: Tx,
  trigger: Trigger,
  stop: BareCommand,
  { topLevel }: CommandContext,
): Promise<Outcome> {
  const { thread, author } = trigger;
  const tickets = await targetTickets(tx, trigger, stop, topLevel);

  if (topLevel && stop.target === undefined && tickets.length > 1) {
    const choices = tickets.slice(0, MAX_CHOICES).map(({ id, goal }) => `- \`stop ${id}\`: ${oneLine(goal, 80)}`);
    await tx.outbox.say(
      thread,
      [`Which one? You have ${tickets.length} open. Say one of these, or \`stop all\`.`, ...choices].join('\n'),
    );
    return { kind: 'askedWhich', command: 'stop' };
  }

  const withdrawn = stop.target?.startsWith('tkt_') ? 0 : await withdrawRequests(tx, trigger, topLevel);
  for (const ticket of tickets) await tx.stops.stop(ticket, { by: author, thread });
  if (tickets.length > 0) return { kind: 'stopped', tickets: tickets.map(({ id }) => id) };
  if (withdrawn > 0) return { kind: 'withdrewRequests' };
  await tx.outbox.say(
    thread,
    stop.target?.startsWith('tkt_') ? `There is no Ticket ${oneLine(stop.target, 40)}.` : 'There is nothing to stop.',
  );
  return { kind: 'nothingToStop' };
}
