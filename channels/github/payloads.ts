/** Reads a webhook's payload. It makes no requests, so that the webhook can be answered at once. */
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import { repoName } from '../../domain/forge/repo-name.js';
import { optionalText } from '../common/optional-text.js';
import { stateOf } from './checks.js';
import {
  closing,
  commenting,
  commentingOnCode,
  type ForgeEvent,
  opening,
  reviewing,
  topicOf,
  type Words,
} from './events.js';
import { account, comment, inlineComment, issue, type Issue, review } from './shapes.js';

const common = z.object({
  action: optionalText,
  sender: account,
  changes: z.object({ body: z.unknown().optional() }).nullish(),
});
type Common = z.infer<typeof common>;

const given = z.object({
  label: z.object({ name: optionalText }).nullish(),
  assignee: account,
  requested_reviewer: account,
});

/** An edit counts only if it changed the text, and the new text is attributed to the editor. */
function newOrEdited({ action, sender, changes }: Common, said: Words[]): ForgeEvent[] {
  if (action === 'edited') return changes?.body ? said.map((each) => ({ ...each, editor: sender })) : [];
  return ['opened', 'created', 'submitted'].includes(action) ? said : [];
}

function onTopic(event: Common, subject: Issue, payload: unknown): ForgeEvent[] {
  const { action, sender } = event;
  const topic = topicOf(subject);
  const { label, assignee, requested_reviewer: reviewer } = given.parse(payload);
  switch (action) {
    case 'closed':
      return [closing(subject, sender?.login)];
    case 'reopened':
      return [{ type: 'reopened', topic }, { type: 'changed' }];
    case 'synchronize':
    case 'synchronized': {
      const commit = subject.head?.sha ?? '';
      return [{ type: 'pushed', topic, commit, by: sender?.login }, { type: 'changed' }];
    }
    case 'labeled':
    case 'assigned':
    case 'review_requested': {
      const to = { labeled: label?.name, assigned: assignee?.login, review_requested: reviewer?.login }[action];
      return [
        to
          ? { type: 'handover', topic, how: action, to, by: sender, at: subject.updated_at }
          : { type: 'handovers', topic },
      ];
    }
    case 'label_updated':
      return [{ type: 'handovers', topic }];
    default:
      return newOrEdited(event, [opening(subject)]);
  }
}

const reader =
  <T extends z.ZodRawShape>(
    shape: T,
    read: (event: Common & z.infer<z.ZodObject<T>>, payload: unknown) => ForgeEvent[],
  ) =>
  (payload: unknown) =>
    read({ ...parseOrRefuse(common, payload), ...parseOrRefuse(z.object(shape), payload) }, payload);

const finished = z.object({ head_sha: optionalText, status: optionalText, conclusion: optionalText });
/** A run that needs approval says so when it is requested, and may never complete. */
const ci = (action: string, { head_sha: commit, status, conclusion }: z.infer<typeof finished>): ForgeEvent[] =>
  action === 'completed' || stateOf(conclusion || status).needs ? [{ type: 'changed', commit }] : [];

const giteaReview = reader({ pull_request: issue }, (event) => [
  { type: 'reviews', topic: topicOf(event.pull_request) },
]);

const READERS: Record<string, (payload: unknown) => ForgeEvent[]> = {
  issues: reader({ issue }, (event, payload) => onTopic(event, event.issue, payload)),
  pull_request: reader({ pull_request: issue }, (event, payload) => onTopic(event, event.pull_request, payload)),
  issue_comment: reader({ issue, comment }, (event) =>
    newOrEdited(event, [commenting(topicOf(event.issue), event.comment)]),
  ),
  pull_request_review: reader({ pull_request: issue, review }, (event) =>
    newOrEdited(event, reviewing(topicOf(event.pull_request), event.review)),
  ),
  pull_request_review_comment: reader({ pull_request: issue, comment: inlineComment }, (event) =>
    newOrEdited(event, [commentingOnCode(topicOf(event.pull_request), event.comment)]),
  ),
  push: () => [{ type: 'changed' }],
  check_run: reader({ check_run: finished }, (event) => ci(event.action, event.check_run)),
  check_suite: reader({ check_suite: finished }, (event) => ci(event.action, event.check_suite)),
  workflow_run: reader({ workflow_run: finished }, (event) => ci(event.action, event.workflow_run)),
  workflow_job: reader({ workflow_job: finished }, (event) => ci(event.action, event.workflow_job)),
  status: reader({ sha: optionalText, state: optionalText }, ({ sha, state }) =>
    state === 'pending' ? [] : [{ type: 'changed', commit: sha }],
  ),
  pull_request_approved: giteaReview,
  pull_request_rejected: giteaReview,
  pull_request_comment: giteaReview,
};

/**
 * Adds lookups for what Gitea's webhooks leave out: that a comment is a reply on code, or that a new issue came with a
 * label.
 */
function withGiteaLookups(forgeEvent: ForgeEvent): ForgeEvent[] {
  if (forgeEvent.type !== 'words' || forgeEvent.editor !== undefined) return [forgeEvent];
  const { topic, event } = forgeEvent;
  if (event !== 'comment') return [forgeEvent, { type: 'handovers', topic }];
  // Reviews are looked up first. A reply on code has the same key as the plain comment, and the first of the two to be
  // taken in wins.
  return topic.kind === 'pull request' ? [{ type: 'reviews', topic }, forgeEvent] : [forgeEvent];
}

/** Throws a Refusal if an event of interest is not what it claims to be. */
export function readPayload(
  event: string,
  payload: unknown,
  isGitea: boolean,
): { repo: string; forgeEvents: ForgeEvent[] } | undefined {
  const read = Object.hasOwn(READERS, event) ? READERS[event] : undefined;
  const forgeEvents = read?.(payload) ?? [];
  if (forgeEvents.length === 0) return undefined;
  const { repository } = parseOrRefuse(z.object({ repository: z.object({ full_name: repoName }) }), payload);
  return { repo: repository.full_name, forgeEvents: isGitea ? forgeEvents.flatMap(withGiteaLookups) : forgeEvents };
}
