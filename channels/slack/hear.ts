/**
 * Makes a Trigger of a Slack message. Its key is its place and its text, however often and by whatever way it comes.
 */
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import type { Person } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Intake } from '../channel.js';
import { digest } from '../common/digest.js';
import { withFiles } from '../common/files.js';
import { optionalText } from '../common/optional-text.js';
import { mentionGuest, whoHas } from '../common/people.js';
import { SlackApi } from './api.js';
import type { Press } from './arrivals.js';
import { withSummary, wordsIn } from './blocks.js';
import { postId, replyOf } from './replies.js';
import { fromMrkdwn, mentionsIn } from './text.js';

const MAX_NAMES = 20;
/** The others are Slack's own notices, such as of someone joining. */
const SPOKEN = [undefined, 'file_share', 'thread_broadcast', 'me_message', 'bot_message'];

const stamp = z.string().regex(/^\d+\.\d+$/);

export const slackMessage = z.object({
  ts: stamp,
  thread_ts: stamp.optional(),
  subtype: z.string().optional(),
  user: z.string().optional(),
  bot_id: z.string().nullish(),
  bot_profile: z.object({ name: optionalText }).nullish(),
  text: optionalText,
  edited: z.object({ ts: stamp.optional().catch(undefined) }).nullish(),
  reply_count: z.number().optional(),
  files: z
    .array(
      z.object({
        id: optionalText,
        name: optionalText,
        mimetype: optionalText,
        size: z.number().optional(),
        url_private: optionalText,
      }),
    )
    .default([]),
  blocks: z.unknown().optional(),
  attachments: z.unknown().optional(),
  metadata: z.object({ event_payload: z.object({ id: z.unknown().optional() }) }).nullish(),
});
type SlackMessage = z.infer<typeof slackMessage>;

const envelope = z.object({ subtype: z.string().optional(), message: z.unknown().optional() });

export interface SlackContext {
  api: SlackApi;
  intake: Intake;
  settings: Settings;
  conversation: string;
}

export const isDirect = (conversation: string) => conversation.startsWith('D');

export const buttonKey = (conversation: string, { user, at }: Press): string => `${conversation}/button/${user}/${at}`;

export const millisOf = (ts: string): number => Number(ts) * 1000;

export const isOwn = ({ bot_id: bot, user }: SlackMessage, self: { bot_id?: string; user_id?: string }): boolean =>
  Boolean((bot && bot === self.bot_id) || (user && user === self.user_id));

/** For a post of the agent's, the id by which the message that it is attached to is known. */
export const attachmentOf = ({ files: [file] }: SlackMessage): string | undefined =>
  /^(msg_\w+)\.md$/.exec(file?.name ?? '')?.[1] ?? file?.id;

/** The message that an event brings or changes, unless the event is one of Slack's own notices. */
export function spokenIn(given: unknown): { message: unknown; isChange: boolean } | undefined {
  const { subtype, message } = envelope.safeParse(given).data ?? {};
  if (subtype === 'message_changed') return { message, isChange: true };
  return SPOKEN.includes(subtype) ? { message: given, isChange: false } : undefined;
}

function placeOf({ conversation }: SlackContext, author: Person, root: string) {
  return {
    channel: 'slack',
    thread: `${conversation}/${root}`,
    scope: conversation,
    ...(isDirect(conversation) ? { chat: author.id } : { room: conversation }),
  };
}

function findPost({ intake, conversation }: SlackContext, author: Person, post: string) {
  return intake.findPost({ channel: 'slack', post, chat: isDirect(conversation) ? author.id : undefined });
}

/** Slack does not answer an upload with the post that shows the file, so that is recorded when it comes as an event. */
async function recordAttachment({ intake, conversation }: SlackContext, post: SlackMessage): Promise<void> {
  const message = attachmentOf(post);
  if (message) await intake.recordPost('slack', message, postId(conversation, post.ts));
}

