/** Takes one message in, within one transaction: finds its Thread, sorts it, records it, then obeys or delivers it. */
import { Problem, Refusal } from '../domain/errors.js';
import { isId } from '../domain/ids.js';
import { traitsOf } from '../domain/messages/channels.js';
import { MAX_IMAGES } from '../domain/messages/images.js';
import type { Incoming, Thread, Trigger } from '../domain/messages/triggers.js';
import { mayList, readerAs } from '../domain/people/access.js';
import { hasAuthority } from '../domain/people/people.js';
import { EVERYTHING } from '../domain/people/reader.js';
import { obey } from './bare/index.js';
import { deliver } from './deliver.js';
import { closePull, noteMergeAsk, reopenPull } from './facts.js';
import { sort, type Sorted } from './sort.js';
import type { IntakeStore } from './tables.js';

/**
 * A reply that names no Thread belongs in that of the message which it answers. A caller of the API is told of a wrong
 * id. On other channels the message goes on as one that answers nothing.
 */
async function inThreadOfReplied(tx: IntakeStore, message: Incoming): Promise<Incoming> {
  const { replyTo, sender, thread, channel } = message;
  if (replyTo === undefined || !sender) return message;
  const replied = await tx.messages.find(replyTo, sender);
  if (!replied) throw new Problem(404, 'replyTo: there is no message with that id; check it, or leave it out');
  return thread === undefined && replied.channel === channel ? { ...message, thread: replied.thread } : message;
}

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

/** Adds the images that a caller of the API has named, who could name anybody's. Each is also kept as a file. */
async function withUploadedImages(tx: IntakeStore, message: Incoming): Promise<Incoming> {
  const { uploadedImages = [], images = [], sender = EVERYTHING, author } = message;
  const files = [...(message.files ?? [])];
  for (const id of uploadedImages) {
    const image = await tx.images.find(id, sender);
    if (!image) throw new Refusal(`images: there is no image ${id}; upload it first`);
    files.push(await tx.files.add({ name: 'image', bytes: image.bytes, guest: !hasAuthority(author.role) }));
  }
  return { ...message, files, images: [...uploadedImages, ...images].slice(0, MAX_IMAGES) };
}

async function record(
  tx: IntakeStore,
  thread: Thread,
  message: Incoming,
  { admission: { kind, why }, replied }: Sorted,
  settingsVersion: number,
) {
  const { channel, key, event, author, text, images, files, ref, about, spill } = message;
  await tx.measures.observe(['triggers_total', [channel, kind], 1]);
  return tx.triggers.add({
    ...{ key, kind, event, text, images, files, ref, about, spill },
    thread: thread.id,
    replyTo: replied?.id,
    author: author.id,
    role: author.role,
    outcomes: [{ kind: 'admitted', as: kind, why, settingsVersion }],
  });
}

/** Carries out the message if it is a bare command. Returns nothing if it is an ordinary message. */
function obeyIfCommand(tx: IntakeStore, trigger: Trigger, message: Incoming, { replied }: Sorted) {
  const { topLevel = message.thread === undefined, relayed = false, revises, bare, sentAt } = message;
  const exposed = traitsOf(message.channel).open ?? false;
  const qualified = revises !== undefined || trigger.files.length > 0 || message.repliesToUnknown;
  const said = { text: bare ?? message.text, alias: message.alias };
  return obey(tx, trigger, said, { topLevel, relayed, exposed, replied, qualified, sentAt });
}

export async function accept(tx: IntakeStore, given: Incoming): Promise<Trigger> {
  const { channel, key, author, fact } = given;
  const duplicate = key === undefined ? undefined : await tx.triggers.withKey(channel, key);
  if (fact?.kind === 'closed' && given.thread)
    await closePull(tx, (await tx.threads.named(channel, given.thread)).id, fact.merged);
  if (duplicate) return duplicate;

  const message = await withUploadedImages(tx, await inThreadOfReplied(tx, given));
  const thread = await threadOf(tx, message);
  if (message.outdates) await tx.drafts.outdate(thread.id);
  if (fact?.kind === 'reopened') await reopenPull(tx, thread.id);

  const settings = await tx.settings.current();
  const sorted = await sort(tx, settings, thread, message);
  const trigger = await record(tx, thread, message, sorted, settings.version);
  await noteMergeAsk(tx, settings, trigger, message);
  if (trigger.kind === 'ignored') return trigger;

  const spokenTo = trigger.kind === 'request' || (sorted.addressed && hasAuthority(author.role));
  const obeyed = spokenTo ? await obeyIfCommand(tx, trigger, message, sorted) : undefined;
  await tx.triggers.record(trigger.id, obeyed ?? (await deliver(tx, trigger, message, sorted)));
  return trigger;
}
