/** A merge: one approval of one commit, then the wait for its checks, with no model call in between. */
import { type Check, namesOf, unsuccessful } from '../../channels/github/checks.js';
import { Declined } from '../../channels/github/declined.js';
import type { ForgeEvent } from '../../channels/github/events.js';
import type { PullRequest } from '../../channels/github/shapes.js';
import { approvalOf, NO_ACCESS } from '../../domain/calls/approvals.js';
import { isSettled, SERVER } from '../../domain/calls/calls.js';
import type { CallResult, ResultOf } from '../../domain/calls/results.js';
import { Refusal } from '../../domain/errors.js';
import type { MergeMethod } from '../../domain/forge/actions.js';
import { listChecks, notMerged, waitingToMerge } from '../../domain/forge/check-texts.js';
import { sourceOf } from '../../domain/forge/forge.js';
import { verbatim, type Words } from '../../domain/language.js';
import { EVERYTHING } from '../../domain/people/reader.js';
import { pauseOf } from '../../domain/tickets/phase.js';
import { pullIn } from '../../domain/tickets/tickets.js';
import { forgeProduct } from '../../runtime/channel-names.js';
import type { Merge } from '../../store/forge/merges.js';
import { sleepBetweenLooks } from './ci.js';
import { APPROVAL_LIFE_MS, consentTo, isObjectedTo } from './consent.js';
import { type ActionOf, type ForgeJob, isHeld } from './job.js';

const WHY_NOT = {
  changed: { en: 'it has changed since approval was asked for', zh: '请求批准之后它又有了改动' },
  unsure: {
    en: 'after what has been said or done since the approval, I am not sure that it is still wanted. If it is, ask me again',
    zh: '批准之后又有了新的消息或变动，我不确定是否还要合并。如果还要，请再告诉我一次',
  },
  slow: {
    en: 'its checks are taking too long. Ask me again once they have finished',
    zh: '它的检查耗时太久。等检查结束后请再告诉我一次',
  },
} satisfies Record<string, Words>;

/** An approved merge that is under way. */
interface Merging extends Merge {
  command: string;
  method: MergeMethod;
  /** The request whose author waits for it. */
  request: string;
}

const commandFor = ({ html_url: url, base, head }: PullRequest, method: MergeMethod) =>
  `merge ${url} into ${base.ref} at ${head.sha} (${method})`;

function requestFor(command: string): ResultOf<'approval'> {
  return {
    kind: 'approval',
    action: { command, ...NO_ACCESS },
    where: 'server',
    expiresAt: new Date(Date.now() + APPROVAL_LIFE_MS).toISOString(),
  };
}

async function isStillWanted(job: ForgeJob, pull: PullRequest, checks: Check[], merging: Merging): Promise<boolean> {
  const { jobs, tickets, triggers } = job.db.read;
  const isApproved = merging.review
    ? await consentTo(job, pull, merging.method, checks)
    : !(await isObjectedTo(job, pull, await triggers.get(merging.request), merging.since));
  const call = await jobs.withId(job.id);
  return !!isApproved && !!call && !isSettled(call) && !pauseOf((await tickets.get(job.ticket.id)).phase);
}

/** What one attempt comes to. `settling` means that the forge is still working out whether it can be merged. */
type Attempt = 'merged' | 'settling' | { waitsFor: Words } | { refused: Words; failed?: true };

/** A forge lists no required check that has not started, and tells of it only by refusing the merge. */
function readRefusal(error: unknown, { excused }: Merging, isFresh: boolean): Attempt {
  if (!(error instanceof Declined)) throw error;
  const { status, message } = error;
  if (status === 405 && isFresh && /try again later/i.test(message)) return 'settling';
  if (status !== 405 || !/status check/i.test(message) || /fail/i.test(message) || excused.length > 0)
    return { refused: verbatim(message) };
  const product = forgeProduct();
  return {
    waitsFor: {
      en: `a check that ${product} requires, which has not started`,
      zh: `${product} 要求的一项尚未开始的检查`,
    },
  };
}

