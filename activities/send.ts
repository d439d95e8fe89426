import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Channel } from '../channels/channel.js';
import { Refusal, Unavailable } from '../domain/errors.js';
import type { Thread } from '../domain/triggers.js';
import { tellOperator } from '../runtime/part.js';
import type { Database } from '../store/database.js';
import type { Pending } from '../store/outbox.js';

type Db = Database<'threads' | 'outbox'>;

const LONGEST_RETRY_MS = 60_000;

/** Has Temporal try again, less and less often, and not before the service allows. */
export function retryLater({ message, retryAfterMs = 0 }: Unavailable): ApplicationFailure {
  const backoffMs = Math.min(500 * 2 ** Context.current().info.attempt, LONGEST_RETRY_MS);
  return ApplicationFailure.create({
    type: 'unavailable',
    message,
    nextRetryDelay: Math.ceil(Math.max(backoffMs, retryAfterMs)),
  });
}

async function deliver(db: Db, channels: Channel[], thread: Thread, { courtesy, ...message }: Pending): Promise<void> {
  const { id } = message;
  const reaction = courtesy === 'reaction';
  try {
    const channel = channels.find(({ name }) => name === thread.channel);
    if (!channel) throw new Refusal(`The channel "${thread.channel}" is not set up.`);
    await channel.send(thread, {
      ...message,
      reaction,
      begin: () => db.transaction((tx) => tx.outbox.beginAttempt(id)),
    });
    await db.transaction((tx) => (reaction ? tx.outbox.close(id, 'reacted') : tx.outbox.markSent(id)));
  } catch (error) {
    if (error instanceof Unavailable) throw retryLater(error);
    if (!(error instanceof Refusal)) throw error;
    tellOperator(
      `Dropped ${reaction ? 'a reaction' : `the message ${id}`} for ${thread.key} (${thread.id}): ${error.message}`,
    );
    await db.transaction((tx) => tx.outbox.close(id, 'dropped', error.message));
  }
}

/** Sends a Thread's oldest unsent message, and says whether there are more. */
export async function sendNext(db: Db, channels: Channel[], thread: string): Promise<boolean> {
  const message = await db.read.outbox.next(thread);
  if (!message) return false;
  if (message.late) await db.transaction((tx) => tx.outbox.close(message.id, 'expired'));
  else await deliver(db, channels, await db.read.threads.get(thread), message);
  return (await db.read.outbox.next(thread)) !== undefined;
}
