/** Puts a request for approval to the person whose request has led to it, or else to someone who can approve. */
import {
  askedElsewhere,
  askForApproval,
  keepHostsLabel,
  needsNoAnswer,
  withheldRequests,
} from '../../domain/calls/approval-texts.js';
import type { Approval } from '../../domain/calls/approvals.js';
import { asksToMerge } from '../../domain/calls/calls.js';
import { whoMayKeepHosts } from '../../domain/machines/ownership.js';
import type { Thread } from '../../domain/messages/triggers.js';
import { WAITS_FOR_APPROVAL } from '../../domain/peers/peer-texts.js';
import { isPeerId } from '../../domain/peers/peers.js';
import { mayFlow, mayNameIn, mayQuoteIn } from '../../domain/people/access.js';
import { eitherOf, nameOf, timeZoneOf } from '../../domain/people/people.js';
import { describeTime } from '../../domain/routines/routines.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Waiter } from '../../domain/tickets/waiting.js';
import { machinesView } from '../machines/machines.js';
import { outboxTable } from '../messages/outbox.js';
import { threadsTable } from '../messages/threads.js';
import { asksTable } from '../peers/asks.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { ticketsTable } from '../tickets/tickets.js';
import { waitingView } from '../tickets/waiting.js';
import { jobsView } from './jobs.js';

/** A merge is public anyway. A command is shown where its Ticket may be quoted, or in its reader's own chat. */
const mayShow = (approval: Approval, root: Ticket, { person, thread }: Waiter): boolean =>
  asksToMerge(approval) || thread.chat === person || mayQuoteIn(thread, root);

const whereOf = ({ thread, request }: Waiter) => (request ? { id: request, thread: thread.id } : thread.id);

export function approvalRequests(session: Session) {
  const { sql } = session;
  const outbox = outboxTable(session);
  const tickets = ticketsTable(session);
  const waiting = waitingView(session);
  const rootOf = async ({ ticket }: Approval) => tickets.rootOf(await tickets.get(ticket));

  /** An approver must see a private Ticket's action, and the models that read their chat must not. */
  async function forModels(approvals: Approval[], thread: Pick<Thread, 'chat'>): Promise<string | undefined> {
    for (const approval of approvals)
      if (!asksToMerge(approval) && !mayFlow(await rootOf(approval), thread)) return withheldRequests(approvals);
    return undefined;
  }

  /** `asked` is the approver who has been asked, where the reader is none. */
  async function show(approval: Approval, reader: Waiter, approvers: string[], asked?: string): Promise<void> {
    const { id, job, where, expiresAt } = approval;
    const { person, thread } = reader;
    const settings = await settingsTable(session).current();
    const root = await rootOf(approval);
    const { person: asker } = await waiting.askerOf(root);
    const { input } = (await jobsView(session).withId(job)) ?? {};
    const zone = timeZoneOf(settings, person);
    const mayKeepHosts =
      approval.offersHosts &&
      whoMayKeepHosts(await machinesView(session).get(approval.machine), settings).includes(person);
    const text = askForApproval(approval, {
      title: mayNameIn(thread, root) ? root.title : undefined,
      why: mayQuoteIn(thread, root) && input?.kind === 'bash' ? input.why : undefined,
      asker: asker === person ? undefined : nameOf(settings, asker),
      addressee: thread.chat === null ? nameOf(settings, person) : undefined,
      askedInstead: asked ? { name: nameOf(settings, asked), approvers: eitherOf(settings, approvers) } : undefined,
      mayKeepHosts,
      until: describeTime(expiresAt, zone),
    });
    const canBeApprovedHere = where === 'server' && (!asked || thread.chat === null);
    const buttons = [
      ...(canBeApprovedHere ? [{ label: { en: 'Approve', zh: '批准' }, says: `approve ${id}` }] : []),
      ...(mayKeepHosts ? [{ label: keepHostsLabel(approval.action), says: `approve ${id} host` }] : []),
      { label: { en: 'Deny', zh: '拒绝' }, says: `deny ${id}` },
    ];
    await sql`UPDATE approvals SET threads = threads || ${thread.id}::text WHERE id = ${id}`;
    // Whoever approves a message to a peer must be able to open its files.
    const files = asked ? undefined : (await asksTable(session).find(job))?.files;
    await outbox.say(whereOf(reader), text, {
      buttons,
      files,
      approval: id,
      tickets: [root.id],
      reader: person,
      forModels: await forModels([approval], thread),
    });
  }

  /** Only one is asked, since people who are asked too often stop reading. The others find it on the dashboard. */
  async function mostPresent(approvers: string[]): Promise<string | undefined> {
    const [last] = await sql<{ person: string }>`
      SELECT person FROM unnest(${approvers}::text[]) WITH ORDINALITY AS given (person, n)
      ORDER BY (SELECT max(position) FROM triggers WHERE author = person AND kind = 'request') DESC NULLS LAST, n LIMIT 1`;
    return last?.person;
  }

  /** An approver who has a part in the Ticket is asked where they last wrote to it, and any other in their own chat. */
  async function approverFor(approval: Approval, root: Ticket, asker: Waiter, approvers: string[]) {
    const { owed, stakes } = await waiting.waiters(root);
    const involved = [asker, ...owed.toReversed(), ...stakes].filter(({ person }) => approvers.includes(person));
    const person = involved[0]?.person ?? (await mostPresent(approvers));
    if (!person) return undefined;
    // A command that has come of someone's private words may repeat them.
    const isDiscreet = ({ thread }: Waiter) => asker.thread.chat === null || thread.chat !== null;
    const known = involved.find((each) => each.person === person && isDiscreet(each) && mayShow(approval, root, each));
    return (
      known ?? { person, thread: await threadsTable(session).openWith(person, await settingsTable(session).current()) }
    );
  }

  return {
    forModels,

    async send(approval: Approval, approvers: string[]): Promise<void> {
      const root = await rootOf(approval);
      const asker = await waiting.askerOf(root);
      const approver = await approverFor(approval, root, asker, approvers);
      if (approver) await show(approval, approver, approvers);
      if (approver?.thread.id === asker.thread.id) return;

      if (isPeerId(asker.person))
        return void (await outbox.say(whereOf(asker), WAITS_FOR_APPROVAL, { tickets: [root.id] }));
      if (mayShow(approval, root, asker)) return show(approval, asker, approvers, approver?.person);
      const name = nameOf(await settingsTable(session).current(), approver?.person ?? approval.machine);
      await outbox.say(whereOf(asker), askedElsewhere(name), { tickets: [root.id], reader: asker.person });
    },

    /** Tells the approver who was asked in their own chat that the person who wanted it has denied it. */
    async takeBack(approval: Approval, by: string): Promise<void> {
      const asked = await sql<{ id: string }>`
        SELECT t.id FROM approvals a JOIN threads t ON t.id = ANY (a.threads) WHERE a.id = ${approval.id} AND t.chat <> ${by}`;
      const words = needsNoAnswer(approval.id, nameOf(await settingsTable(session).current(), by));
      for (const { id } of asked) await outbox.say(id, words, { tickets: [(await rootOf(approval)).id] });
    },

    /** Shows the request to an approver who has not been asked here. Returns false if it may not be shown here. */
    async repeat(approval: Approval, person: string, thread: Thread): Promise<boolean> {
      if (!mayShow(approval, await rootOf(approval), { person, thread })) return false;
      await show(approval, { person, thread }, [person]);
      return true;
    },
  };
}
