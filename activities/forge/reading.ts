/** What a Worker reads of issues and pull requests. */
import { withoutMarker } from '../../channels/github/forge.js';
import { reviewing, topicOf } from '../../channels/github/events.js';
import { isPull } from '../../channels/github/shapes.js';
import { type Card, renderCards } from '../../domain/models/transcript.js';
import { textForModel } from '../../runtime/decode.js';
import { readablePull, guestFilterFor, WITHHELD } from './guests.js';
import type { ForgeJob } from './job.js';

const MAX_ENTRIES = 200;
const MAX_DIFF_BYTES = 500_000;

export async function listIssues(job: ForgeJob): Promise<string> {
  const filter = await guestFilterFor(job);
  const cards: Card[] = [];
  for (const issue of await job.repository.openIssues()) {
    const { open, author } = await filter.issue(issue);
    cards.push({ kind: topicOf(issue).kind, number: issue.number, author, title: open ? issue.title : '(withheld)' });
  }
  return renderCards(cards) || 'Nothing is open.';
}

export async function readIssue(job: ForgeJob, number: number): Promise<string> {
  const { repository } = job;
  const filter = await guestFilterFor(job);
  const issue = await repository.issue(number);
  const pull = isPull(issue) ? await repository.pull(number) : undefined;
  const { open, ...who } = await filter.issue(issue);

  const entries = [];
  for (const each of (await repository.comments(number)).slice(-MAX_ENTRIES))
    entries.push(await filter.comment('comment', each, each.created_at));
  for (const each of pull ? (await repository.reviews(number)).slice(-MAX_ENTRIES) : []) {
    if (reviewing(topicOf(issue), each).length > 0)
      entries.push(await filter.comment('review', each, each.submitted_at, { verdict: each.verdict }));
  }
  for (const each of pull ? (await repository.inlineComments(number)).slice(-MAX_ENTRIES) : []) {
    entries.push(
      await filter.comment('review_comment', each, each.created_at, {
        path: each.path,
        line: each.line ?? each.original_line,
      }),
    );
  }

  const head = {
    kind: topicOf(issue).kind,
    number,
    url: issue.html_url,
    state: pull?.merged_at ? 'merged' : issue.state,
    ...who,
    labels: issue.labels.map(({ name }) => name),
    ...(pull && {
      base: pull.base.ref,
      commit: pull.head.sha,
      draft: pull.draft,
      conflicts: pull.state === 'open' ? repository.conflicts(pull) : undefined,
    }),
    ...(open ? { branch: pull?.head.ref, title: issue.title, text: withoutMarker(issue.body) } : { text: WITHHELD }),
  };
  return renderCards([head, ...entries.sort((a, b) => a.at - b.at).map(({ card }) => card)]);
}

export async function readDiff(job: ForgeJob, number: number): Promise<string> {
  await readablePull(job, number);
  let diff = Buffer.alloc(0);
  for await (const chunk of await job.repository.diff(number)) {
    diff = Buffer.concat([diff, chunk]);
    if (diff.length > MAX_DIFF_BYTES)
      return `${textForModel(diff.subarray(0, diff.lastIndexOf('\n', MAX_DIFF_BYTES) + 1 || MAX_DIFF_BYTES))}\n[The rest was not kept. Fetch it, and use git.]`;
  }
  return textForModel(diff) || '(no changes)';
}
