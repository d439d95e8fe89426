/** Does one call on this machine. Calls can arrive again after any crash, so each kind is safe to repeat. */
import { join } from 'node:path';
import type { InputOf } from '../domain/call-inputs.js';
import type { CallResult } from '../domain/call-results.js';
import type { ClaimedCall } from '../domain/calls.js';
import { messageOf, Refusal } from '../domain/errors.js';
import { describeImage } from '../domain/images.js';
import { redactor } from '../domain/secrets.js';
import { privateFolder, readRecord, writeRecord } from '../runtime/files.js';
import { log } from '../runtime/log.js';
import { audit } from './audit.js';
import { letIn, type Bench, filesOf, requireWelcome } from './bench.js';
import { bringBack } from './repository/bring-back.js';
import { markEnded } from './cleanup.js';
import { runCommand } from './commands.js';
import { describePlace } from './describe.js';
import { edit, read, readBytes, write } from './file-tools.js';
import { copyOf, updateCopy } from './forge/copies.js';
import { push } from './forge/push.js';
import { Job } from './jobs/job.js';
import { pageOfOutput, summariseOutput } from './jobs/output.js';
import { findSite, prepareRepoSite, prepareSite } from './places.js';
import type { Visit } from './policy/reach.js';
import { requestsOn } from './policy/requests.js';

const IMAGE_FILE = /\.(png|jpe?g|gif|webp)$/i;

const OUTCOME_UNKNOWN: CallResult = {
  kind: 'error',
  text: 'the outcome is unknown. The machine was interrupted while doing this, and has not done it again. Check before you repeat it.',
};

export function asResult(error: unknown, call: string): CallResult {
  if (!(error instanceof Refusal)) log.warn({ err: error, call }, 'A call failed');
  return { kind: 'error', text: messageOf(error) };
}

/** For calls that change something. The record says "unknown" for exactly as long as that is the truth. */
async function atMostOnce(
  bench: Bench,
  call: ClaimedCall,
  what: object,
  action: (visit: Visit) => string,
): Promise<CallResult> {
  const { disk } = bench;
  if (call.disk !== disk.id) return OUTCOME_UNKNOWN;
  const record = join(privateFolder(disk.callsFolder(call.ticket)), `${call.id}.json`);
  const known = readRecord<CallResult>(record);
  if (known) return known;
  if (call.cancelled) return { kind: 'skipped' };
  writeRecord(record, OUTCOME_UNKNOWN);
  audit(disk, call.input.kind, { ticket: call.ticket, for: call.for, ...what });
  const result = await letIn(bench, call)
    .then((visit): CallResult => ({ kind: 'text', text: action(visit) }))
    .catch((error: unknown) => asResult(error, call.id));
  writeRecord(record, result);
  if (result.kind === 'error')
    audit(disk, `${call.input.kind} failed`, { ticket: call.ticket, ...what, why: result.text });
  return result;
}

async function useJob(
  bench: Bench,
  call: ClaimedCall,
  { job: id, action, offset, text = '', close = false }: InputOf<'job'>,
): Promise<CallResult> {
  const job = new Job(bench.disk, call.ticket, id);
  if (!job.hasBegun) return { kind: 'text', text: `${id} has not run on this machine.` };
  switch (action) {
    case 'output':
      return {
        kind: 'text',
        text: offset === undefined ? summariseOutput(job.folder) || '(no output)' : pageOfOutput(job.folder, offset),
      };
    case 'stop':
      await job.stop('stopped');
      return { kind: 'text', text: `Nothing of ${id} is running any more.` };
    case 'input':
      return atMostOnce(bench, call, { job: id, text }, () => {
        job.type(text, close);
        return "Sent. Read the Job's output to see what came of it.";
      });
  }
}

async function readTextOrImage(bench: Bench, call: ClaimedCall, input: InputOf<'read'>): Promise<CallResult> {
  const visit = await letIn(bench, call);
  const { path } = input;
  audit(bench.disk, 'read', { ticket: call.ticket, for: call.for, path });
  if (!IMAGE_FILE.test(path))
    return { kind: 'text', text: read(filesOf(visit), input, redactor(visit.policy.secretValues)) };
  const bytes = readBytes(filesOf(visit), path);
  const { width, height } = describeImage(bytes);
  const id = await bench.keepImage(bytes);
  return { kind: 'text', text: `${path} is an image of ${width} by ${height} pixels: ${id}.`, images: [id] };
}

/** With the forge away, the Worker gets what the machine has and is told so. It can fetch later. */
async function cloneRepo(bench: Bench, call: ClaimedCall, repo: string, branch?: string): Promise<string | undefined> {
  const problem = await updateCopy(bench, call.id, repo).then(() => undefined, messageOf);
  await prepareRepoSite(bench, call, repo, copyOf(bench.disk, repo), branch);
  return problem && `The clone is out of date or empty: ${problem}`;
}

async function prepare(bench: Bench, call: ClaimedCall, { repo, branch }: InputOf<'prepare'>): Promise<CallResult> {
  const { workspaces } = requireWelcome(bench, call);
  if (!repo) await prepareSite(bench, call, workspaces);
  const problem = repo && (await cloneRepo(bench, call, repo, branch));
  const visit = await letIn(bench, call);
  return { kind: 'place', place: { ...(await describePlace(visit, filesOf(visit))), problem } };
}

async function bringBackIf(wanted: boolean, bench: Bench, call: ClaimedCall): Promise<CallResult> {
  const site = findSite(bench.disk, call.ticket);
  const clone =
    wanted && call.for.origin !== 'guest' && !site?.cleaned ? (await letIn(bench, call)).site.clone : undefined;
  return bringBack(bench.disk, call.ticket, clone);
}

/** Stopping is always allowed. What a stopped or failed Ticket had committed is still worth having. */
async function end(bench: Bench, call: ClaimedCall, { jobs, bringBack: wanted }: InputOf<'end'>): Promise<CallResult> {
  const { disk } = bench;
  const { ticket } = call;
  if (jobs) {
    await Promise.all(jobs.map((id) => new Job(disk, ticket, id).stop('stopped')));
    return bringBackIf(false, bench, call);
  }
  await Job.stopAll(disk, 'stopped', ticket);
  requestsOn(disk).endFor(ticket);
  return bringBackIf(wanted, bench, call).finally(() => markEnded(disk, ticket));
}

/** A command comes back as its Job, for the caller to wait on. */
export async function perform(bench: Bench, call: ClaimedCall): Promise<CallResult | Job> {
  const { input } = call;
  switch (input.kind) {
    case 'bash':
      return runCommand(bench, call, input);
    case 'job':
      return useJob(bench, call, input);
    case 'read':
      return readTextOrImage(bench, call, input);
    case 'write':
      return atMostOnce(bench, call, { path: input.path }, (visit) => write(filesOf(visit), input));
    case 'edit':
      return atMostOnce(bench, call, { path: input.path }, (visit) => edit(filesOf(visit), input));
    case 'push':
      return push(bench, call, input);
    case 'prepare':
      return prepare(bench, call, input);
    case 'end':
      return end(bench, call, input);
    case 'close':
      return bringBackIf(input.bringBack, bench, call);
  }
}
