/** Says of an arrival what is needed to choose its space. */
import { z } from 'zod';
import type { Address, Conversation } from '../../domain/spaces/addresses.js';
import type { SlackApi } from './api.js';
import type { Spoken } from './arrivals.js';
import { attachmentOf, buttonKey, isDirect, isOwn, millisOf, slackMessage, spokenIn } from './hear.js';
import { postId, postsCitedIn } from './replies.js';
import { fromMrkdwn } from './text.js';

const channel = 'slack';

/** A message that cannot be read whole still goes on record in its author's space. */
const authored = z.object({ user: z.string() });

export const conversationOf = (id: string, user = ''): Conversation =>
  isDirect(id) ? { channel, user } : { channel, room: id };

const threadAt = (conversation: string, ts: string) => ({
  key: postId(conversation, ts),
  root: postId(conversation, ts),
});

/** Returns undefined if there is nothing to hear, as when a message has been deleted. */
export async function addressOf(api: SlackApi, conversation: string, arrival: Spoken): Promise<Address | undefined> {
  if (arrival.type === 'button') {
    const { user, says: text, root, ts } = arrival;
    const about = { text, thread: threadAt(conversation, root), cited: ts ? [postId(conversation, ts)] : [] };
    return { ...conversationOf(conversation, user), post: buttonKey(conversation, arrival), ...about };
  }

  const spoken = spokenIn(arrival.message);
  if (!spoken) return undefined;
  const where = conversationOf(conversation, authored.safeParse(spoken.message).data?.user);
  const message = slackMessage.safeParse(spoken.message).data;
  if (!message) return { ...where, text: '', cited: [] };

  const { ts, thread_ts: root = ts, text, attachments } = message;
  // The agent's own post does not say whose direct message it is. Only the id of its attachment is of any use.
  if (isDirect(conversation) && message.bot_id && isOwn(message, await api.self())) {
    const echoOf = attachmentOf(message);
    return echoOf ? { channel, echoOf } : undefined;
  }
  return {
    ...where,
    post: postId(conversation, ts),
    thread: root === ts ? undefined : threadAt(conversation, root),
    cited: postsCitedIn(text, attachments).filter(Boolean),
    text: message.bot_id ? '' : fromMrkdwn(text.replace(/<@[^<>]*>/g, ' '), new Map()),
    sentAt: millisOf(ts),
    isEdit: Boolean(message.edited),
  };
}