async function attempt(job: ForgeJob, pull: PullRequest, merging: Merging, isFresh: boolean): Promise<Attempt> {
  if (commandFor(pull, merging.method) !== merging.command) return { refused: WHY_NOT.changed };
  const checks = await job.repository.checks(pull.head.sha);
  const failed = unsuccessful(checks).filter((name) => !merging.excused.includes(name));
  if (failed.length > 0) {
    const { en, zh } = listChecks(failed);
    return { refused: { en: `${en} did not pass`, zh: `${zh} 没有通过` }, failed: true };
  }
  const pending = namesOf(checks, 'pending');
  if (pending.length > 0) return { waitsFor: listChecks(pending) };
  if (!(await isStillWanted(job, pull, checks, merging))) return { refused: WHY_NOT.unsure };
  return job.repository.merge(pull.number, merging.method, pull.head.sha).then(
    () => 'merged',
    (error: unknown) => readRefusal(error, merging, isFresh),
  );
}

/** With its last pull request the Ticket ends here and now, or its Worker would be woken to report what code reports too. */
async function noteMerged(job: ForgeJob, number: number): Promise<string> {
  await job.db.transaction(async (tx) => {
    const ticket = await tx.tickets.get(job.ticket.id);
    const held = pullIn(ticket, job.repository.name);
    if (held?.open && held.number === number) await tx.pulls.close(ticket, held, true);
    await tx.sources.add(sourceOf(job.repository.name), [{ type: 'changed' } satisfies ForgeEvent]);
  });
  return `#${number} is merged.`;
}

async function mergeOnceChecked(job: ForgeJob, number: number, merging: Merging): Promise<string> {
  const { db, repository, settings, ticket, id } = job;
  let hasTold = false;
  const began = Date.now();
  for (let triedFrom = began; ; await sleepBetweenLooks(job)) {
    const pull = await repository.pull(number);
    if (pull.merged_at) return noteMerged(job, number);
    if (pull.state !== 'open') throw new Refusal(`#${number} is closed`);
    let outcome = await attempt(job, pull, merging, Date.now() - triedFrom < repository.conflictDoubtMs);
    if (outcome === 'merged') return noteMerged(job, number);
    if (outcome === 'settling') continue;
    if ('waitsFor' in outcome && Date.now() - began > settings.limits.jobTime) outcome = { refused: WHY_NOT.slow };

    const wait = {
      repo: repository.name,
      request: merging.request,
      commit: pull.head.sha,
      isHeld: isHeld(job, number),
    };
    if ('refused' in outcome) {
      const words = notMerged(pull.html_url, outcome.refused);
      const state = outcome.failed ? 'failed' : 'abandoned';
      if (!hasTold && !job.again) throw new Refusal(`it was not merged: ${outcome.refused.en}`);
      await db.transaction((tx) => tx.pulls.tellOfChecks(ticket.id, { ...wait, state }, words));
      throw new Refusal(`it was not merged, and the person who asked has been told: ${JSON.stringify(words.en)}`);
    }
    triedFrom = Date.now();
    if (hasTold) continue;
    const words = waitingToMerge(pull.html_url, outcome.waitsFor);
    await db.transaction(async (tx) => {
      await tx.pulls.tellOfChecks(ticket.id, { ...wait, state: 'pending' }, words);
      await tx.calls.answer(id, SERVER, { kind: 'running', output: `It is approved. People were told: ${words.en}` });
    });
    hasTold = true;
  }
}

/** An approval covers one commit. If the branch has moved since, the merge is refused. */
export async function merge(job: ForgeJob, { number, method }: ActionOf<'merge'>): Promise<string | CallResult> {
  const { db, repository, ticket, id } = job;
  const pull = await repository.pull(number);
  if (pull.merged_at) return noteMerged(job, number);
  if (pull.state !== 'open') throw new Refusal(`#${number} is closed`);

  const command = commandFor(pull, method);
  const checks = await repository.checks(pull.head.sha);
  const findApproval = () => db.read.approvals.find(approvalOf(id), EVERYTHING);
  const asked = await findApproval();
  if (!asked || (asked.state === 'pending' && asked.action.command === command)) {
    const consent = await consentTo(job, pull, method, checks);
    if (consent) await db.transaction((tx) => tx.merges.approveByReview(id, ticket, requestFor(command), consent));
  }
  const approval = await findApproval();
  if (!approval) return requestFor(command);
  // A Job that awaits approval takes no answer. If it is approved this very moment, it is run again.
  if (approval.state !== 'once' && approval.state !== 'ticket') return { kind: 'running', output: '' };

  const begun = await db.transaction((tx) => tx.merges.begin(id, unsuccessful(checks)));
  const request = begun.request ?? (await db.read.waiting.askerOf(ticket)).request ?? ticket.mandate.trigger;
  return mergeOnceChecked(job, number, { ...begun, request, method, command: approval.action.command });
}
