/**
 * Finds what no webhook has brought. While nothing changes, the requests' URLs stay the same, so the ETag cache answers
 * them and they cost no quota.
 */
import { ifDeclined } from './declined.js';
import { closing, commenting, opening, topicOf } from './events.js';
import { hear } from './hear.js';
import { Repository } from './repository.js';
import type { Round } from './round.js';
import { isPull, type Issue } from './shapes.js';

/** A forge's lists can lag behind its clock. */
const OVERLAP_MS = 60_000;

async function catchUp(round: Round, repository: Repository, issue: Issue, since: number): Promise<void> {
  const { number, created_at: created = 0, closed_at: closed = 0, labels, assignees } = issue;
  const topic = topicOf(issue);
  const isClosed = issue.state === 'closed';
  if (!isClosed) await hear(round, { type: 'reopened', topic });
  if (created >= (round.notes.began ?? Infinity)) await hear(round, { ...opening(issue), isMoot: isClosed });
  if (!isClosed && (isPull(issue) || labels.length + assignees.length > 0))
    await hear(round, { type: 'handovers', topic });
  for (const comment of await repository.comments(number, since)) {
    const { created_at: written = 0, updated_at: changed = 0 } = comment;
    // An old comment also counts as changed when it is hidden or pinned.
    if (written < (round.notes.began ?? Infinity)) continue;
    await hear(round, {
      ...commenting(topic, comment),
      isMoot: isClosed && written < closed,
      ...(changed > written && { editor: null }),
    });
  }
  if (isPull(issue)) await hear(round, { type: 'reviews', topic });
  if (isClosed && closed >= since) await hear(round, closing(issue));
}

export async function poll(round: Round, repository: Repository, began: number): Promise<void> {
  const { notes } = round;
  const since = Math.max(began, (notes.seen ?? 0) - OVERLAP_MS);
  const changed = await repository.changedSince(since);
  // An issue may have been deleted or moved since it was listed.
  for (const issue of changed.toReversed())
    await catchUp(round, repository, issue, since).catch(ifDeclined(undefined, 404, 410));
  notes.seen = Math.max(notes.seen ?? 0, ...changed.map(({ updated_at: at = 0 }) => at));
}
