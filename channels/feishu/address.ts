/** Says of an event what is needed to choose its space. */
import { z } from 'zod';
import type { Address } from '../../domain/spaces/addresses.js';
import { plainTextOf } from './content.js';

const channel = 'feishu';

/** An event that cannot be read whole still goes on record in the space of its chat. */
const text = z.string().catch('');
const outline = z.object({
  sender: z
    .object({ sender_id: z.object({ open_id: text }) })
    .optional()
    .catch(undefined),
  message: z.object({
    chat_id: z.string(),
    chat_type: text,
    message_id: text,
    root_id: text,
    parent_id: text,
    create_time: text,
    content: text,
  }),
});

export const sentAtOf = (createTime: string): number | undefined =>
  /^\d{13}$/.test(createTime) ? Number(createTime) : undefined;

/** Returns undefined for an event that names no chat. */
export function addressOf(event: unknown): Address | undefined {
  const { sender, message } = outline.safeParse(event).data ?? {};
  if (!message) return undefined;
  const { chat_id: chat, root_id: root, parent_id: parent } = message;
  const post = message.message_id || undefined;
  if (message.chat_type !== 'p2p') return { channel, room: chat, post };
  return {
    channel,
    user: sender?.sender_id.open_id ?? '',
    post,
    thread: root ? { key: `${chat}/${root}`, root } : undefined,
    // In a topic, Feishu gives the root as the parent of a message that picks no other.
    cited: parent && parent !== root ? [parent] : [],
    text: plainTextOf(message.content).replace(/@_user_\d+/g, ' '),
    sentAt: sentAtOf(message.create_time),
  };
}
