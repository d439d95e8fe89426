import { FILES } from '../../domain/api/files.js';
import type { AnswerOf } from '../../domain/api/operation.js';
import { TICKETS } from '../../domain/api/tickets.js';
import { amount } from '../../domain/models/budgets.js';
import { count, oneLine, visible } from '../../domain/text.js';
import { planLines } from '../../domain/tickets/plan.js';
import { describeMerge } from '../../domain/tickets/merged.js';
import type { Client } from './api.js';
import { fileLine } from './files.js';
import { type fields, said } from './terminal.js';

const JOBS_SHOWN = 10;

const AWAITED = {
  answer: 'an answer',
  approval: 'an approval',
  review: 'a review',
  machine: 'its machine',
  budget: 'a budget',
  peer: 'another agent',
};

type Ticket = AnswerOf<typeof TICKETS.getTicket>;

export interface Shown {
  data: object;
  title: string;
  details: Parameters<typeof fields>[0];
}

export const moment = (at: string) => `${at.slice(0, 16).replace('T', ' ')} UTC`;

/** Someone else's private Ticket has no title to show unless it is shared, so this says whose it is. */
export const titleOf = (ticket: Pick<Ticket, 'private' | 'shared' | 'title' | 'author'>) =>
  ticket.private && !ticket.shared ? `${ticket.author}'s private task` : ticket.title;

export function describeStatus({ status, waitsFor, pausedBy, takenOverBy }: Ticket): string {
  if (takenOverBy) return `taken over by ${takenOverBy}`;
  return waitsFor === 'resume' ? `paused by ${pausedBy}` : waitsFor ? `waiting for ${AWAITED[waitsFor]}` : status;
}

const describePull = (pull: Ticket['pull']) => pull && `${pull.url}${pull.open ? '' : ' (closed)'}`;

function whereItWorks({ workspaces, folder, branch, pull }: Ticket) {
  if (!workspaces) return { Folder: folder, Branch: branch, 'Pull request': describePull(pull) };
  const ofEach = (fact: (workspace: NonNullable<Ticket['workspaces']>[number]) => string | null) =>
    workspaces.filter(fact).map((each) => `${each.name}: ${fact(each)}`);
  return {
    Workspaces: workspaces.map(({ name }) => name).join(', '),
    Folders: ofEach((each) => each.folder),
    Branches: ofEach((each) => each.branch),
    'Pull requests': ofEach((each) => describePull(each.pull)),
  };
}

export async function showTicket(client: Client, id: string): Promise<Shown> {
  const data = await client.call(TICKETS.getTicket, { params: { id } });
  const { items: files } = await client.call(FILES.listTicketFiles, { params: { id } });
  const filesThatWere = (way: string) => files.filter(({ direction }) => direction === way).map(fileLine);
  const { mandate, usage, jobs } = data;
  const spent = `${count(usage.calls, 'model call')}, ${count(usage.tokens, 'token')}`;
  const details = {
    Status: describeStatus(data),
    Goal: data.goal !== data.title && data.goal,
    Shared: data.shared && `with ${data.sharedWith.join(', ') || 'the team'}`,
    Mandate: [
      `${mandate.trigger}, ${moment(data.createdAt)}`,
      said(mandate.author, data.private ? '(private)' : mandate.text),
    ],
    Plan: planLines(data.plan),
    Policy: data.speculative && `${mandate.policy}; nobody has asked for it`,
    Threads: data.threads.join(', '),
    Machine: data.machine,
    ...whereItWorks(data),
    Merged: data.merged?.map(describeMerge),
    Unmerged: data.notMerged,
    Previews: data.previews.map(({ id, port, url, endsAt }) => `${id}  port ${port}  ${url}  until ${moment(endsAt)}`),
    Used: usage.cost > 0 ? `${spent}, costing ${amount(usage.cost)}` : spent,
    Workflow: data.workflowUrl,
    Subagents: data.subagents.map((each) => `${each.id}  ${each.status}  ${oneLine(each.goal, 60)}`),
    Jobs: [
      ...(jobs.length > JOBS_SHOWN ? [`("super-agent logs ${id}" has the earlier ones)`] : []),
      ...jobs.slice(-JOBS_SHOWN).map((job) => `${job.id}  ${job.state.padEnd(8)}  ${oneLine(job.command, 60)}`),
    ],
    Receipts: data.receipts.flatMap(({ job, verified, command, finding }) => [
      `${job}  ${verified ? 'verified' : 'unverified'}: it ${finding}`,
      ...command.split('\n').map((line) => `  ${visible(line)}`),
    ]),
    'Files received': filesThatWere('received'),
    'Files sent': filesThatWere('sent'),
    Report: data.result,
  };
  return { data, title: titleOf(data), details };
}
