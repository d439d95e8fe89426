import { z } from 'zod';
import {
  bashArguments,
  type CallInput,
  editArguments,
  jobArguments,
  readArguments,
  writeArguments,
} from '../../domain/calls.js';
import { Refusal } from '../../domain/errors.js';
import type { Settings } from '../../domain/settings.js';
import {
  type AnswerSource,
  type Loop,
  MAX_REPORT_CHARS,
  type Report,
  REPORT_STATUSES,
  type Ticket,
} from '../../domain/tickets.js';
import type { Slice } from '../../store/database.js';
import { defineTool, type Tool } from '../conversation/tools.js';
import { recall } from '../recall.js';
import type { WorkerTables } from './state.js';

export interface Desk {
  tx: Slice<WorkerTables>;
  ticket: Ticket;
  settings: Settings;
  /** The Loop that this step will leave behind. */
  loop: Loop;
}

const MAX_RUNNING_JOBS = 25;

function refuseAfterClosing({ loop }: Desk): void {
  if (loop.closing) throw new Refusal(`your ${loop.closing.status} report came before this call, and ended the turn`);
}

async function onMachine(desk: Desk, input: CallInput): Promise<AnswerSource> {
  refuseAfterClosing(desk);
  return { call: await desk.tx.calls.add(desk.ticket, input) };
}

/** A report that ends the turn is filed once the machine has done the calls before it and brought the branch back. */
export async function close({ tx, ticket, loop }: Desk, report: Report): Promise<void> {
  loop.closing = report;
  await tx.calls.add(ticket, { kind: 'publish' });
}

const bash = defineTool(
  'bash',
  'Run a command in a fresh bash in your folder. If it takes more than a few seconds it goes on as a Job, and its result comes later as an event.',
  bashArguments,
  async (args, desk: Desk) => {
    if ((await desk.tx.calls.countOpenJobs(desk.ticket.id)) >= MAX_RUNNING_JOBS) {
      throw new Refusal(`${MAX_RUNNING_JOBS} Jobs are running already. Wait for some, or stop them`);
    }
    return onMachine(desk, { kind: 'bash', ...args, timeLimitMs: desk.settings.limits.jobTime });
  },
);

const job = defineTool(
  'job',
  "Read a Job's output, type into it, or stop it with everything that it started.",
  jobArguments,
  async (args, desk: Desk) => {
    const { tx, ticket } = desk;
    if ((await tx.jobs.find(args.job))?.ticket !== ticket.id) throw new Refusal(`${args.job} is not one of your Jobs`);
    const answer = await onMachine(desk, { kind: 'job', ...args });
    if (args.action === 'stop') await tx.calls.cancel(ticket.id, args.job);
    return answer;
  },
);

const read = defineTool(
  'read',
  'Read a text file, up to 2,000 lines or 50 KB at a time.',
  readArguments,
  (args, desk: Desk) => onMachine(desk, { kind: 'read', ...args }),
);

const write = defineTool(
  'write',
  'Create a file or replace all of it. Missing folders are made.',
  writeArguments,
  (args, desk: Desk) => onMachine(desk, { kind: 'write', ...args }),
);

const edit = defineTool(
  'edit',
  'Replace text in a file. Each `old` must match exactly and only once, in the file as it is now. All edits apply, or none.',
  editArguments,
  (args, desk: Desk) => onMachine(desk, { kind: 'edit', ...args }),
);

const report = defineTool(
  'report',
  'The only way to reach people. After progress or answer you carry on; question waits for a reply; done, failed and dropped end the Ticket and its Jobs.',
  z.object({ status: z.enum(REPORT_STATUSES), text: z.string().trim().min(1).max(MAX_REPORT_CHARS) }),
  async ({ status, text }, desk: Desk): Promise<AnswerSource> => {
    refuseAfterClosing(desk);
    const { tx, ticket, loop } = desk;
    if (status !== 'progress' && status !== 'answer') {
      await close(desk, { status, text });
      return { text: 'Reported.', closes: true };
    }
    const answers = status === 'answer' && loop.heard ? (await tx.triggers.get(loop.heard)).thread : undefined;
    await tx.lifecycle.report(ticket, { status, text, answers });
    return { text: 'Reported. Carry on.' };
  },
);

const recallAsWorker: Tool<Desk, AnswerSource> = {
  definition: recall.definition,
  run: async (args, { tx, ticket }) => ({
    text: await recall.run(args, { tx, reader: ticket.mandate.author, ticket: ticket.id }),
  }),
};

export const workerTools: Tool<Desk, AnswerSource>[] = [bash, job, read, write, edit, report, recallAsWorker];
