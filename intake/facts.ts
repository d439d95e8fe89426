/** What a merge, a push or a failure of CI means for the Tickets on a pull request. No rule and no model has a say. */
import type { Fact } from '../domain/forge.js';
import type { Ticket } from '../domain/tickets.js';
import type { Slice } from '../store/database.js';

type Tx = Slice<'pulls' | 'tickets'>;

const MAX_ON_PULL = 100;

/** Does nothing the second time. */
export async function closePull(tx: Tx, thread: string, merged: boolean): Promise<void> {
  for (const ticket of await tx.tickets.onThread(thread, MAX_ON_PULL)) {
    if (ticket.pull?.thread === thread && ticket.pull.open) await tx.pulls.close(ticket, ticket.pull, merged);
  }
}

export async function reopenPull(tx: Tx, thread: string): Promise<void> {
  for (const ticket of await tx.tickets.onThread(thread, MAX_ON_PULL)) {
    if (ticket.pull?.thread === thread && !ticket.pull.open) await tx.pulls.reopen(ticket, ticket.pull);
  }
}

/** A push is news to all but its pusher. A failure is for its pusher alone to mend, and only so many times. */
export async function concerned(tx: Tx, fact: Fact | undefined, tickets: Ticket[]): Promise<Ticket[]> {
  if (fact?.kind === 'reopened') return tickets.filter(({ status }) => status !== 'waiting');
  if (!fact || !('commit' in fact)) return tickets;
  const pusher = tickets.find(({ pushed }) => pushed.includes(fact.commit));
  if (fact.kind === 'pushed') return tickets.filter((ticket) => ticket !== pusher);
  if (!pusher?.pull) return tickets;
  return (await tx.pulls.countFailure(pusher, pusher.pull, fact.commit)) ? [pusher] : [];
}
