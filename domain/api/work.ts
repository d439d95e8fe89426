/** Watching a Ticket's work on its machine. */
import { z } from 'zod';
import { listOf, type Operation, pageQuery, timestamp } from './operation.js';

export const PAST_ANY_LOG = 2e9;

export const job = z
  .object({
    id: z.string(),
    command: z.string(),
    state: z.string().describe('Such as `running`, `awaiting approval`, `exited 0` or `stopped`.'),
    at: timestamp,
  })
  .meta({ id: 'Job' });

const jobInFull = z
  .object({ ...job.shape, ticket: z.string(), machine: z.string(), ended: z.boolean(), succeeded: z.boolean() })
  .meta({ id: 'JobInFull' });

export const WORK = {
  listJobs: {
    method: 'GET',
    path: '/tickets/{id}/jobs',
    summary: "List a Ticket's Jobs and its subagents', oldest first",
    query: pageQuery.extend({ after: pageQuery.shape.after.describe("Any Job's id.") }),
    answer: listOf(jobInFull),
  },
  getJob: {
    method: 'GET',
    path: '/jobs/{id}',
    summary: 'Read a Job',
    answer: jobInFull,
  },
  getJobOutput: {
    method: 'GET',
    path: '/jobs/{id}/output',
    summary: "Read a Job's output, also while it runs",
    description:
      'Up to 64 KB at a time, from its machine. If the machine or the log is not there, a Job that has ended gives what its Worker was shown: the start and the end.',
    query: z.object({
      offset: z.coerce.number().int().min(0).max(PAST_ANY_LOG).default(0).describe('The `next` of the answer before.'),
    }),
    answer: z.object({ text: z.string(), next: z.int(), done: z.boolean().describe('No more will come.') }),
    problems: { 409: 'Its machine cannot give the output now.' },
  },
  getTicketDiff: {
    method: 'GET',
    path: '/tickets/{id}/diff',
    summary: "Read a unified diff of all a Ticket's work",
    description: 'Uncommitted changes and new files are in it. Ignored files and an uncommitted `.env` are not.',
    answer: z.object({
      patch: z.string(),
      truncated: z.boolean().describe('It is cut short, or leaves out uncommitted files for their size or number.'),
    }),
    problems: { 409: 'There is none to be had: its machine is away, or its folder is no git repository.' },
  },
} as const satisfies Record<string, Operation>;
