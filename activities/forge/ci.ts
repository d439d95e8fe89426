/** What a Worker reads of CI: the checks of a commit, and their logs. */
import { Context } from '@temporalio/activity';
import type { Check } from '../../channels/github/checks.js';
import { endOf, logOf } from '../../channels/github/logs.js';
import { Refusal } from '../../domain/errors.js';
import { renderCards } from '../../domain/models/transcript.js';
import { readablePull } from './guests.js';
import type { ForgeJob } from './job.js';

const CHECKS_POLL_MS = 15_000;
/** CI takes a moment to say that it has started. */
const NO_CHECKS_PATIENCE_MS = 120_000;
const LOG_END_CHARS = 6000;

async function checksOf(job: ForgeJob, number?: number): Promise<{ commit?: string; checks: Check[] }> {
  const { repository } = job;
  const commit = number
    ? (await readablePull(job, number)).head.sha
    : await repository.tipOf((await repository.describe()).defaultBranch);
  return { commit, checks: commit ? await repository.checks(commit) : [] };
}

export async function readChecks(
  job: ForgeJob,
  { number, wait }: { number?: number; wait?: boolean },
): Promise<string> {
  const { limits, github } = job.settings;
  for (const began = Date.now(); ; await Context.current().sleep(Math.min(CHECKS_POLL_MS, github.settle))) {
    const { commit, checks } = await checksOf(job, number);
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
  job: ForgeJob,
  { number, check: name }: { number?: number; check: string },
): Promise<string> {
  const { checks } = await checksOf(job, number);
  const named = checks.filter((each) => each.name === name);
  const check = named.find(({ state }) => state === 'failed') ?? named[0];
  if (!check)
    throw new Refusal(`there is no such check; there are: ${checks.map((each) => each.name).join(', ') || 'none'}`);
  const whole = (await logOf(job.repository, check)) || `It has no log on the forge. ${check.url}`;
  return whole.length <= LOG_END_CHARS
    ? whole
    : `${endOf(whole, LOG_END_CHARS)}\n\n[That was its end. From further back:]\n${whole}`;
}
