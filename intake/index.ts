/** The way in. A message is admitted by rule and committed with its deliveries; signals follow the commit. */
import { log } from '../runtime/log.js';
import type { Intake } from '../channels/channel.js';
import { admit, type Admission } from '../domain/messages/admission.js';
import { parseBareCommand } from '../domain/messages/bare-commands.js';
import { traitsOf } from '../domain/messages/channels.js';
import { Problem, Refusal } from '../domain/errors.js';
import type { Fact } from '../domain/forge/forge.js';
import { isId } from '../domain/ids.js';
import { hasAuthority } from '../domain/people/people.js';
import type { Settings } from '../domain/settings/settings.js';
import { hasEnded, hears, type Ticket } from '../domain/tickets/tickets.js';
import { CI_STUCK_EVENT, type Incoming, type Thread, type Trigger } from '../domain/messages/triggers.js';
import { tellOperator } from '../runtime/part.js';
import type { Database, Slice } from '../store/database.js';
import { isAddressed } from './addressing.js';
import { obey, type BareTables } from './bare/index.js';
import { closePull, concerned, reopenPull, tellOfStuckChecks } from './facts.js';

export type IntakeTables = BareTables | 'lifecycle' | 'images' | 'machines' | 'pulls' | 'messages' | 'measures';

const MAX_SUBSCRIBERS = 100;
/** Two bots can answer each other for ever. */
const MAX_TURNS_WITH_BOTS = 3;

/** The Thread's Tickets that may hear this author: those that are open, or else one that a request would resume. */
async function subscribers(tx: Slice<IntakeTables>, thread: string, { author }: Incoming) {
  const subscribed = [];
  for (const ticket of await tx.tickets.onThread(thread, MAX_SUBSCRIBERS)) {
    if (
      ticket.subscription.active &&
      hears(ticket, author) &&
      (await tx.machines.maySteer(ticket, { author: author.name, role: author.role }))
    )
      subscribed.push(ticket);
  }
  // Nobody knows of speculation that was dropped, so nobody is writing to it.
  const known = subscribed.filter(
    ({ subscription, speculative, status }) => subscription.person !== null && !(speculative && status === 'dropped'),
  );
  return {
    open: subscribed.filter(({ status }) => !hasEnded(status)),
    resumable: known.slice(0, 1).filter(({ status }) => hasEnded(status) && status !== 'stopped'),
  };
}

async function deliver(tx: Slice<IntakeTables>, trigger: Trigger, subscribed: Ticket[], fact?: Fact): Promise<string> {
  if (fact && trigger.event === CI_STUCK_EVENT) return tellOfStuckChecks(tx, trigger, subscribed);
  const tickets = await concerned(tx, fact, subscribed);
  for (const ticket of tickets) await tx.lifecycle.pass(ticket, trigger);
  if (subscribed.length > 0)
    return `passed to ${tickets.map(({ id }) => id).join(', ') || 'no Ticket, since none needs it'}`;
  await tx.deliveries.toRouter(trigger);
  return trigger.role === 'guest' ? 'sent to the judge' : 'sent to the Router';
}

const TO_WATCHDOG: Admission = { kind: 'request', why: 'an owner said it to the Watchdog' };

async function sort(
  tx: Slice<IntakeTables>,
  settings: Settings,
  thread: Thread,
  message: Incoming,
  followed: boolean,
): Promise<Admission> {
  if (message.bot && !message.fact && !followed && (await tx.messages.turnsAlone(thread.id)) >= MAX_TURNS_WITH_BOTS)
    return { kind: 'ignored', why: 'the agent has answered bots here often enough' };
  return admit(settings, { ...message, chat: thread.chat ?? undefined, scope: message.scope ?? thread.key }, followed);
}

async function consult(tx: Slice<IntakeTables>, trigger: Trigger): Promise<string> {
  await tx.deliveries.toWatchdog(trigger);
  return 'sent to the Watchdog';
}

