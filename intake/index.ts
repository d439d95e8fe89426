/** The way in. A message is admitted by rule and committed with its deliveries; signals follow the commit. */
import type { Intake } from '../channels/channel.js';
import { admit } from '../domain/admission.js';
import { parseBareCommand } from '../domain/bare-commands.js';
import { Refusal } from '../domain/errors.js';
import { hasAuthority } from '../domain/people.js';
import { hasEnded, isGuests, type Ticket } from '../domain/tickets.js';
import type { Incoming, Trigger } from '../domain/triggers.js';
import type { Database, Slice } from '../store/database.js';
import { callerOf } from './auth.js';
import { type BareTables, obey } from './bare/index.js';

type Tables = BareTables | 'lifecycle' | 'images' | 'machines';

const MAX_SUBSCRIBERS = 100;

/** The Thread's Tickets that may hear this author: those that are open, or else one that a request would resume. */
async function listeners(tx: Slice<Tables>, thread: string, { author }: Incoming) {
  const subscribed = [];
  for (const ticket of await tx.tickets.onThread(thread, MAX_SUBSCRIBERS)) {
    const hears = ticket.subscription.active && isGuests(ticket) === (author.role === 'guest');
    if (hears && (await tx.machines.maySteer(ticket, { author: author.name, role: author.role })))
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

async function deliver(tx: Slice<Tables>, trigger: Trigger, tickets: Ticket[]): Promise<string> {
  for (const ticket of tickets) await tx.lifecycle.pass(ticket, trigger);
  if (tickets.length > 0) return `passed to ${tickets.map(({ id }) => id).join(', ')}`;
  await tx.deliveries.toRouter(trigger);
  return trigger.role === 'guest' ? 'sent to the judge' : 'sent to the Router';
}

async function accept(tx: Slice<Tables>, message: Incoming): Promise<Trigger> {
  const { channel, key, event, author, text, images = [] } = message;
  const duplicate = key === undefined ? undefined : await tx.triggers.withKey(channel, key);
  if (duplicate) return duplicate;
  for (const id of images) {
    if (!(await tx.images.has(id))) throw new Refusal(`images: there is no image ${id}; upload it first`);
  }

  const settings = await tx.settings.current();
  const thread = await (message.thread === undefined
    ? tx.threads.openInChat(channel, author.name)
    : tx.threads.named(channel, message.thread));
  if (message.confined && thread.chat !== null && thread.chat !== author.name) {
    throw new Refusal("thread: that is part of someone else's chat");
  }
  const { open, resumable } = await listeners(tx, thread.id, message);
  const { kind, why } = admit(settings, { ...message, scope: message.scope ?? thread.key }, open.length > 0);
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
    outcome,
  });
  if (kind === 'ignored') return trigger;

  const spokenTo = kind === 'request' || (message.addressed && hasAuthority(author.role));
  const command = spokenTo ? parseBareCommand(text, settings.name) : undefined;
  const next =
    (command &&
      (await obey(tx, trigger, command, {
        topLevel: message.thread === undefined,
        relayed: message.relayed ?? false,
      }))) ??
    (await deliver(tx, trigger, open.length > 0 || kind !== 'request' ? open : resumable));
  await tx.triggers.record(trigger.id, next);
  return trigger;
}

export function createIntake(db: Database<Tables>): Intake {
  return {
    settings: () => db.read.settings.current(),
    callerOf,
    keepImage: (bytes) => db.transaction((tx) => tx.images.add(bytes)),
    async accept(message) {
      const { id, thread } = await db.transaction((tx) => accept(tx, message));
      return { trigger: id, thread };
    },
  };
}
