/** Makes a Trigger of a Feishu message. */
import { z } from 'zod';
import { parseJson, parseOrRefuse } from '../../domain/errors.js';
import { fenced } from '../../domain/text.js';
import type { Intake, Listener } from '../channel.js';
import { withFiles, type Attached } from '../common/files.js';
import { optionalText } from '../common/optional-text.js';
import { mentionStranger, whoHas } from '../common/people.js';
import { FeishuApi } from './api.js';

const event = z.object({
  sender: z.object({ sender_id: z.object({ open_id: optionalText }).nullish(), sender_type: optionalText }),
  message: z.object({
    message_id: z.string(),
    root_id: optionalText,
    chat_id: z.string(),
    chat_type: optionalText,
    message_type: z.string(),
    content: z.string(),
    mentions: z
      .array(z.object({ key: z.string(), name: optionalText, id: z.object({ open_id: optionalText }) }))
      .nullish(),
  }),
});

const element = z.object({
  tag: optionalText,
  text: optionalText,
  href: optionalText,
  user_id: optionalText,
  language: optionalText,
  image_key: optionalText,
  emoji_type: optionalText,
});
const content = z.object({
  text: optionalText,
  title: optionalText,
  content: z.array(z.array(element)).nullish(),
  image_key: optionalText,
  file_key: optionalText,
  file_name: optionalText,
});

/** A mention stays its key, as it is in plain text. */
function textOf({ tag, text, href, user_id: mention, language, emoji_type: emoji }: z.infer<typeof element>): string {
  if (tag === 'code_block') return fenced([text.trimEnd()], language.toLowerCase());
  return { a: text === href ? href : `[${text}](${href})`, at: mention, emotion: `:${emoji}:`, hr: '---' }[tag] ?? text;
}

function read(
  api: FeishuApi,
  { message_id: id, message_type: type, content: json }: z.infer<typeof event>['message'],
): { text: string; files: Attached[] } {
  if (!['text', 'post', 'image', 'file'].includes(type))
    return { text: `[A message of the type ${JSON.stringify(type)}, which the agent cannot read]`, files: [] };
  const given = parseOrRefuse(content, parseJson(json));
  const rows = given.content ?? [];
  const images = [given, ...rows.flat()].flatMap(({ image_key: key }) => key || []);
  return {
    text: [given.text, given.title, ...rows.map((row) => row.map(textOf).join(''))].filter(Boolean).join('\n'),
    files: [
      ...images.map((key) => ({ name: 'image', type: 'image/*', load: () => api.download(id, key, 'image') })),
      ...(given.file_key ? [{ name: given.file_name, load: () => api.download(id, given.file_key, 'file') }] : []),
    ],
  };
}

async function hearEvent(api: FeishuApi, intake: Intake, arrival: unknown): Promise<void> {
  const { sender, message } = parseOrRefuse(event, arrival);
  const { message_id: id, root_id: root, chat_id: chat } = message;
  const { text, files } = read(api, message);
  const [self, from] = [await api.self(), sender.sender_id?.open_id ?? ''];
  if (from === self || (await intake.threadHolding('feishu', [id]))) return;

  const settings = await intake.settings();
  const bot = sender.sender_type !== 'user';
  const author = whoHas(settings, 'feishu', from, '', bot);
  const mentions = message.mentions ?? [];
  const named = text.replace(/@_user_\d+/g, (key) => {
    const { name, id: who } = mentions.find((each) => each.key === key) ?? {};
    return who ? `@${who.open_id === self ? settings.name : name}` : key;
  });
  const isDirect = message.chat_type === 'p2p';
  const addressed = isDirect || mentions.some(({ id: who }) => who.open_id === self);
  if (addressed && !bot && author.role === 'guest')
    mentionStranger(
      `${from} wrote to the agent on Feishu, and is a guest. To let them in, give a person that id as "feishu" in settings.`,
    );

  await intake.accept({
    channel: 'feishu',
    key: id,
    thread: `${chat}/${root || id}`,
    scope: chat,
    ...(isDirect ? { chat: author.name, topLevel: !root } : { room: chat }),
    ...(await withFiles(intake, author, named, files)),
    event: 'message',
    author,
    bot,
    addressed,
    continues: root !== '' && mentions.length === 0,
    ref: { id },
    takesReaction: true,
  });
}

export function feishuListener(api: FeishuApi, intake: Intake): Listener {
  return {
    notes: {},
    take: (arrival) => hearEvent(api, intake, arrival),
    look: () => api.self().then(() => null),
  };
}
