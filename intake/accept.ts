/** Takes one message in, within one transaction: finds its Thread, sorts it, records it, then obeys or delivers it. */
import { Problem, Refusal } from '../domain/errors.js';
import { isId } from '../domain/ids.js';
import type { Admission } from '../domain/messages/admission.js';
import { parseBareCommand } from '../domain/messages/bare-commands.js';
import { traitsOf } from '../domain/messages/channels.js';
import type { Incoming, Thread, Trigger } from '../domain/messages/triggers.js';
import { mayList, readerAs } from '../domain/people/access.js';
import { hasAuthority } from '../domain/people/people.js';
import { EVERYTHING } from '../domain/people/reader.js';
import type { Settings } from '../domain/settings/settings.js';
import { obey } from './bare/index.js';
import { deliver } from './deliver.js';
import { closePull, reopenPull } from './facts.js';
import { sort } from './sort.js';
import type { IntakeStore } from './tables.js';

/** The Thread that the message names, or a new one in its author's chat. */
async function threadOf(tx: IntakeStore, message: Incoming): Promise<Thread> {
  const { channel, thread: name, author } = message;
  if (name === undefined) return tx.threads.openInChat(channel, author.id);
  const thread = await tx.threads.named(channel, name, message);
  // If a mistyped id were taken as a key, a message meant for a private chat would go before the whole team.
  if (isId('thr', name) && thread.id !== name)
    throw new Problem(404, `thread: the ${channel} channel has no Thread ${name}; check the id, or leave it out`);
  if (message.confined && !mayList(readerAs(author), thread))
    throw new Refusal("thread: that is part of someone else's chat");
  return thread;
}

/** A channel attaches only the images that it has just stored. A caller of the API could name anybody's. */
async function requireImages(tx: IntakeStore, { images = [], sender = EVERYTHING }: Incoming): Promise<void> {
  for (const id of images) {
    if (!(await tx.images.has(id, sender))) throw new Refusal(`images: there is no image ${id}; upload it first`);
  }
}

async function record(
  tx: IntakeStore,
  thread: Thread,
  message: Incoming,
  { kind, why }: Admission,
  settingsVersion: number,
) {
  const { channel, key, event, author, text, images, ref, about, spill } = message;
  await tx.measures.observe(['triggers_total', [channel, kind], 1]);
  return tx.triggers.add({
    ...{ key, kind, event, text, images, ref, about, spill },
    thread: thread.id,
    author: author.id,
    role: author.role,
    outcomes: [{ kind: 'admitted', as: kind, why, settingsVersion }],
  });
}

/** Carries out the message if it is a bare command. Returns nothing if it is an ordinary message. */
async function obeyIfCommand(tx: IntakeStore, settings: Settings, trigger: Trigger, message: Incoming) {
  const command = parseBareCommand(message.bare ?? message.text, `${settings.name} ${message.alias ?? ''}`);
  const { topLevel = message.thread === undefined, relayed = false } = message;
  const exposed = traitsOf(message.channel).open ?? false;
  return command && obey(tx, trigger, command, { topLevel, relayed, exposed });
}

export async function accept(tx: IntakeStore, message: Incoming): Promise<Trigger> {
  const { channel, key, author, fact } = message;
  const duplicate = key === undefined ? undefined : await tx.triggers.withKey(channel, key);
  if (fact?.kind === 'closed' && message.thread)
    await closePull(tx, (await tx.threads.named(channel, message.thread)).id, fact.merged);
  if (duplicate) return duplicate;

  await requireImages(tx, message);
  const thread = await threadOf(tx, message);
  if (message.outdates) await tx.drafts.outdate(thread.id);
  if (fact?.kind === 'reopened') await reopenPull(tx, thread.id);

  const settings = await tx.settings.current();
  const sorted = await sort(tx, settings, thread, message);
  const trigger = await record(tx, thread, message, sorted.admission, settings.version);
  if (trigger.kind === 'ignored') return trigger;

  const spokenTo = trigger.kind === 'request' || (sorted.addressed && hasAuthority(author.role));
  const obeyed = spokenTo ? await obeyIfCommand(tx, settings, trigger, message) : undefined;
  await tx.triggers.record(trigger.id, obeyed ?? (await deliver(tx, trigger, message, sorted)));
  return trigger;
}
