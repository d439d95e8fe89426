/** The way in. A message is admitted by rule and committed with its deliveries; signals follow the commit. */
import type { Intake } from '../channels/channel.js';
import { admit } from '../domain/admission.js';
import { parseBareStop } from '../domain/bare-stop.js';
import { hasEnded } from '../domain/tickets.js';
import { type Incoming, ROUTER, type Trigger } from '../domain/triggers.js';
import type { Database, Slice } from '../store/database.js';
import { obeyBareStop, type StopTables } from './bare-stop.js';

type Tables = StopTables | 'settings' | 'threads' | 'lifecycle';

const MAX_SUBSCRIBERS = 100;

/** A subscribed Thread's messages go straight to its Tickets. Only a request resumes one that has finished. */
async function deliver(tx: Slice<Tables>, trigger: Trigger): Promise<string> {
  const subscribed = await tx.tickets.onThread(trigger.thread, MAX_SUBSCRIBERS);
  const open = subscribed.filter(({ status }) => !hasEnded(status));
  const resumable = subscribed.slice(0, 1).filter(({ status }) => status !== 'stopped' && trigger.kind === 'request');
  const tickets = open.length > 0 ? open : resumable;
  for (const ticket of tickets) await tx.lifecycle.pass(ticket, trigger);
  if (tickets.length > 0) return `passed to ${tickets.map(({ id }) => id).join(', ')}`;
  await tx.deliveries.add(ROUTER, trigger.id);
  return 'sent to the Router';
}

async function accept(tx: Slice<Tables>, message: Incoming): Promise<Trigger> {
  const { channel, key, author, text } = message;
  const duplicate = key === undefined ? undefined : await tx.triggers.withKey(channel, key);
  if (duplicate) return duplicate;

  const settings = await tx.settings.current();
  const thread = await (message.thread === undefined
    ? tx.threads.openInChat(channel, author.name)
    : tx.threads.named(channel, message.thread));
  const { kind, why } = admit(settings.rules, { ...message, scope: message.scope ?? thread.key });
  const trigger = await tx.triggers.add({ thread: thread.id, key, kind, author: author.name, role: author.role, text });

  const stop =
    kind === 'request' || (kind === 'candidate' && message.addressed) ? parseBareStop(text, settings.name) : undefined;
  const outcome = stop
    ? await obeyBareStop(tx, trigger, stop, message.thread === undefined)
    : kind !== 'ignored' && (await deliver(tx, trigger));
  await tx.triggers.record(trigger.id, outcome ? `a ${kind}, because ${why}; ${outcome}` : `ignored, because ${why}`);
  return trigger;
}

export function createIntake(db: Database<Tables>): Intake {
  return {
    settings: () => db.read.settings.current(),
    async accept(message) {
      const { id, thread } = await db.transaction((tx) => accept(tx, message));
      return { trigger: id, thread };
    },
  };
}
