/** Carries out a project's `prepare` command: reuses its result, waits for the Ticket that is building it, or runs it. */
import { join } from 'node:path';
import type { ClaimedCall } from '../../domain/calls/calls.js';
import type { InputOf } from '../../domain/calls/inputs.js';
import type { CallResult } from '../../domain/calls/results.js';
import { Refusal } from '../../domain/errors.js';
import { isForOutsider } from '../../domain/machines/machines.js';
import { privateFolder, readRecord, writeRecord } from '../../runtime/files.js';
import { audit } from '../audit.js';
import type { CallContext } from '../call-context.js';
import { ticketsOn } from '../cleanup.js';
import { Job } from '../jobs/job.js';
import { withMutex } from '../mutexes.js';
import type { Reach } from '../policy/reach.js';
import { requestsOn } from '../policy/requests.js';
import type { TicketContext } from '../ticket-context.js';
import { beginBuild, finishBuild } from './keep.js';
import { descendsFrom, type Plan, planSetUp } from './plan.js';
import { reuse, undoUnfinishedReuse } from './reuse.js';
import { findUntouched, markTouched, saveUntouched } from './untouched.js';

/** A build that is older than this may be stuck, and holds up no other Ticket. */
const MAX_WAIT_MS = 20 * 60_000;
const POLL_MS = 250;

/** These tools name a virtualenv in the home by a hash of the project's path, so no other Ticket would find it. */
const VIRTUALENV_IN_PROJECT = { POETRY_VIRTUALENVS_IN_PROJECT: 'true', PIPENV_VENV_IN_PROJECT: '1' };

/** A set-up's Job. Its ending is reported only once its result has been kept, so the Worker cannot get in between. */
export class SetUpJob extends Job {
  constructor(
    private readonly context: CallContext,
    private readonly owner: string,
    private readonly call: string,
  ) {
    super(context.disk, owner, call);
  }

  override async result(timeoutMs: number, signal?: AbortSignal): Promise<CallResult> {
    const result = await super.result(timeoutMs, signal);
    if (result.kind === 'ended')
      await withMutex(this.owner, () => finishBuild(this.context, this.owner, this.call, result.ending));
    return result;
  }
}

interface Build {
  job: SetUpJob;
  since: number;
  commits: string[];
}

/** A set-up that waits for another Ticket's build. It always answers `running`, so that its call comes again. */
class WaitingJob extends Job {
  constructor(
    private readonly ticketContext: TicketContext,
    call: string,
    private readonly build: Build,
  ) {
    super(ticketContext.disk, ticketContext.ticket, call);
  }

  override async result(timeoutMs: number, signal?: AbortSignal): Promise<CallResult> {
    const { disk, ticket } = this.ticketContext;
    const deadline = Math.min(Date.now() + timeoutMs, this.build.since + MAX_WAIT_MS);
    // A stop takes the record away.
    while (Date.now() < deadline && findUntouched(disk, ticket)) {
      const result = await this.build.job.result(POLL_MS, signal);
      if (result.kind !== 'ended') continue;
      const record = findUntouched(disk, ticket);
      // If the command fails, those that waited for it must not each wait for the next to fail.
      if (record && result.ending.how !== 'stopped') saveUntouched(disk, ticket, { ...record, hasWaited: true });
      break;
    }
    return { kind: 'running', output: '' };
  }
}

function findBuild(context: CallContext, key: string): Build | undefined {
  for (const ticket of ticketsOn(context.disk)) {
    const building = findUntouched(context.disk, ticket)?.building;
    if (building?.plan.key !== key || Date.now() - building.since >= MAX_WAIT_MS) continue;
    const job = new SetUpJob(context, ticket, building.job);
    if (job.hasBegun) return { job, since: building.since, commits: building.plan.commits };
  }
  return undefined;
}

/** Undefined if this set-up may neither share nor reuse a result. */
async function planIfAllowed(ticketContext: TicketContext, { id }: ClaimedCall, input: InputOf<'bash'>, reach?: Reach) {
  const { disk, policy, ticket, who } = ticketContext;
  const record = findUntouched(disk, ticket);
  // An approval covers one Ticket's command, and not copies of what that made.
  const isApproved = requestsOn(disk)
    .current()
    .some((request) => request.ticket === ticket);
  if (!input.reuse || policy.prepared === 0 || isForOutsider(who) || isApproved) return undefined;
  if (!record || (record.building && record.building.job !== id)) return undefined;
  return planSetUp(ticketContext, input, reach, record.after);
}

export interface Command {
  call: ClaimedCall;
  input: InputOf<'bash'>;
  reach?: Reach;
  /** Starts the command, with these further variables. */
  start: (variables?: Record<string, string>) => Promise<Job>;
}

async function runAndKeep(ticketContext: TicketContext, { call, start }: Command, plan: Plan | undefined) {
  const { disk, ticket } = ticketContext;
  markTouched(disk, ticket);
  // The command can read the Ticket's attachments, which are not for other Tickets, and may be a guest's.
  if (!plan?.isOnBase || call.attachments?.length) return start();
  try {
    await beginBuild(ticketContext, call.id, plan);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    audit(disk, 'set-up not kept', { ticket, job: call.id, why: error.message });
  }
  return start(VIRTUALENV_IN_PROJECT);
}

/** The policy must have permitted the command. `ticketContext` is the whole Ticket's, with all its clones. */
export async function setUp(
  context: CallContext,
  ticketContext: TicketContext,
  command: Command,
): Promise<CallResult | Job> {
  const { disk, ticket } = ticketContext;
  const { call, input, reach } = command;
  const answerFile = join(privateFolder(disk.callsFolder(ticket)), `reused-${call.id}.json`);
  const known = readRecord<CallResult>(answerFile);
  if (known) return known;
  await undoUnfinishedReuse(disk, ticket);
  const plan = await planIfAllowed(ticketContext, call, input, reach);
  if (!plan) return runAndKeep(ticketContext, command, undefined);

  // Builds are looked for before entries, because a build that has just ended is found as an entry.
  const begun = findBuild(context, plan.key);
  const entry = await reuse(ticketContext, plan);
  if (entry) {
    const text = 'What it built earlier, from the same inputs, is in place.';
    audit(disk, 'set-up reused', { ticket, job: call.id, for: call.for, entry: entry.id, command: input.command });
    writeRecord(answerFile, { kind: 'text', text } satisfies CallResult);
    return { kind: 'text', text };
  }
  return withMutex(`set-up ${plan.key}`, async () => {
    const record = findUntouched(disk, ticket);
    const build = record && !record.hasWaited && (begun ?? findBuild(context, plan.key));
    return build && (await descendsFrom(ticketContext, plan, build.commits))
      ? new WaitingJob(ticketContext, call.id, build)
      : runAndKeep(ticketContext, command, record && plan);
  });
}
