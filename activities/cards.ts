/** Every object has one card, in prompts and in recall alike: its id, a bounded excerpt, and the ids around it. */
import { approvalOf } from '../domain/calls/approvals.js';
import { awaitsApproval, type Call, commandOf, jobState } from '../domain/calls/calls.js';
import type { Place } from '../domain/calls/results.js';
import { withoutCaveats } from '../domain/forge/branch-facts.js';
import type { Machine } from '../domain/machines/machines.js';
import type { Memory } from '../domain/memory/memories.js';
import { listed } from '../domain/messages/files.js';
import {
  idsPointedAt,
  type Message,
  SPILLED_FILE,
  SPILLED_QUOTATION,
  type Trigger,
} from '../domain/messages/triggers.js';
import { spill } from '../domain/models/card-budget.js';
import type { Card } from '../domain/models/transcript.js';
import { nameOf } from '../domain/people/people.js';
import type { Reader } from '../domain/people/reader.js';
import { describeNext, type Routine } from '../domain/routines/routines.js';
import type { Settings } from '../domain/settings/settings.js';
import { excerpt } from '../domain/text.js';
import { presentStep } from '../domain/tickets/plan.js';
import { describeMerge } from '../domain/tickets/merged.js';
import { isSeenByColleagues } from '../domain/tickets/sharing.js';
import { isGuestTicket, reasonForWaiting, type Ticket } from '../domain/tickets/tickets.js';
import { leftToMerge } from '../domain/tickets/workspaces.js';
import type { Slice } from '../store/database.js';
import { describeResult } from './call-results.js';

/** How many characters of text a card gets, by how relevant its object is to the matter at hand. */
export const CHARS = { focus: 4000, opened: 16_000, neighbour: 400, distant: 120 };

function spilled(id: string, whole: string, maxChars: number, offset?: number) {
  const [text, rest] = spill(id, whole, maxChars, offset);
  return { text, ...rest };
}

/** A guest's words reach a model with real tools only if a member points at them. */
const WITHHELD = { author: 'a guest', text: '(withheld)' };

/** Cards name people, and the store holds only their ids. */
type Names = Pick<Settings, 'names'>;

export interface View {
  offset?: number;
  /** Whether guests' words are shown. */
  guests?: boolean;
}

const filesOn = ({ files }: Pick<Message, 'files'>) => files.length > 0 && { files: files.map(listed) };

/** The text, and the attached files if they fit beside it. Quotations and logs are left for `recall`. */
function charsInlined(text: string, spill: string | null, maxChars: number): number {
  const [files = ''] = spill?.startsWith(SPILLED_FILE) ? spill.split(SPILLED_QUOTATION) : [];
  return text.length + files.length <= maxChars ? text.length + files.length : Math.min(maxChars, text.length);
}

export function triggerCard(names: Names, trigger: Trigger, maxChars: number, { offset, guests }: View = {}): Card {
  const { id, kind, event, thread, chat, author, role, images, about, report, at } = trigger;
  const text = report ? withoutCaveats(trigger.text, report) : trigger.text;
  if (role === 'guest' && !guests) return { id, kind, thread, ...WITHHELD };
  return {
    id,
    kind,
    thread,
    ...(chat !== null && { privateTo: nameOf(names, chat) }),
    author: nameOf(names, author),
    ...(report
      ? {
          ticket: report.ticket,
          status: report.status,
          pull: report.pull,
          branch: report.branch,
          delivered: report.delivered,
          machine: report.machine,
          addedByCode: report.caveats,
        }
      : { role }),
    ...(!report && event !== 'message' && { event }),
    at: minute(at),
    ...(about && maxChars >= CHARS.focus && !offset && { about }),
    ...spilled(
      id,
      text + (trigger.spill ?? ''),
      offset ? maxChars : charsInlined(text, trigger.spill, maxChars),
      offset,
    ),
    ...(images.length > 0 && { images }),
    ...filesOn(trigger),
  };
}

export function messageCard(
  names: Names,
  { id, thread, from, role, text, files, forModels, at }: Omit<Message, 'chat'>,
  maxChars: number,
  { offset, guests }: View = {},
): Card {
  const words = forModels ? { text: forModels } : { ...spilled(id, text, maxChars, offset), ...filesOn({ files }) };
  const said = role === 'guest' && !guests ? WITHHELD : { author: nameOf(names, from), at: minute(at), ...words };
  return { id, kind: 'message', thread, ...said };
}

/** The guests' messages whose ids a member's request names, as far as the reader may read them. */
export async function pointedAt(
  read: Slice<'triggers'>,
  names: Names,
  reader: Reader,
  trigger: Trigger,
): Promise<{ pointsAt?: Card[] }> {
  const ids = idsPointedAt(trigger);
  const pointsAt = (await Promise.all(ids.map((id) => read.triggers.find(id, reader)))).flatMap((named) =>
    named?.role === 'guest' ? [{ ...triggerCard(names, named, CHARS.focus, { guests: true }), kind: 'quoted' }] : [],
  );
  return pointsAt.length > 0 ? { pointsAt } : {};
}

