import { z } from 'zod';
import { bashArguments, editArguments, jobArguments, readArguments, writeArguments } from '../../domain/calls.js';
import { Refusal } from '../../domain/errors.js';
import { type AnswerSource, isGuests, MAX_REPORT_CHARS, REPORT_STATUSES, type Ticket } from '../../domain/tickets.js';
import { defineTool, type Tool } from '../conversation/tools.js';

import { beginWork, close, type Desk, onMachine } from './desk.js';
import { recall, remember } from './memory-tools.js';
import { threadTools } from './thread-tools.js';

const MAX_RUNNING_JOBS = 25;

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
    const { tx, ticket, loop } = desk;
    if (ticket.speculative && (status === 'progress' || status === 'answer' || status === 'question')) {
      throw new Refusal('nobody asked for this work, so nobody is listening. Finish with done or dropped');
    }
    // A waiting Worker can answer a question and go on waiting.
    if (status === 'answer' && loop.rest && !loop.closing) loop.rest.unanswered = [];
    else beginWork(desk);
    if (status !== 'progress' && status !== 'answer') {
      await close(desk, { status, text });
      return { text: 'Reported.', closes: true };
    }
    const answers = status === 'answer' && loop.heard ? (await tx.triggers.get(loop.heard)).thread : undefined;
    await tx.lifecycle.report(ticket, { status, text, answers });
    return { text: 'Reported. Carry on.' };
  },
);

export function toolsFor(ticket: Ticket): Tool<Desk, AnswerSource>[] {
  if (isGuests(ticket)) return [report, recall];
  return [bash, job, read, write, edit, report, recall, remember, ...threadTools];
}
