import { awaitsReview } from '../../../domain/forge/forge.js';
import { redactedAmong } from '../../../domain/messages/file-texts.js';
import { answerIsPrivate, privateAnswerKey } from '../../../domain/messages/passing.js';
import type { Trigger } from '../../../domain/messages/triggers.js';
import type { Period } from '../../../domain/models/budgets.js';
import type { Report } from '../../../domain/tickets/reports.js';
import { isGuestTicket, type Ticket } from '../../../domain/tickets/tickets.js';
import { audienceOf, owedBy, type Waiter } from '../../../domain/tickets/waiting.js';
import { deliveriesTable } from '../../messages/deliveries.js';
import { outboxTable } from '../../messages/outbox.js';
import { triggersTable } from '../../messages/triggers.js';
import { languagesView } from '../../people/languages.js';
import type { Session } from '../../sql.js';
import { inboxTable } from '../inbox.js';
import { waitingView } from '../waiting.js';
import { apply } from './apply.js';
import { endJobs, settle } from './endings.js';
import { lacksReceipt, showOnPulls, withReceipt } from './receipts.js';
import { needsRouter, relay } from './relay.js';

/** A short report goes straight out, and the Router hears of it in its next digest. */
async function passOn(session: Session, ticket: Ticket, trigger: Trigger, readers: Waiter[]): Promise<void> {
  if (await needsRouter(session, ticket, trigger, readers)) return deliveriesTable(session).toRouter(trigger);
  await relay(session, trigger);
  await triggersTable(session).record(trigger.id, { kind: 'relayed', why: 'it needs no Router' });
  await inboxTable(session).addToDigest(trigger.id);
}

/** Whoever has asked a private Ticket something in a team's Thread learns there where the answer is. */
async function pointToAnswer(
  session: Session,
  ticket: Ticket,
  filed: Omit<Report, 'text'>,
  answer: Trigger,
): Promise<void> {
  for (const { thread, request } of await waitingView(session).answeredElsewhere(ticket, filed)) {
    const asked = { id: request!, thread: thread.id };
    await outboxTable(session).say(asked, answerIsPrivate(thread, answer), {
      key: privateAnswerKey(asked.id),
      tickets: [ticket.id],
    });
  }
}

/** Whoever gets a file must know that it is not as the Worker made it. */
async function withRedactions(session: Session, ticket: Ticket, given: Report): Promise<Report> {
  const words = redactedAmong(given.files ?? []);
  if (!words) return given;
  const caveat = words[await languagesView(session).of(ticket.author, ticket.thread)];
  return { ...given, text: `${given.text}\n\n${caveat}`, caveats: [...(given.caveats ?? []), caveat] };
}

/**
 * Files a report, and lets the Ticket wait or end as the report says. A speculative Ticket's report reaches people only
 * if it is `done`, with a receipt for any change. Finished work with a pull request of its own waits for the review.
 * With `overBudget`, a question is about that budget.
 */
export async function report(session: Session, ticket: Ticket, given: Report, overBudget?: Period): Promise<void> {
  const deliveries = deliveriesTable(session);
  const triggers = triggersTable(session);
  const { text, ...details } = await withReceipt(session, ticket, await withRedactions(session, ticket, given));
  const isUnproven = await lacksReceipt(session, ticket, given);
  const silent = ticket.speculative && (details.status !== 'done' || isUnproven);
  // A draft that is open already is followed all the same. Its description says that it is unverified.
  const goesOn = details.status === 'progress' || details.status === 'answer' || (isUnproven && awaitsReview(ticket));
  const status = silent && !goesOn ? 'dropped' : details.status;
  const waiting = waitingView(session);
  const owed = status === 'question' ? await waiting.inPlay(ticket) : owedBy(ticket);
  const filed = { ...details, owed, status, ticket: ticket.id };
  const isAskedFor = !ticket.parent && !ticket.speculative;
  const readers = isAskedFor ? await waiting.readersOf(ticket, filed) : [];
  const trigger = await triggers.add({
    thread: (!isGuestTicket(ticket) && audienceOf(readers)?.id) || ticket.thread,
    kind: 'report',
    event: 'report',
    author: ticket.id,
    // What a guest's Ticket writes is no more to be trusted than the guest.
    role: isGuestTicket(ticket) ? 'guest' : null,
    text,
    report: filed,
  });
  if (ticket.parent) await deliveries.toTicket(ticket.parent, trigger);
  else if (silent)
    await triggers.record(trigger.id, {
      kind: 'keptQuiet',
      why: isUnproven ? 'nobody asked, and it has no receipt' : 'nobody asked',
    });
  else if (details.only && !details.to?.length)
    await triggers.record(trigger.id, { kind: 'keptQuiet', why: 'nobody awaits it' });
  else await passOn(session, ticket, trigger, readers);
  if (isAskedFor) await pointToAnswer(session, ticket, filed, trigger);
  await showOnPulls(session, ticket, trigger, readers);
  // A Worker that was woken only to answer goes back to the result or the question that it had.
  if (status === 'answer' && ticket.loop.woken) return;
  await session.sql`UPDATE tickets SET result = ${trigger.text}, report = ${trigger.id} WHERE id = ${ticket.id}`;
  if (status === 'progress' || status === 'answer') return;
  if (status !== 'question') await session.sql`UPDATE tickets SET final_result = result WHERE id = ${ticket.id}`;

  if (status === 'question') {
    if (overBudget) await apply(session, ticket.id, { type: 'overBudget', period: overBudget });
    else await settle(session, ticket, { status: 'waiting', for: 'answer' });
  } else if (status === 'done' && awaitsReview(ticket)) {
    await endJobs(session, ticket);
    await settle(session, ticket, { status: 'waiting', for: 'review' });
  } else await settle(session, ticket, { status });
}
