/** A person's message to one Ticket that they have picked, whatever channel it came from. It needs no Router. */
import { Problem } from '../domain/errors.js';
import type { Thread, Trigger } from '../domain/messages/triggers.js';
import { hears } from '../domain/people/access.js';
import type { Person } from '../domain/people/people.js';
import { isPeerTicket, type Ticket } from '../domain/tickets/tickets.js';
import type { Slice } from '../store/database.js';
import { type BareTables, obey } from './bare/index.js';

export type SteerTables = BareTables | 'lifecycle';

/** Where the answer will come: a Thread of the Ticket on the web channel that the person can read, or a new one. */
async function threadFor(tx: Slice<SteerTables>, ticket: Ticket, person: string): Promise<Thread> {
  for (const { thread: id } of await tx.subscriptions.of(ticket.id)) {
    const thread = await tx.threads.get(id);
    if (thread.channel === 'web' && (thread.chat === person || (thread.chat === null && id === ticket.thread)))
      return thread;
  }
  return tx.threads.openInChat('web', person);
}

export async function steer(
  tx: Slice<SteerTables>,
  ticket: Ticket,
  person: Person,
  { text, key }: { text: string; key?: string },
): Promise<Trigger> {
  const duplicate = key === undefined ? undefined : await tx.triggers.withKey('web', key);
  if (duplicate) return duplicate;
  const { id: author, role } = person;
  if (ticket.status === 'stopped')
    throw new Problem(409, `${ticket.id} was stopped. Retry it, or ask anew in the chat.`);
  // Its Worker could repeat the person's words to the peer.
  if (isPeerTicket(ticket))
    throw new Problem(409, `${ticket.id} is a peer's. You can stop it, or ask anew in the chat.`);
  if (!hears(ticket, person)) throw new Problem(409, `${ticket.id} is a guest's. Ask anew in the chat.`);
  if (!(await tx.machines.mayBeUsedBy(ticket, person)))
    throw new Problem(403, `${ticket.id} works on ${ticket.machine}, which you may not use.`);

  const { id: thread } = await threadFor(tx, ticket, author);

  const trigger = await tx.triggers.add({
    thread,
    key,
    kind: 'request',
    event: 'message',
    author,
    role,
    text,
    outcomes: [{ kind: 'admitted', as: 'request', why: `it was written to ${ticket.id}` }],
  });
  await tx.subscriptions.add(ticket.id, thread, author);
  const obeyed = await obey(
    tx,
    trigger,
    { text, about: ticket.id },
    { topLevel: false, relayed: false, exposed: false },
  );
  if (!obeyed) await tx.lifecycle.pass(ticket, trigger);
  await tx.triggers.record(trigger.id, obeyed ?? { kind: 'passed', tickets: [ticket.id] });
  return trigger;
}
