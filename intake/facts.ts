/** What a merge, a push or a failure of CI means for the Tickets on a pull request. No rule and no model has a say. */
import type { ForgeFact } from '../domain/forge/pulls.js';
import type { Outcome } from '../domain/messages/outcomes.js';
import type { Trigger } from '../domain/messages/triggers.js';
import { EVERYTHING } from '../domain/people/reader.js';
import type { Ticket } from '../domain/tickets/tickets.js';
import type { Slice } from '../store/database.js';

type Tx = Slice<'pulls' | 'tickets' | 'lifecycle'>;

const MAX_ON_PULL = 100;

/** Closes the pull request for its Tickets. A second call does nothing. */
export async function closePull(tx: Tx, thread: string, merged: boolean): Promise<void> {
  for (const ticket of await tx.tickets.onThread(thread, EVERYTHING, MAX_ON_PULL)) {
    if (ticket.pull?.thread === thread && ticket.pull.open) await tx.pulls.close(ticket, ticket.pull, merged);
  }
}

export async function reopenPull(tx: Tx, thread: string): Promise<void> {
  for (const ticket of await tx.tickets.onThread(thread, EVERYTHING, MAX_ON_PULL)) {
    if (ticket.pull?.thread === thread && !ticket.pull.open) await tx.pulls.reopen(ticket, ticket.pull);
  }
}

/** No Worker can approve a run or start a runner, so the Ticket's people are told and its Worker is not woken. */
export async function tellOfStuckChecks(tx: Tx, { thread, text }: Trigger, tickets: Ticket[]): Promise<Outcome> {
  const publishers = tickets.filter(({ pull }) => pull?.thread === thread);
  for (const ticket of publishers) await tx.lifecycle.report(ticket, { status: 'progress', notice: true, text });
  return { kind: 'checksStuck', tickets: publishers.map(({ id }) => id) };
}

/**
 * The Tickets that need to hear a fact. A push goes to all but its pusher. A CI failure goes to its pusher alone, until
 * that Ticket has used up its repairs.
 */
export async function ticketsToNotify(tx: Tx, fact: ForgeFact | undefined, tickets: Ticket[]): Promise<Ticket[]> {
  if (fact?.kind === 'reopened') return tickets.filter(({ status }) => status !== 'waiting');
  if (!fact || !('commit' in fact)) return tickets;
  const pusher = tickets.find(({ pushed }) => pushed.includes(fact.commit));
  if (fact.kind === 'pushed') return tickets.filter((ticket) => ticket !== pusher);
  if (!pusher?.pull) return tickets;
  return (await tx.pulls.countFailure(pusher, pusher.pull, fact.commit)) ? [pusher] : [];
}
