/** Gathers all that waits for one person: incidents, approvals, drafts, and their Tickets' questions and results. */
import { remedyFor } from '../domain/watchdog/announcements.js';
import { describeRestOfTicket, onlyOnMachine } from '../domain/calls/approval-texts.js';
import { ACCESS, type Approval } from '../domain/calls/approvals.js';
import type { Need } from '../domain/api/dashboard.js';
import { evidenceFor, type Incident } from '../domain/watchdog/incidents.js';
import type { Draft } from '../domain/mail/mail.js';
import { entitled, type Person } from '../domain/people/people.js';
import { visible as legible } from '../domain/text.js';
import { reasonForWaiting, type Ticket } from '../domain/tickets/tickets.js';
import type { SteerTables } from '../intake/steer.js';
import { lineOf } from '../store/tickets/board.js';
import type { Slice } from '../store/database.js';

export type NeedTables = SteerTables | 'board' | 'incidents';

/** Of each kind. The rest come as these are settled. */
const MAX_SHOWN = 50;
const MAX_INCIDENTS = 500;

function ofTicket(ticket: Ticket): Need {
  const { id, status, result, report, takeover, updatedAt } = ticket;
  if (takeover) return { id, kind: 'takeover', ticket: lineOf(ticket), at: new Date(takeover.at) };
  const reason = reasonForWaiting(ticket);
  const waiting = reason === 'budget' || reason === 'review' ? reason : reason === 'resume' ? 'paused' : 'question';
  const kind = status === 'done' ? 'result' : status === 'failed' ? 'failure' : waiting;
  return { id, kind, ticket: lineOf(ticket), text: result ?? '', report, at: updatedAt };
}

async function ofApproval(read: Slice<NeedTables>, approval: Approval, person: string): Promise<Need | undefined> {
  const { id, machine, action, where, expiresAt } = approval;
  const approvers = await read.approvals.approvers(approval);
  const ticket = await read.tickets.rootOf(await read.tickets.get(approval.ticket));
  if (!approvers.includes(person) && ticket.author !== person) return undefined;
  const job = await read.jobs.find(approval.job);
  const command = job?.input.kind === 'bash' ? job.input : undefined;
  const elsewhere = approvers.includes(person) ? null : `Only ${approvers.join(' or ') || 'an approver'} can allow it.`;
  return {
    id,
    kind: 'approval',
    ticket: lineOf(ticket),
    machine,
    action: {
      ...action,
      command: legible(action.command),
      ...Object.fromEntries(ACCESS.map((kind) => [kind, action[kind].map(legible)])),
      ...(action.registries && { registries: action.registries.map(legible) }),
    },
    why: command?.why ? legible(command.why) : null,
    rest: command ? describeRestOfTicket(action) : null,
    obstacle: where === 'machine' ? onlyOnMachine(id, machine) : elsewhere,
    expiresAt,
    at: job?.at ?? ticket.updatedAt,
  };
}

async function ofDraft(read: Slice<NeedTables>, { id, ticket, letter, at }: Draft): Promise<Need> {
  const { mailbox, to, subject, text, answer } = letter;
  return {
    id,
    kind: 'draft',
    ticket: lineOf(await read.tickets.rootOf(await read.tickets.get(ticket))),
    letter: { mailbox, to: to.map(legible), subject: legible(subject), text: legible(text) },
    answer: answer ? `${answer.response}, for ${answer.when}` : null,
    at,
  };
}

function ofIncident(incident: Incident, person: string): Need {
  const { id, text, repairs, openedAt } = incident;
  return {
    id,
    kind: 'incident',
    text,
    remedy: remedyFor(incident),
    evidence: evidenceFor(incident, [person]),
    repairs: repairs.map((repair) => repair.text),
    at: openedAt,
  };
}

export async function needsOf(read: Slice<NeedTables>, { name, role }: Person): Promise<Need[]> {
  const settings = await read.settings.current();
  const members = entitled(
    settings,
    settings.people.map((person) => person.name),
  );
  const needs: (Need | undefined)[] = [];
  for (const incident of role === 'owner' ? await read.incidents.list({ state: 'open', limit: MAX_INCIDENTS }) : []) {
    if (incident.state === 'escalated' && !incident.acknowledgedBy) needs.push(ofIncident(incident, name));
  }
  for (const approval of await read.approvals.pending()) needs.push(await ofApproval(read, approval, name));
  for (const draft of await read.drafts.waiting(name)) needs.push(await ofDraft(read, draft));
  const tickets = await read.board.unsettled({ person: name, owner: role === 'owner', members }, MAX_SHOWN);
  return [...needs.filter((need) => need !== undefined), ...tickets.map(ofTicket)];
}