/** What a Ticket's Jobs are doing: the newest, and all that have not ended. */
export interface Activity {
  newest?: Call;
  open: Call[];
}

const MAX_JOBS_SHOWN = 3;
/** About the length of the field that says where the whole report is. */
const WHOLE_REPORT_CHARS = 32;

const briefJob = (job: Call) => ({ id: job.id, command: commandOf(job, CHARS.distant), state: jobState(job) });

export const approvalCard = (job: Call): Card => ({
  id: approvalOf(job.id),
  kind: 'approval',
  job: job.id,
  command: commandOf(job, CHARS.distant),
});

function activityFields({ newest, open }: Activity) {
  const running = open.filter((job) => !awaitsApproval(job) && job.id !== newest?.id).slice(0, MAX_JOBS_SHOWN);
  const held = open.filter(awaitsApproval).slice(0, MAX_JOBS_SHOWN);
  return {
    lastJob: newest && briefJob(newest),
    alsoRunning: running.length > 0 ? running.map(briefJob) : undefined,
    awaitsApproval: held.length > 0 ? held.map(approvalCard) : undefined,
  };
}

export function ticketCard(names: Names, ticket: Ticket, maxChars: number, activity?: Activity): Card {
  const { id, status, thread, mandate, title, goal, workspace, branch, result, createdAt } = ticket;
  const isCut = (result?.length ?? 0) > maxChars + WHOLE_REPORT_CHARS;
  return {
    id,
    kind: ticket.parent ? 'subagent' : 'ticket',
    title: title === goal || ticket.parent ? undefined : title,
    status,
    waitsFor: reasonForWaiting(ticket) ?? undefined,
    thread,
    for:
      isGuestTicket(ticket) && !mandate.recipient ? WITHHELD.author : nameOf(names, mandate.recipient ?? ticket.author),
    private: ticket.withheld,
    shared: isSeenByColleagues(ticket) || undefined,
    speculative: ticket.speculative || undefined,
    trigger: mandate.trigger,
    goal: excerpt(goal, maxChars),
    machine: ticket.machine ?? undefined,
    workspace: workspace ?? undefined,
    branch: branch ?? undefined,
    pull: ticket.pull?.url,
    otherWorkspaces: ticket.otherWorkspaces,
    otherBranches: ticket.otherBranches,
    otherPulls: ticket.otherPulls?.map(({ url }) => url),
    merged: ticket.merged?.map(describeMerge).join('; '),
    notMerged: leftToMerge(ticket),
    since: minute(createdAt),
    lastReport: result === null || isGuestTicket(ticket) ? undefined : isCut ? excerpt(result, maxChars) : result,
    wholeReport: (isCut && ticket.report) || undefined,
    ...(activity && !isGuestTicket(ticket) && { plan: presentStep(ticket.plan)?.en, ...activityFields(activity) }),
  };
}

export const imagesOf = ({ result }: Call) => (result?.kind === 'text' ? result.images : undefined);

export function jobCard(job: Call, maxChars: number, offset?: number): Card {
  const [result, rest] = spill(job.id, describeResult(job), maxChars, offset);
  return {
    id: job.id,
    kind: 'job',
    ticket: job.ticket,
    command: commandOf(job, CHARS.neighbour),
    result,
    ...rest,
    images: imagesOf(job),
  };
}

export function workspaceCard(machine: string | null, { remotes, attachments, others, ...place }: Place): Card {
  return {
    kind: 'workspace',
    machine,
    ...place,
    others: others?.map(({ remotes: _, ...other }) => other),
    now: minute(new Date()),
  };
}

export function machineCard(names: Names, { name, owner, state, labels, workspaces, sandbox }: Machine): Card {
  return {
    kind: 'machine',
    name,
    owner: owner === null ? undefined : nameOf(names, owner),
    state,
    sandbox,
    labels: labels.length > 0 ? labels : undefined,
    workspaces: workspaces.map((each) => each.name),
  };
}

export function memoryCard(names: Names, { id, text, author, source, privateTo, supersededBy, at }: Memory): Card {
  return {
    id,
    kind: 'memory',
    text,
    author: nameOf(names, author),
    source,
    at: minute(at),
    privateTo: privateTo === null ? undefined : nameOf(names, privateTo),
    supersededBy: supersededBy ?? undefined,
  };
}

export function routineCard(names: Names, { id, kind, text, author, source, thread, timing, active }: Routine): Card {
  const state = active ? { next: describeNext(timing) } : { ended: true };
  return { id, kind, text, author: nameOf(names, author), source, thread, cron: timing.cron, ...state };
}

export function minute(at: Date): string {
  return `${at.toISOString().slice(0, 16)}Z`;
}
