/** Which message a person answers. Slack has no replies within a thread, so they forward a message, or link to it. */
import { z } from 'zod';
import { parseBareCommand } from '../../domain/messages/bare-commands.js';
import type { Posted } from '../../domain/messages/posts.js';
import { type Reply, replyToChosen, replyToRoot } from '../common/replies.js';

/** A permalink ends in the message's `ts` without its dot. */
const PERMALINK = String.raw`https://[\w.-]+\.slack(?:-gov)?\.com/archives/([A-Z0-9]+)/p(\d{10})(\d{6})[^\s<>|]*`;
/** A link with a label of its own is left alone, because the label is a part of what the person says. */
const LINK = new RegExp(String.raw`<${PERMALINK}(?:\|https://[^\s<>]*)?>`, 'g');
const OPENS_WITH_LINK = /^(\s|<@[^<>]*>)*<https:/;

const forward = z.object({ is_share: z.literal(true), from_url: z.string().optional() });

export const postId = (conversation: string, ts: string): string => `${conversation}/${ts}`;

const postIn = ([, conversation = '', seconds, fraction]: RegExpMatchArray) =>
  postId(conversation, `${seconds}.${fraction}`);

/** Previews of links are attachments too, but they may come later than the message, so links are read from its text. */
function forwardedPosts(attachments: unknown): string[] {
  return [attachments].flat().flatMap((each) => {
    const { data } = forward.safeParse(each);
    const match = new RegExp(`^${PERMALINK}`).exec(data?.from_url ?? '');
    return data ? (match ? postIn(match) : '') : [];
  });
}

/** The posts that a message forwards or links to. One that is forwarded from outside Slack's archives is empty. */
export const postsCitedIn = (text: string, attachments: unknown): string[] => [
  ...new Set([...forwardedPosts(attachments), ...Array.from(text.matchAll(LINK), postIn)]),
];

interface Written {
  /** The key of its Thread, which is also the id of the thread's first post. */
  thread: string;
  isInThread: boolean;
  /** In mrkdwn. */
  text: string;
  attachments: unknown;
}

interface Lookups {
  find: (post: string) => Promise<Posted | undefined>;
  /** Turns mrkdwn into the text of a Trigger. */
  read: (mrkdwn: string) => string;
  agentName: string;
}

export async function replyOf(
  { thread, isInThread, text, attachments }: Written,
  { find, read, agentName }: Lookups,
): Promise<Reply> {
  const forwarded = forwardedPosts(attachments);
  const [post, another] = postsCitedIn(text, attachments);
  if (post === undefined) return isInThread ? replyToRoot(await find(thread)) : {};

  const found = post && another === undefined ? await find(post) : undefined;
  const bare = read(text.replace(LINK, '')).trim();
  // In "do the same as in <link>", a message of another thread is only cited.
  const isAnswered = forwarded.length > 0 || OPENS_WITH_LINK.test(text) || parseBareCommand(bare, agentName);
  const chosen = found && (found.thread === thread || (found.own && isAnswered)) ? found : undefined;
  return { ...replyToChosen(chosen), ...(chosen && { bare }) };
}
