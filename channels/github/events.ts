/** What has happened in a repository, in one form whether a webhook or a poll has brought it. */
import { excerpt } from '../../domain/text.js';
import { digest } from '../common/digest.js';
import { withoutMarker } from './forge.js';
import type { Handover } from './repository.js';
import { type Account, type Comment, type InlineComment, isPull, type Issue, type Ref, type Review } from './shapes.js';

/** The issue or pull request that it happened on. */
export interface Topic {
  number: number;
  kind: 'issue' | 'pull request';
  title: string;
  description: string;
  url: string;
}

export interface Words {
  type: 'words';
  event: 'issue' | 'pull_request' | 'comment' | 'review' | 'review_comment';
  topic: Topic;
  /** `id` says which text this is and `version` which edit of it. Together they make the Trigger's key. */
  id: string;
  version: string;
  user: Account | null;
  body: string;
  url: string;
  at?: number;
  ref?: Ref;
  verdict?: Review['verdict'];
  code?: { path: string; line?: number; hunk: string };
  /** Null if it is not known who changed the text. */
  editor?: Account | null;
  /** The issue was already closed when a poll found this text. */
  isMoot?: boolean;
}

export type ForgeEvent =
  | Words
  | ({ type: 'handover'; topic: Topic } & Handover)
  | { type: 'closed'; topic: Topic; merged: boolean; by?: string; at?: number }
  | { type: 'pushed'; topic: Topic; commit: string; by?: string }
  | { type: 'reopened'; topic: Topic }
  // Gitea's webhooks say only that there are new handovers or reviews, which must then be fetched.
  | { type: 'handovers' | 'reviews'; topic: Topic }
  // CI, or what can be merged, may have changed. What is true now is read from the API, so the order does not matter.
  | { type: 'changed'; commit?: string };

const MAX_DESCRIPTION_CHARS = 3000;
/** A hunk ends at the line that is commented on. */
const HUNK_LINES = 20;
const MAX_HUNK_CHARS = 2000;

export function topicOf(issue: Issue): Topic {
  const { number, title, body, html_url: url } = issue;
  return {
    number,
    kind: isPull(issue) ? 'pull request' : 'issue',
    title,
    description: excerpt(withoutMarker(body), MAX_DESCRIPTION_CHARS),
    url,
  };
}

function words(
  event: Words['event'],
  topic: Topic,
  id: string,
  { user, body, html_url: url }: Pick<Comment, 'user' | 'body' | 'html_url'>,
): Words {
  const version = digest(body.replaceAll('\r\n', '\n').trim());
  return { type: 'words', event, topic, id, version, user, body, url };
}

export function opening(issue: Issue): Words {
  return {
    ...words(isPull(issue) ? 'pull_request' : 'issue', topicOf(issue), 'opened', issue),
    at: issue.created_at,
    ref: { on: 'issue' },
  };
}

export function commenting(topic: Topic, comment: Comment): Words {
  return { ...words('comment', topic, `comment/${comment.id}`, comment), ref: { on: 'comment', id: comment.id } };
}

const hunkOf = ({ diff_hunk: hunk }: InlineComment): string =>
  hunk.split('\n').slice(-HUNK_LINES).join('\n').slice(-MAX_HUNK_CHARS);

export function commentingOnCode(topic: Topic, comment: InlineComment): Words {
  const { id, path, in_reply_to_id: root, removed } = comment;
  const line = comment.line ?? comment.original_line ?? undefined;
  return {
    ...words('review_comment', topic, `comment/${id}`, comment),
    ref: { on: 'code', id, root: root ?? id, path, line: line ?? 0, removed },
    code: { path, line, hunk: hunkOf(comment) },
  };
}

/** A review with only inline comments gives nothing here, because those comments arrive by themselves. */
export function reviewing(topic: Topic, review: Review): Words[] {
  const { id, verdict, body } = review;
  return verdict && (verdict !== 'commented' || body.trim())
    ? [{ ...words('review', topic, `review/${id}`, review), verdict }]
    : [];
}

export function closing(issue: Issue, by?: string): Extract<ForgeEvent, { type: 'closed' }> {
  const merged = Boolean(issue.merged_at ?? issue.pull_request?.merged_at);
  return { type: 'closed', topic: topicOf(issue), merged, by, at: issue.closed_at };
}
