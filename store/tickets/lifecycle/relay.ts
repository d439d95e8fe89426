/** How the report of a Ticket that someone asked for reaches its readers. */
import { withoutCaveats } from '../../../domain/forge/branch-facts.js';
import type { Text } from '../../../domain/language.js';
import { traitsOf } from '../../../domain/messages/channels.js';
import { ROUTER, type Thread, type Trigger } from '../../../domain/messages/triggers.js';
import { mayFlow } from '../../../domain/people/access.js';
import { fitsChannel, withCaveatsAndLocation } from '../../../domain/tickets/report-texts.js';
import { isGuestTicket, isPeerTicket, pullOn, type Ticket } from '../../../domain/tickets/tickets.js';
import { isSamePlace, type Waiter } from '../../../domain/tickets/waiting.js';
import { draftsTable } from '../../mail/drafts.js';
import { outboxTable } from '../../messages/outbox.js';
import { threadsTable } from '../../messages/threads.js';
import type { Session } from '../../sql.js';
import { ticketsTable } from '../tickets.js';
import { waitingView } from '../waiting.js';

/** The Router's words for a report, and the other reports in the same place that those words stand for too. */
export interface Wording {
  text: string;
  covers?: Trigger[];
}

interface Filed {
  trigger: Trigger;
  report: NonNullable<Trigger['report']>;
  ticket: Ticket;
  readers: Waiter[];
}

async function readFiled(session: Session, trigger: Trigger): Promise<Filed> {
  const { id, report } = trigger;
  if (!report) throw new Error(`${id} is not a report.`);
  const ticket = await ticketsTable(session).get(report.ticket);
  return { trigger, report, ticket, readers: await waitingView(session).readersOf(ticket, report) };
}

/** On its own pull request, a report need not say where the work is. */
const factsIn = ({ id }: Thread, { report, ticket }: Filed) =>
  pullOn(ticket, id) ? { caveats: report.caveats, notice: report.notice, status: report.status } : report;

/** Sends one message for all of these reports. The first gives it its key. */
async function send(session: Session, { person, thread, request }: Waiter, words: Text, all: [Filed, ...Filed[]]) {
  const [{ trigger, report, ticket }] = all;
  const where = request ? { id: request, thread: thread.id } : thread.id;
  // A peer follows each task by itself, so each must say why it waits.
  const hearer = isPeerTicket(ticket) ? ticket.id : person;
  await outboxTable(session).say(where, withCaveatsAndLocation(words, ...all.map((each) => factsIn(thread, each))), {
    key: report.once ? `${report.once}:${hearer}` : `relay:${trigger.id}:${thread.id}`,
    // A question expires once it is closed, and must not take another report with it.
    question: all.length === 1 && report.status === 'question' ? trigger.id : undefined,
    tickets: [...new Set(all.map((each) => each.ticket.id))],
    files: all.flatMap((each) => each.trigger.files),
    forGuest: isGuestTicket(ticket),
    reader: person,
  });
}

const asWritten = ({ trigger, report }: Filed): Text => report.words ?? trigger.text;

/** A wording that was shortened for a chat says too little on other channels, which get the report itself. */
const suits = ({ channel }: Thread, { trigger }: Filed) => traitsOf(channel).chat ?? !traitsOf(trigger.channel).chat;

async function showDrafts(session: Session, { ticket, readers }: Filed): Promise<void> {
  const own = readers.find(({ person }) => person === ticket.author);
  await draftsTable(session).show(ticket, own?.thread.id ?? ticket.thread);
}

/** Sends a report to each of its readers once. Without a wording it goes as written. */
export async function relay(session: Session, trigger: Trigger, wording?: Wording): Promise<void> {
  const first = await readFiled(session, trigger);
  const covered: Filed[] = [];
  for (const each of wording?.covers ?? []) covered.push(await readFiled(session, each));
  const home = await threadsTable(session).get(trigger.thread);
  const shared = covered.length > 0 ? first.readers.find(({ thread }) => isSamePlace(thread, home)) : undefined;
  if (wording && shared) await send(session, shared, wording.text, [first, ...covered]);

  for (const filed of [first, ...covered]) {
    for (const reader of filed.readers.filter(({ thread }) => !shared || !isSamePlace(thread, home))) {
      // Someone may have joined the readers since the report was filed in another's chat.
      const isWorded =
        wording && covered.length === 0 && suits(reader.thread, filed) && mayFlow(trigger, reader.thread);
      await send(session, reader, isWorded ? wording.text : asWritten(filed), [filed]);
    }
    await showDrafts(session, filed);
  }
}

/**
 * Whether the Router has anything to add to a report: a shorter wording, one for several readers, a judgement whether it
 * is worth an interruption, or one answer for several Tickets that were asked for together.
 */
export async function needsRouter(
  { sql }: Session,
  ticket: Ticket,
  { text, report }: Trigger,
  [reader, another]: Waiter[],
): Promise<boolean> {
  // An agent wants the whole report, and no Router but the peer's own may read it.
  if (isPeerTicket(ticket)) return false;
  if (!report || !reader || ticket.speculative || isGuestTicket(ticket)) return true;
  const awaitingRouter = await sql<{ author: string }>`
    SELECT DISTINCT g.author FROM deliveries d JOIN triggers g ON g.id = d.trigger
    WHERE d.recipient = ${ROUTER} AND g.kind = 'report'`;
  const reporters = awaitingRouter.map(({ author }) => author);
  // A report must not overtake an earlier one of its Ticket.
  if (reporters.includes(ticket.id)) return true;
  if (report.notice) return false;
  // No wording can shorten what code adds, such as a receipt or a preview's link, so that does not count.
  const worded = withoutCaveats(text, report);
  if (report.status === 'progress' || another || !fitsChannel(worded, reader.thread.channel)) return true;
  // Only results are worth putting together. Questions are answered one by one, each by a reply to its own message.
  if (report.status === 'question' || report.status === 'answer') return false;
  const siblings = await sql`
    SELECT FROM subscriptions s JOIN tickets t ON t.id = s.ticket
    WHERE s.thread = ${reader.thread.id} AND s.person IS NOT NULL AND t.id <> ${ticket.id} AND NOT t.speculative
      AND (t.status IN ('queued', 'working') OR t.id = ANY (${reporters})) LIMIT 1`;
  return siblings.length > 0;
}
