/** What a Worker reads on the forge. Guests' words are withheld here as everywhere, unless a member points at them. */
import { Context } from '@temporalio/activity';
import { withoutMarker } from '../../channels/github/forge.js';
import { reviewing, topicOf } from '../../channels/github/happenings.js';
import { endOf, logOf } from '../../channels/github/logs.js';
import { whoIs } from '../../channels/github/people.js';
import type { Check } from '../../channels/github/repository.js';
import { isPull, type Account, type Comment, type Issue } from '../../channels/github/shapes.js';
import { Refusal } from '../../domain/errors.js';
import { FORGE, issueKey } from '../../domain/forge.js';
import { renderCards, type Card } from '../../domain/transcript.js';
import { AGENT } from '../../domain/triggers.js';
import { minute } from '../cards.js';
import type { Errand } from './errand.js';

const MAX_REQUESTS = 50;
const MAX_ENTRIES = 200;
const MAX_DIFF_BYTES = 500_000;
const CHECKS_POLL_MS = 15_000;
/** CI takes a moment to say that it has started. */
const NO_CHECKS_PATIENCE_MS = 120_000;
const LOG_END_CHARS = 6000;
const WITHHELD = "(a guest's, withheld; a member can point you at it with its link)";

/** A member points at an issue by asking in it or by naming it, and at a comment by its link. */
async function readerOf({ db: { read }, forge, repository, settings, ticket }: Errand) {
  const asked = [
    await read.triggers.get(ticket.mandate.trigger),
    ...(await read.passes.requests(ticket.id, MAX_REQUESTS)),
  ].filter(({ kind }) => kind === 'request');
  const threads = await Promise.all(asked.map(({ thread }) => read.threads.get(thread)));
  const words = asked.map(({ text }) => text).join('\n');
  const names = (text: string) =>
    words
      .split(text)
      .slice(1)
      .some((after) => !/^\d/.test(after));

  async function show(said: { body: string; user: Account | null }, pointedAt: boolean) {
    if (await forge.wrote(said)) return { author: AGENT, open: true };
    const { name, role } = await whoIs(settings, said.user, repository);
    return role === 'guest' && !pointedAt ? { author: 'a guest', open: false } : { author: name, role, open: true };
  }

  return {
    issue(issue: Issue) {
      const { number, html_url: url } = issue;
      const isHere = threads.some(({ channel, key }) => channel === FORGE && key === issueKey(repository.name, number));
      return show(issue, isHere || names(`#${number}`) || (url !== '' && names(url)));
    },
    async comment(kind: string, said: Pick<Comment, 'body' | 'user' | 'html_url'>, at = 0, more: object = {}) {
      const { open, ...who } = await show(said, said.html_url.includes('#') && names(said.html_url));
      return {
        at,
        card: {
          kind,
          ...who,
          at: minute(new Date(at)),
          url: said.html_url,
          ...(open && more),
          text: open ? withoutMarker(said.body) : WITHHELD,
        },
      };
    },
  };
}

export async function listIssues(errand: Errand): Promise<string> {
  const reader = await readerOf(errand);
  const cards: Card[] = [];
  for (const issue of await errand.repository.openIssues()) {
    const { open, author } = await reader.issue(issue);
    cards.push({ kind: topicOf(issue).kind, number: issue.number, author, title: open ? issue.title : '(withheld)' });
  }
  return renderCards(cards) || 'Nothing is open.';
}

export async function readIssue(errand: Errand, number: number): Promise<string> {
  const { repository } = errand;
  const reader = await readerOf(errand);
  const issue = await repository.issue(number);
  const pull = isPull(issue) ? await repository.pull(number) : undefined;
  const { open, ...who } = await reader.issue(issue);

  const entries = [];
  for (const each of (await repository.comments(number)).slice(-MAX_ENTRIES))
    entries.push(await reader.comment('comment', each, each.created_at));
  for (const each of pull ? (await repository.reviews(number)).slice(-MAX_ENTRIES) : []) {
    if (reviewing(topicOf(issue), each).length > 0)
      entries.push(await reader.comment('review', each, each.submitted_at, { verdict: each.verdict }));
  }
  for (const each of pull ? (await repository.inlineComments(number)).slice(-MAX_ENTRIES) : []) {
    entries.push(
      await reader.comment('review_comment', each, each.created_at, {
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

/** A guest's code, and what it printed, are a guest's words. */
export async function readablePull(errand: Errand, number: number) {
  const pull = await errand.repository.pull(number);
  if (!(await (await readerOf(errand)).issue(pull)).open) throw new Refusal(`#${number} is ${WITHHELD}`);
  return pull;
}

export async function readDiff(errand: Errand, number: number): Promise<string> {
  await readablePull(errand, number);
  let diff = Buffer.alloc(0);
  for await (const chunk of await errand.repository.diff(number)) {
    diff = Buffer.concat([diff, chunk]);
    if (diff.length > MAX_DIFF_BYTES)
      return `${diff.toString('utf8', 0, MAX_DIFF_BYTES)}\n[The rest was not kept. Fetch it, and use git.]`;
  }
  return diff.toString() || '(no changes)';
}

async function checksOf(errand: Errand, number?: number): Promise<{ commit?: string; checks: Check[] }> {
  const { repository } = errand;
  const commit = number
    ? (await readablePull(errand, number)).head.sha
    : await repository.tipOf((await repository.describe()).defaultBranch);
  return { commit, checks: commit ? await repository.checks(commit) : [] };
}

export async function readChecks(
  errand: Errand,
  { number, wait }: { number?: number; wait?: boolean },
): Promise<string> {
  const { limits, github } = errand.settings;
  for (const began = Date.now(); ; await Context.current().sleep(Math.min(CHECKS_POLL_MS, github.settle))) {
    const { commit, checks } = await checksOf(errand, number);
    const patienceMs =
      checks.length === 0
        ? NO_CHECKS_PATIENCE_MS
        : checks.some(({ state }) => state === 'pending')
          ? limits.jobTime
          : 0;
    if (wait && Date.now() - began < patienceMs) continue;
    return renderCards([
      { kind: 'commit', commit, checks: checks.length },
      ...checks.map(({ name, state, url }) => ({ kind: 'check', name, state, url })),
    ]);
  }
}

export async function readLog(
  errand: Errand,
  { number, check: name }: { number?: number; check: string },
): Promise<string> {
  const { checks } = await checksOf(errand, number);
  const named = checks.filter((each) => each.name === name);
  const check = named.find(({ state }) => state === 'failed') ?? named[0];
  if (!check)
    throw new Refusal(`there is no such check; there are: ${checks.map((each) => each.name).join(', ') || 'none'}`);
  const whole = (await logOf(errand.repository, check)) || `It has no log on the forge. ${check.url}`;
  return whole.length <= LOG_END_CHARS
    ? whole
    : `${endOf(whole, LOG_END_CHARS)}\n\n[That was its end. From further back:]\n${whole}`;
}
