/** What a Feishu message says, whatever its type. */
import { z } from 'zod';
import { parseJson, parseOrRefuse, Refusal } from '../../domain/errors.js';
import { fenced } from '../../domain/text.js';
import type { Attached } from '../common/files.js';
import { optionalText } from '../common/optional-text.js';
import type { FeishuApi } from './api.js';
import { wordsInCard } from './cards.js';

export interface Message {
  id: string;
  type: string;
  json: string;
}

export interface Content {
  text: string;
  /** Other people's words that the message forwards. */
  quoted?: string;
  files: Attached[];
}

const element = z.object({
  tag: optionalText,
  text: optionalText,
  href: optionalText,
  user_id: optionalText,
  language: optionalText,
  image_key: optionalText,
  file_key: optionalText,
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

/** The text of one element of a post. A mention is left as its key, such as @_user_1, as it is in plain text. */
function textOf({ tag, text, href, user_id: mention, language, emoji_type: emoji }: z.infer<typeof element>): string {
  if (tag === 'code_block') return fenced([text.trimEnd()], language.toLowerCase());
  return { a: text === href ? href : `[${text}](${href})`, at: mention, emotion: `:${emoji}:`, hr: '---' }[tag] ?? text;
}

const wordsOf = ({ text, title, content: rows }: z.infer<typeof content>): string =>
  [text, title, ...(rows ?? []).map((row) => row.map(textOf).join(''))].filter(Boolean).join('\n');

/** The words of a text or a post, or none if the content is neither. */
export function plainTextOf(json: string): string {
  try {
    return wordsOf(parseOrRefuse(content, parseJson(json)));
  } catch (error) {
    // The Listener reads the content again, and records what is wrong with it.
    if (error instanceof Refusal) return '';
    throw error;
  }
}

function readPlain(api: FeishuApi, { id, type, json }: Message): Content {
  if (type === 'interactive') return { text: wordsInCard(parseJson(json)) || '[A card with no words]', files: [] };
  if (!['text', 'post', 'image', 'file', 'media'].includes(type))
    return { text: `[A message of the type ${JSON.stringify(type)}, which the agent cannot read]`, files: [] };
  const given = parseOrRefuse(content, parseJson(json));
  const rows = given.content ?? [];
  const images = [given, ...rows.flat()].flatMap(({ image_key: key }) => key || []);
  const videos = rows.flat().flatMap(({ file_key: key }) => key || []);
  return {
    text: wordsOf(given),
    files: [
      ...images.map((key) => ({ name: 'image', type: 'image/*', load: () => api.download(id, key, 'image') })),
      ...videos.map((key) => ({ name: 'video.mp4', load: () => api.download(id, key, 'file') })),
      ...(given.file_key ? [{ name: given.file_name, load: () => api.download(id, given.file_key, 'file') }] : []),
    ],
  };
}

const forwardedItem = z.object({
  message_id: z.string(),
  msg_type: optionalText,
  deleted: z.boolean().nullish(),
  sender: z.object({ id: optionalText }).nullish(),
  body: z.object({ content: optionalText }).nullish(),
  mentions: z.array(z.object({ key: z.string(), name: optionalText })).nullish(),
});
const forwarded = z.object({ data: z.object({ items: z.array(forwardedItem) }) });

/**
 * Fetches forwarded messages, for which the event has only a placeholder. The API lists the bundle itself, and then
 * every message in it.
 */
async function readForwarded(api: FeishuApi, id: string, nameOf: (openId: string) => string): Promise<Content> {
  // Without this parameter, a card of the second version only asks for a newer client.
  const path = `im/v1/messages/${encodeURIComponent(id)}?card_msg_content_type=user_card_content`;
  try {
    const { items } = parseOrRefuse(forwarded, await api.call('GET', path)).data;
    const lines = items
      .filter(({ msg_type: type, deleted }) => type !== 'merge_forward' && !deleted)
      .map(({ message_id: inner, msg_type: type, sender, body, mentions }) => {
        const { text, files } = readPlain(api, { id: inner, type, json: body?.content ?? '' });
        const named = text.replace(
          /@_user_\d+/g,
          (key) => `@${mentions?.find((each) => each.key === key)?.name ?? key.slice(1)}`,
        );
        const notes = files.map(({ name }) => `[A file, not read: ${name}]`);
        return `${nameOf(sender?.id ?? '')}: ${[named, ...notes].filter(Boolean).join(' ')}`;
      });
    return { text: '[Forwarded messages, whose text follows]', quoted: lines.join('\n'), files: [] };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { text: `[Forwarded messages, not read, because ${error.message}]`, files: [] };
  }
}

export async function readContent(
  api: FeishuApi,
  message: Message,
  fromBot: boolean,
  nameOf: (openId: string) => string,
): Promise<Content> {
  if (message.type === 'merge_forward') return readForwarded(api, message.id, nameOf);
  const plain = readPlain(api, message);
  // Only apps write cards, so a person's card is one that they have passed on.
  if (message.type !== 'interactive' || fromBot) return plain;
  return { text: '[A forwarded card, whose text follows]', quoted: plain.text, files: [] };
}