async function authorOf(
  { api, settings }: SlackContext,
  { user = '', bot_id: bot, bot_profile: profile }: Partial<SlackMessage>,
): Promise<Person> {
  if (bot) return whoHas(settings, 'slack', bot, profile?.name ?? '', true);
  const isKnown = settings.people.some(({ slack }) => slack === user);
  return whoHas(settings, 'slack', user, isKnown ? '' : await api.nameOf(user), false);
}

/**
 * Bots put their words in blocks and attachments. A person's blocks repeat their text, and their attachments are what
 * they have shared, forwarded or linked to.
 */
function wordsOf({ text, blocks, attachments, bot_id: bot }: SlackMessage): { own: string; quoted: string } {
  if (bot) return { own: withSummary(text, wordsIn([blocks, attachments])), quoted: '' };
  return { own: text || wordsIn(blocks), quoted: wordsIn(attachments) };
}

export async function hearButton(context: SlackContext, press: Press): Promise<void> {
  const { user, says, root, ts } = press;
  const author = await authorOf(context, { user });
  const key = buttonKey(context.conversation, press);
  const pressed = ts ? await findPost(context, author, postId(context.conversation, ts)) : undefined;
  await context.intake.accept({
    ...placeOf(context, author, root),
    key,
    event: 'button',
    author,
    bot: false,
    addressed: true,
    text: says,
    replyTo: pressed?.id,
  });
}

export async function hearMessage(context: SlackContext, given: unknown): Promise<void> {
  const { api, intake, settings, conversation } = context;
  const spoken = spokenIn(given);
  if (!spoken) return;
  const message = parseOrRefuse(slackMessage, spoken.message);
  // A message also changes when a link in it unfurls.
  if (spoken.isChange && (!message.edited || !SPOKEN.includes(message.subtype))) return;

  const { ts, thread_ts: root = ts, text, files, bot_id: bot } = message;
  const { own, quoted } = wordsOf(message);
  // A bot may edit its blocks and leave its text as it was.
  const key = `${conversation}/${ts}/${digest(intake.asDeferred(bot && message.edited ? own : text))}`;
  const self = await api.self();
  if (isOwn(message, self)) return recordAttachment(context, message);
  if (await intake.threadWithMessage('slack', [key])) return;

  const author = await authorOf(context, message);
  const mentioned = mentionsIn(own);
  const names = new Map<string, string>();
  for (const id of [...new Set([...mentioned, ...mentionsIn(quoted)])].slice(0, MAX_NAMES)) {
    names.set(
      id,
      id === self.user_id
        ? settings.name
        : (settings.people.find(({ slack }) => slack === id)?.name ?? (await api.nameOf(id))),
    );
  }
  const addressed = isDirect(conversation) || mentioned.includes(self.user_id ?? '');
  if (addressed && !bot && author.role === 'guest')
    await mentionGuest(intake, 'slack', message.user ?? '', author.name);

  const loads = files.map(({ name, mimetype: type, size, url_private: url }) => ({
    name,
    type,
    size,
    load: () => api.download(url, size),
  }));
  const place = placeOf(context, author, root);
  const read = (mrkdwn: string) => fromMrkdwn(mrkdwn, names);
  const { bare, ...reply } = bot
    ? {}
    : await replyOf(
        { thread: place.thread, isInThread: root !== ts, text: own, attachments: message.attachments },
        { find: (post) => findPost(context, author, post), read, agentName: settings.name },
      );
  await intake.accept({
    ...place,
    ...reply,
    bare: files.length === 0 ? bare : undefined,
    ...(await withFiles(intake, author, read(own), loads, read(quoted))),
    key,
    event: message.edited ? 'edit' : 'message',
    author,
    bot: Boolean(bot),
    addressed,
    topLevel: isDirect(conversation) && root === ts,
    continues: root !== ts && mentioned.length === 0,
    revises: message.edited ? `${conversation}/${ts}/` : undefined,
    sentAt: millisOf(message.edited?.ts ?? ts),
    ref: { ts },
    takesReaction: true,
  });
}