async function threadOf(tx: Slice<IntakeTables>, message: Incoming): Promise<Thread> {
  const { channel, thread: name, author } = message;
  if (name === undefined) return tx.threads.openInChat(channel, author.name);
  const thread = await tx.threads.named(channel, name, message);
  // Taken as a key, a mistyped id would put what was meant for a private chat before the whole team.
  if (isId('thr', name) && thread.id !== name)
    throw new Problem(404, `thread: the ${channel} channel has no Thread ${name}; check the id, or leave it out`);
  if (message.confined && thread.chat !== null && thread.chat !== author.name)
    throw new Refusal("thread: that is part of someone else's chat");
  return thread;
}

async function accept(tx: Slice<IntakeTables>, message: Incoming): Promise<Trigger> {
  const { channel, key, event, author, text, images = [], ref, about, spill, fact } = message;
  const duplicate = key === undefined ? undefined : await tx.triggers.withKey(channel, key);
  if (fact?.kind === 'closed' && message.thread)
    await closePull(tx, (await tx.threads.named(channel, message.thread)).id, fact.merged);
  if (duplicate) return duplicate;
  for (const id of images) {
    if (!(await tx.images.has(id))) throw new Refusal(`images: there is no image ${id}; upload it first`);
  }

  const settings = await tx.settings.current();
  const thread = await threadOf(tx, message);
  if (message.outdates) await tx.drafts.outdate(thread.id);
  if (fact?.kind === 'reopened') await reopenPull(tx, thread.id);
  const { open, resumable } = await subscribers(tx, thread.id, message);
  const consults = thread.watchdog && author.role === 'owner' && thread.chat === author.name && !message.ignore;
  const addressed = await isAddressed(tx, thread, message, open.length > 0);
  // No rule applies to that, so that an owner can always ask for a bad rule to be mended.
  const { kind, why } = consults
    ? TO_WATCHDOG
    : await sort(tx, settings, thread, { ...message, addressed }, open.length > 0);
  const outcome = `${kind === 'ignored' ? kind : `a ${kind}`}, because ${why} (settings version ${settings.version})`;
  const trigger = await tx.triggers.add({
    thread: thread.id,
    key,
    kind,
    event,
    author: author.name,
    role: author.role,
    text,
    images,
    ref,
    about,
    spill,
    outcome,
  });
  await tx.measures.observe(['triggers_total', [channel, kind], 1]);
  if (kind === 'ignored') return trigger;

  const spokenTo = kind === 'request' || (addressed && hasAuthority(author.role));
  const command = spokenTo
    ? parseBareCommand(message.bare ?? text, `${settings.name} ${message.alias ?? ''}`)
    : undefined;
  const { topLevel = message.thread === undefined, relayed = false } = message;
  const exposed = traitsOf(channel).open ?? false;
  const obeyed = command && (await obey(tx, trigger, command, { topLevel, relayed, exposed }));
  if (!obeyed && kind === 'request' && message.takesReaction) await tx.outbox.react(trigger);
  const subscribed = open.length > 0 || kind !== 'request' ? open : resumable;
  await tx.triggers.record(
    trigger.id,
    obeyed ?? (await (consults ? consult(tx, trigger) : deliver(tx, trigger, subscribed, fact))),
  );
  return trigger;
}

export function createIntake(db: Database<IntakeTables>): Intake {
  return {
    settings: () => db.read.settings.current(),
    defer: (source, arrivals) => db.transaction((tx) => tx.sources.add(source, arrivals)),
    asDeferred: (text) => db.read.sources.asStored(text),
    keysLike: (...where) => db.read.triggers.keysLike(...where),
    followed: (repo) => db.read.pulls.followed(repo),
    threadHolding: (...where) => db.read.threads.holding(...where),
    takenPartIn: (...where) => db.read.threads.takenPartIn(...where),
    async setHealth(name, problem) {
      // Every round of every source says so, and should not make the writers wait for that.
      if (problem === null && !(await db.read.sources.hasProblem(name))) return;
      if (await db.transaction((tx) => tx.sources.setProblem(name, problem)))
        tellOperator(`${name}: ${problem ?? 'its problem is over.'}`);
    },
    keepImage: (bytes) => db.transaction((tx) => tx.images.add(bytes)),
    async accept(message) {
      const { id, thread, channel, kind } = await db.transaction((tx) => accept(tx, message));
      log[kind === 'ignored' ? 'debug' : 'info']({ trigger: id, thread, channel, kind }, 'Took a Trigger in');
      return { trigger: id, thread };
    },
  };
}
