import { Context } from '@temporalio/activity';
import type { Channel } from '../channels/channel.js';
import { cutAtSentence } from '../domain/messages/brevity.js';
import { Refusal, Unavailable } from '../domain/errors.js';
import { traitsOf } from '../domain/messages/channels.js';
import { linksTo } from '../domain/messages/file-texts.js';
import type { Thread } from '../domain/messages/triggers.js';
import { createIntake } from '../intake/index.js';
import type { IntakeTables } from '../intake/tables.js';
import { log } from '../runtime/log.js';
import { tellOperator } from '../runtime/part.js';
import type { Database } from '../store/database.js';
import type { Pending } from '../store/messages/outbox.js';
import { retryLater } from './retry-later.js';
import { sendAttempt } from './send-attempt.js';
import { divertIfMoved, headingFor } from './send-in-space.js';

type Db = Database<IntakeTables | 'receipts'>;

const setHealth = (db: Db, { channel }: Thread, problem: string | null) =>
  createIntake(db).setHealth(`${channel} sending`, problem);

/** A channel whose variables are missing may be back at the next start, so its messages wait as in any outage. */
function channelOf(channels: Channel[], thread: Thread): Channel {
  const channel = channels.find(({ name }) => name === thread.channel);
  if (channel) return channel;
  throw new Unavailable(
    'Replies wait, because this channel is not set up. Set its variables for every part, and restart.',
  );
}

async function sendOne(
  db: Db,
  channels: Channel[],
  thread: Thread,
  { courtesy, draft, receipt, describes, answers, ...message }: Pending,
  server: string,
): Promise<void> {
  const { id, text, buttons, letter } = message;
  const reaction = courtesy === 'reaction';
  const { maxWords } = traitsOf(thread.channel);
  const cut = maxWords && !buttons ? cutAtSentence(text, maxWords) : undefined;
  const to = letter?.to.join(', ');
  const attempt = sendAttempt(db, id);
  try {
    const key = await channelOf(channels, thread).send(thread, {
      ...message,
      ...(cut && { whole: text }),
      text: (reaction ? '' : await headingFor(db, thread)) + (cut || text),
      reaction,
      files: message.files.map((file) => db.read.files.loadable(file)),
      linksTo: async (files) => linksTo(server, files)[await db.read.languages.inThread(thread.id, answers)],
      withReceipts: describes
        ? async (description) => db.read.receipts.addTo(await db.read.tickets.get(describes), description)
        : undefined,
      newestRef: () => db.read.triggers.newestRef(thread.id),
      settings: await db.read.settings.current(),
      begin: attempt.begin,
      claim: attempt.claim,
      posted: (post) => db.transaction((tx) => tx.posts.add(thread.channel, id, post)),
    });
    await db.transaction(async (tx) => {
      await (reaction ? tx.outbox.close(id, 'reacted') : tx.outbox.markSent(id));
      if (key) await tx.threads.rename(thread, key);
      if (draft) await tx.drafts.settle(draft, true);
      if (receipt)
        await tx.outbox.say(receipt, { en: `Sent to ${to}.`, zh: `已发送给 ${to}。` }, { key: `receipt:${id}` });
    });
    log.info({ message: id, thread: thread.id, trigger: answers ?? undefined }, 'Sent a message');
  } catch (error) {
    if (error instanceof Unavailable) {
      await attempt.release();
      await setHealth(db, thread, error.message);
      if (receipt)
        await db.transaction((tx) =>
          tx.outbox.say(
            receipt,
            {
              en: `The mail to ${to} waits, and goes by itself when it can. ${error.message}`,
              zh: `给 ${to} 的邮件暂时发不出去，恢复后会自动发送。${error.message}`,
            },
            {
              key: `late:${id}`,
            },
          ),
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
        await tx.outbox.say(
          receipt,
          { en: `The mail to ${to} failed: ${error.message}.`, zh: `给 ${to} 的邮件发送失败：${error.message}。` },
          { key: `receipt:${id}` },
        );
    });
  }
}

/** Sends a Thread's oldest unsent message, and says whether there are more. Links to files begin with `server`. */
export async function sendNext(db: Db, channels: Channel[], threadId: string, server: string): Promise<boolean> {
  const message = await db.read.outbox.next(threadId);
  if (!message) return false;
  const thread = await db.read.threads.get(threadId);
  if (message.late) await db.transaction((tx) => tx.outbox.close(message.id, 'expired'));
  else if (!(await divertIfMoved(db, thread, message))) await sendOne(db, channels, thread, message, server);
  // This clears a problem that an earlier attempt noted. If another message still fails, it notes the problem again.
  if (Context.current().info.attempt > 1) await setHealth(db, thread, null);
  return (await db.read.outbox.next(threadId)) !== undefined;
}
