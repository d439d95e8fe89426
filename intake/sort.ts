/** Decides without a model what kind of Trigger a message is, and which Tickets it is for. */
import { type Admission, admit } from '../domain/messages/admission.js';
import type { Incoming, Thread } from '../domain/messages/triggers.js';
import { hears, mayTalkTo } from '../domain/people/access.js';
import { hasAuthority, type Person } from '../domain/people/people.js';
import { EVERYTHING } from '../domain/people/reader.js';
import type { Settings } from '../domain/settings/settings.js';
import { hasEnded } from '../domain/tickets/phase.js';
import type { Ticket } from '../domain/tickets/tickets.js';
import type { Subscription } from '../store/tickets/subscriptions.js';
import { isAddressed } from './addressing.js';
import type { IntakeStore } from './tables.js';

const MAX_SUBSCRIBERS = 100;

/** Two bots can answer each other for ever. */
const MAX_TURNS_WITH_BOTS = 3;

const TO_WATCHDOG: Admission = { kind: 'request', why: 'an owner said it to the Watchdog' };
const TOO_MANY_BOT_TURNS: Admission = { kind: 'ignored', why: 'the agent has answered bots here often enough' };

export interface Sorted {
  admission: Admission;
  addressed: boolean;
  /** The message is an owner's, in their conversation with the Watchdog. */
  forWatchdog: boolean;
  /** The Tickets that the message goes straight to. */
  tickets: Ticket[];
}

type Subscriber = Ticket & { subscription: Subscription };

/**
 * The Thread's Tickets that hear this author. A private Ticket that chose to listen to the Thread overhears everyone
 * there, but only those who may talk to it can make a request of it.
 */
async function subscribers(tx: IntakeStore, thread: string, author: Person): Promise<Subscriber[]> {
  const hearing = [];
  for (const ticket of await tx.tickets.onThread(thread, EVERYTHING, MAX_SUBSCRIBERS)) {
    const { active, person } = ticket.subscription;
    const isOpenToAuthor = person === null || !hasAuthority(author.role) || mayTalkTo(ticket, author, thread);
    if (active && isOpenToAuthor && hears(ticket, author) && (await tx.machines.mayBeUsedBy(ticket, author)))
      hearing.push(ticket);
  }
  return hearing;
}

/** A request goes to the open Tickets or, if there are none, resumes the one that was active last. */
function ticketsForRequest(subscribed: Subscriber[]): Ticket[] {
  const open = subscribed.filter(({ status }) => !hasEnded(status));
  if (open.length > 0) return open;
  // Nobody knows of a speculative Ticket that was dropped, so nobody is writing to it.
  const known = subscribed.filter(
    ({ subscription, speculative, status }) => subscription.person !== null && !(speculative && status === 'dropped'),
  );
  return known.slice(0, 1).filter(({ status }) => status !== 'stopped');
}

async function admitByRule(tx: IntakeStore, settings: Settings, thread: Thread, message: Incoming, followed: boolean) {
  if (
    message.bot &&
    !message.fact &&
    !followed &&
    (await tx.messages.countRepliesSinceMember(thread.id)) >= MAX_TURNS_WITH_BOTS
  )
    return TOO_MANY_BOT_TURNS;
  return admit(settings, { ...message, chat: thread.chat ?? undefined, scope: message.scope ?? thread.key }, followed);
}

export async function sort(tx: IntakeStore, settings: Settings, thread: Thread, message: Incoming): Promise<Sorted> {
  const { author } = message;
  const subscribed = await subscribers(tx, thread.id, author);
  const open = subscribed.filter(({ status }) => !hasEnded(status));
  const addressed = await isAddressed(tx, thread, message, open.length > 0);

  // No rule applies to a message to the Watchdog, so that an owner can always ask for a bad rule to be mended.
  const forWatchdog = thread.watchdog && author.role === 'owner' && thread.chat === author.id && !message.ignore;
  const admission = forWatchdog
    ? TO_WATCHDOG
    : await admitByRule(tx, settings, thread, { ...message, addressed }, open.length > 0);
  const tickets =
    admission.kind === 'request'
      ? ticketsForRequest(subscribed.filter((ticket) => mayTalkTo(ticket, author, thread.id)))
      : open;
  return { admission, addressed, forWatchdog, tickets };
}
