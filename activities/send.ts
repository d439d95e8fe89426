import { Context } from '@temporalio/activity';
import type { Channel } from '../channels/channel.js';
import { cutAtSentence } from '../channels/common/brevity.js';
import { traitsOf } from '../domain/messages/channels.js';
import { Refusal, Unavailable } from '../domain/errors.js';
import type { Thread } from '../domain/messages/triggers.js';
import { createIntake, type IntakeTables } from '../intake/index.js';
import { log } from '../runtime/log.js';
import { tellOperator } from '../runtime/part.js';
import type { Database } from '../store/database.js';
import type { Pending } from '../store/messages/outbox.js';
import { retryLater } from './retry-later.js';
import { sendAttempt } from './send-attempt.js';

type Db = Database<IntakeTables>;

async function sendOne(
  db: Db,
  channels: Channel[],
  thread: Thread,
  { courtesy, draft, receipt, answers, ...message }: Pending,
): Promise<void> {
  const { id, text, buttons, letter } = message;
  const reaction = courtesy === 'reaction';
  const { maxWords } = traitsOf(thread.channel);
  const cut = maxWords && !buttons ? cutAtSentence(text, maxWords) : undefined;
  const setHealth = (problem: string | null) => createIntake(db).setHealth(`${thread.channel} sending`, problem);
  const to = letter?.to.join(', ');
  const attempt = sendAttempt(db, id);
  try {
    const channel = channels.find(({ name }) => name === thread.channel);
    if (!channel) throw new Refusal(`The channel "${thread.channel}" is not set up.`);
    const key = await channel.send(thread, {
      ...message,
      ...(cut && { text: cut, whole: text }),
      reaction,
      newestRef: () => db.read.triggers.newestRef(thread.id),
      settings: await db.read.settings.current(),
      begin: attempt.begin,
      claim: attempt.claim,
    });
    await db.transaction(async (tx) => {
      await (reaction ? tx.outbox.close(id, 'reacted') : tx.outbox.markSent(id));
      if (key) await tx.threads.rename(thread, key);
      if (draft) await tx.drafts.settle(draft, true);
      if (receipt) await tx.outbox.say(receipt, `Sent to ${to}.`, { key: `receipt:${id}` });
    });
    log.info({ message: id, thread: thread.id, trigger: answers ?? undefined }, 'Sent a message');
  } catch (error) {
    if (error instanceof Unavailable) {
      await attempt.release();
      await setHealth(error.message);
      if (receipt)
        await db.transaction((tx) =>
          tx.outbox.say(receipt, `The mail to ${to} waits, and goes by itself when it can. ${error.message}`, {
            key: `late:${id}`,
          }),
        );
      throw retryLater(error);
    }
    if (!(error instanceof Refusal)) throw error;
    tellOperator(
      `Dropped ${reaction ? 'a reaction' : `the message ${id}`} for ${thread.key} (${thread.id}): ${error.message}`,
    );
    await db.transaction(async (tx) => {
      await tx.outbox.close(id, 'dropped', error.message);
      if (draft) await tx.drafts.settle(draft, false);
      if (receipt)
        await tx.outbox.say(receipt, `The mail to ${to} failed: ${error.message}.`, { key: `receipt:${id}` });
    });
  }
  if (Context.current().info.attempt > 1) await setHealth(null);
}

/** Sends a Thread's oldest unsent message, and says whether there are more. */
export async function sendNext(db: Db, channels: Channel[], thread: string): Promise<boolean> {
  const message = await db.read.outbox.next(thread);
  if (!message) return false;
  if (message.late) await db.transaction((tx) => tx.outbox.close(message.id, 'expired'));
  else await sendOne(db, channels, await db.read.threads.get(thread), message);
  return (await db.read.outbox.next(thread)) !== undefined;
}
