/** Whether a message speaks to the agent, where its channel alone cannot tell. */
import { traitsOf } from '../domain/messages/channels.js';
import type { Incoming, Thread } from '../domain/messages/triggers.js';
import type { Slice } from '../store/database.js';

type Tx = Slice<'messages' | 'triggers'>;

const EDIT_WINDOW_MS = 600_000;

const normalise = (text: string) => text.toLowerCase().replace(/\[[ x]\]|[\p{P}\s]/gu, '');

/**
 * An edit repeats a request only if it comes soon and changes the words. Otherwise ticking a box would redo old work.
 */
async function isMinorOrLateEdit(tx: Tx, thread: Thread, { revises, text }: Incoming): Promise<boolean> {
  const earlier = revises === undefined ? undefined : await tx.triggers.requestLike(thread.id, revises);
  return (
    earlier !== undefined &&
    (normalise(earlier.text) === normalise(text) || Date.now() - earlier.at.getTime() > EDIT_WINDOW_MS)
  );
}

/** An issue outlives any one exchange, so outside chat it takes two signs that the person is talking with the agent. */
async function isTalking(tx: Tx, thread: Thread, { author }: Incoming, followed: boolean): Promise<boolean> {
  const { asked, spokeLast } = await tx.messages.participation(thread.id, author.id);
  return traitsOf(thread.channel).chat ? asked || spokeLast : [asked, spokeLast, followed].filter(Boolean).length >= 2;
}

export async function isAddressed(tx: Tx, thread: Thread, message: Incoming, followed: boolean): Promise<boolean> {
  if (await isMinorOrLateEdit(tx, thread, message)) return false;
  return message.addressed || (message.continues === true && (await isTalking(tx, thread, message, followed)));
}
