/** A Worker's Jobs on the forge. Each first checks what an earlier attempt did, so it can be repeated after a crash. */
import { Context } from '@temporalio/activity';
import { Forge } from '../../channels/github/forge.js';
import type { Call } from '../../domain/calls/calls.js';
import type { CallResult } from '../../domain/calls/results.js';
import { messageOf, Refusal, Unavailable } from '../../domain/errors.js';
import type { ForgeInput } from '../../domain/forge/actions.js';
import { movedAway, NO_CREDENTIAL } from '../../domain/forge/forge.js';
import { oneLine } from '../../domain/text.js';
import { log } from '../../runtime/log.js';
import type { Database } from '../../store/database.js';
import { StoreUnavailable } from '../../store/sql.js';
import { retryLater } from '../retry-later.js';
import { readChecks, readLog } from './ci.js';
import type { ForgeJob, ForgeTables } from './job.js';
import { merge } from './merge.js';
import { follow, openOrUpdate, submitReview } from './pulls.js';
import { listIssues, readDiff, readIssue } from './reading.js';

/** Temporal tries this often, over about five minutes, before the Worker is told of an outage. */
const ATTEMPTS = 10;
const LONGEST_WAIT_MS = 300_000;

async function run(job: ForgeJob, input: ForgeInput): Promise<string | CallResult> {
  switch (input.action) {
    case 'list':
      return listIssues(job);
    case 'read':
      return readIssue(job, input.number);
    case 'diff':
      return readDiff(job, input.number);
    case 'checks':
      return readChecks(job, input);
    case 'log':
      return readLog(job, input);
    case 'follow':
      return follow(job, input.number);
    case 'publish':
      return openOrUpdate(job, input);
    case 'review':
      return submitReview(job, input);
    case 'merge':
      return merge(job, input);
  }
}

export async function callForge(
  db: Database<ForgeTables>,
  forge: Forge | undefined,
  call: Call,
  input: ForgeInput,
  first: boolean,
): Promise<CallResult> {
  if (!forge) return { kind: 'error', text: NO_CREDENTIAL };
  if (await db.read.placing.isAnothers({ repo: input.repo })) return { kind: 'error', text: movedAway(input.repo) };
  const own = await db.read.tickets.get(call.ticket);
  const ticket = await db.read.tickets.rootOf(own);
  const settings = await db.read.settings.current();
  const { info, cancellationSignal } = Context.current();
  try {
    const result = await run(
      { db, forge, repository: forge.repository(input.repo), settings, id: call.id, ticket, again: !first },
      input,
    );
    return typeof result === 'string' ? { kind: 'text', text: result } : result;
  } catch (error) {
    cancellationSignal.throwIfAborted();
    if (error instanceof StoreUnavailable) throw error;
    if (error instanceof Refusal) return { kind: 'error', text: error.message };
    if (!(error instanceof Unavailable)) log.error({ err: error, job: call.id }, 'A Job on the forge failed');
    else if (info.attempt < ATTEMPTS && (error.retryAfterMs ?? 0) <= LONGEST_WAIT_MS) throw retryLater(error);
    return {
      kind: 'error',
      text: `${oneLine(messageOf(error), 500)} Some of it may have been done; look before you repeat it.`,
    };
  }
}
