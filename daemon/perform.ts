/** Does one call on this machine. Calls can arrive again after any crash, so each kind is safe to repeat. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CallResult, ClaimedCall, InputOf, Workspace } from '../domain/calls.js';
import { messageOf, Refusal } from '../domain/errors.js';
import { describeImage } from '../domain/images.js';
import { privateFolder, readRecord, writeRecord } from '../runtime/files.js';
import { log } from '../runtime/log.js';
import type { Disk } from './disk.js';
import { edit, read, readBytes, write } from './file-tools.js';
import { Job } from './jobs/job.js';
import { pageOfOutput, summariseOutput } from './jobs/output.js';
import { describeSite, findSite, prepareSite, type Site } from './places.js';
import { publish } from './publish.js';

export interface Bench {
  disk: Disk;
  workspaces: Workspace[];
  /** Sends an image to the server, and returns its id. */
  keepImage(bytes: Buffer): Promise<string>;
}

const IMAGE_FILE = /\.(png|jpe?g|gif|webp)$/i;

const OUTCOME_UNKNOWN: CallResult = {
  kind: 'error',
  text: 'the outcome is unknown. The machine was interrupted while doing this, and has not done it again. Check before you repeat it.',
};

export function asResult(error: unknown, call: string): CallResult {
  if (!(error instanceof Refusal)) log.warn({ err: error, call }, 'A call failed');
  return { kind: 'error', text: messageOf(error) };
}

function requireSite({ disk }: Bench, { ticket }: ClaimedCall): Site {
  const site = findSite(disk, ticket);
  if (!site || !existsSync(site.folder))
    throw new Refusal("this Ticket's folder is gone from the machine, so nothing more can be done in it. Report that");
  return site;
}

/** For calls that change something. The record says "unknown" for exactly as long as that is the truth. */
async function atMostOnce({ disk }: Bench, call: ClaimedCall, action: () => Promise<string>): Promise<CallResult> {
  if (call.disk !== disk.id) return OUTCOME_UNKNOWN;
  const record = join(privateFolder(disk.callsFolder(call.ticket)), `${call.id}.json`);
  const known = readRecord<CallResult>(record);
  if (known) return known;
  if (call.cancelled) return { kind: 'skipped' };
  writeRecord(record, OUTCOME_UNKNOWN);
  const result = await action().then(
    (text): CallResult => ({ kind: 'text', text }),
    (error: unknown) => asResult(error, call.id),
  );
  writeRecord(record, result);
  return result;
}

async function runCommand(bench: Bench, call: ClaimedCall, input: InputOf<'bash'>): Promise<CallResult | Job> {
  if (call.disk !== bench.disk.id) return { kind: 'ended', ending: { how: 'unknown' }, output: '' };
  const job = new Job(bench.disk, call.ticket, call.id);
  if (!job.hasBegun) {
    if (call.cancelled) return { kind: 'skipped' };
    job.launch(input, requireSite(bench, call).folder);
  } else if (call.cancelled) {
    await job.stop('stopped');
  }
  return job;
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
      return atMostOnce(bench, call, () => {
        job.type(text, close);
        return Promise.resolve(`Sent. Read the job's output to see what came of it.`);
      });
  }
}

async function look(bench: Bench, site: Site, path: string): Promise<CallResult> {
  const bytes = await readBytes(site, path);
  const { width, height } = describeImage(bytes);
  const id = await bench.keepImage(bytes);
  return { kind: 'text', text: `${path} is an image of ${width} by ${height} pixels: ${id}.`, images: [id] };
}

/** A command comes back as its Job, for the caller to wait on. */
export async function perform(bench: Bench, call: ClaimedCall): Promise<CallResult | Job> {
  const { disk, workspaces } = bench;
  const { input, ticket } = call;
  switch (input.kind) {
    case 'bash':
      return runCommand(bench, call, input);
    case 'job':
      return useJob(bench, call, input);
    case 'read':
      return IMAGE_FILE.test(input.path)
        ? look(bench, requireSite(bench, call), input.path)
        : { kind: 'text', text: await read(requireSite(bench, call), input) };
    case 'write':
      return atMostOnce(bench, call, async () => write(requireSite(bench, call), input));
    case 'edit':
      return atMostOnce(bench, call, async () => edit(requireSite(bench, call), input));
    case 'prepare':
      return { kind: 'place', place: describeSite(disk, await prepareSite(disk, ticket, workspaces, call.workspace)) };
    case 'end':
      await (input.jobs
        ? Promise.all(input.jobs.map((id) => new Job(disk, ticket, id).stop('stopped')))
        : Job.stopAll(disk, 'stopped', ticket));
      // What a stopped or failed Ticket had committed is still worth having.
      return publish(input.publish ? findSite(disk, ticket)?.clone : undefined, disk.ticketFolder(ticket));
    case 'close':
      return publish(input.publish ? requireSite(bench, call).clone : undefined, disk.ticketFolder(ticket));
  }
}
