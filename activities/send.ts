import type { Channel } from '../channels/channel.js';
import { Refusal } from '../domain/errors.js';
import { log } from '../runtime/log.js';
import type { Database } from '../store/database.js';

/** Sends a Thread's oldest unsent message, and says whether there are more. */
export async function sendNext(
  db: Database<'threads' | 'outbox'>,
  channels: Channel[],
  threadId: string,
): Promise<boolean> {
  const message = await db.read.outbox.next(threadId);
  if (!message) return false;
  const thread = await db.read.threads.get(threadId);
  try {
    const channel = channels.find(({ name }) => name === thread.channel);
    if (!channel) throw new Refusal(`The channel "${thread.channel}" is not set up.`);
    await channel.send(thread, message);
    await db.transaction((tx) => tx.outbox.markSent(message.id));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    log.warn(
      { thread: threadId, message: message.id, problem: error.message },
      'Dropped a message that can never be sent',
    );
    await db.transaction((tx) => tx.outbox.markDropped(message.id, error.message));
  }
  return (await db.read.outbox.next(threadId)) !== undefined;
}
