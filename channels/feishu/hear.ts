/** Makes a Trigger of a Feishu message. */
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import type { Intake, Listener } from '../channel.js';
import { withFiles } from '../common/files.js';
import { optionalText } from '../common/optional-text.js';
import { mentionGuest, whoHas } from '../common/people.js';
import { type Reply, replyToChosen, replyToRoot } from '../common/replies.js';
import { sentAtOf } from './address.js';
import { FeishuApi } from './api.js';
import { readContent } from './content.js';

const event = z.object({
  sender: z.object({ sender_id: z.object({ open_id: optionalText }).nullish(), sender_type: optionalText }),
  message: z.object({
    message_id: z.string(),
    root_id: optionalText,
    parent_id: optionalText,
    thread_id: optionalText,
    chat_id: z.string(),
    chat_type: optionalText,
    create_time: optionalText,
    message_type: z.string(),
    content: z.string(),
    mentions: z
      .array(z.object({ key: z.string(), name: optionalText, id: z.object({ open_id: optionalText }) }))
      .nullish(),
  }),
});

/** In a topic, which has a `thread_id`, Feishu gives the root as the parent of a message that picks no other. */
async function replyOf(
  intake: Intake,
  { parent_id: parent, root_id: root, thread_id: topic }: z.infer<typeof event>['message'],
  chat?: string,
): Promise<Reply & { isToAgent?: boolean }> {
  if (!parent) return {};
  const found = await intake.findPost({ channel: 'feishu', post: parent, chat });
  return topic && parent === root ? replyToRoot(found) : { ...replyToChosen(found), isToAgent: found?.own };
}

async function hearEvent(api: FeishuApi, intake: Intake, arrival: unknown): Promise<void> {
  const { sender, message } = parseOrRefuse(event, arrival);
  const { message_id: id, root_id: root, chat_id: chat, message_type: type, content: json } = message;
  const [self, from] = [await api.self(), sender.sender_id?.open_id ?? ''];
  if (from === self || (await intake.threadWithMessage('feishu', [id]))) return;

  const settings = await intake.settings();
  const bot = sender.sender_type !== 'user';
  const author = whoHas(settings, 'feishu', from, '', bot);
  const nameOf = (who: string) => settings.people.find(({ feishu }) => feishu === who)?.name ?? who;
  const { text, quoted, files } = await readContent(api, { id, type, json }, bot, nameOf);
  const mentions = message.mentions ?? [];
  const named = text.replace(/@_user_\d+/g, (key) => {
    const { name, id: who } = mentions.find((each) => each.key === key) ?? {};
    return who ? `@${who.open_id === self ? settings.name : name}` : key;
  });
  const isDirect = message.chat_type === 'p2p';
  const { isToAgent = false, ...reply } = await replyOf(intake, message, isDirect ? author.id : undefined);
  const addressed =
    isDirect || mentions.some(({ id: who }) => who.open_id === self) || (isToAgent && !bot && mentions.length === 0);
  if (addressed && !bot && author.role === 'guest') await mentionGuest(intake, 'feishu', from, from);

  await intake.accept({
    channel: 'feishu',
    key: id,
    thread: `${chat}/${root || id}`,
    scope: chat,
    ...(isDirect ? { chat: author.id, topLevel: !root } : { room: chat }),
    ...(await withFiles(intake, author, named, files, quoted)),
    ...reply,
    event: 'message',
    author,
    bot,
    addressed,
    continues: root !== '' && mentions.length === 0,
    sentAt: sentAtOf(message.create_time),
    ref: { id },
    takesReaction: true,
  });
}

export function feishuListener(api: FeishuApi, intake: Intake): Listener {
  return {
    notes: {},
    take: (arrival) => hearEvent(api, intake, arrival),
    poll: () => api.self().then(() => null),
  };
}
