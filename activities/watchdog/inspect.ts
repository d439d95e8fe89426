/**
 * What the Watchdog's model can look at, beyond `recall`. It reads no more of anyone's chat than the owner who asks.
 */
import type { Client } from '@temporalio/client';
import { z } from 'zod';
import { fitCards } from '../../domain/models/card-budget.js';
import { Refusal } from '../../domain/errors.js';
import { evidenceFor, type Incident } from '../../domain/watchdog/incidents.js';
import { stepCard } from '../../domain/watchdog/steps.js';
import { isGuests, reasonForWaiting, type Ticket, TICKET_STATUSES } from '../../domain/tickets/tickets.js';
import { type Card, renderCards } from '../../domain/models/transcript.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { workflowId } from '../../domain/workflows.js';
import type { Store } from '../../store/database.js';
import { CHARS, minute, ticketCard, triggerCard } from '../cards.js';
import { defineTool } from '../conversation/tools.js';
import { mayRead } from '../recall/access.js';
import type { RecallContext } from '../recall/index.js';
import { recentSteps } from './checks/progress.js';
import { describeExecution, historyOf } from './executions.js';

const LISTED = 20;
const STEPS_SHOWN = 10;
const REVIEWS_SHOWN = 3;

export interface Inspection extends RecallContext {
  tx: Store;
  temporal: Client;
}

export function incidentCard(incident: Incident, people: string[]): Card {
  const { id, kind, subject, ticket, state, text, repairs, openedAt, closedAt } = incident;
  return {
    id,
    kind: 'incident',
    fault: kind,
    subject,
    ticket: ticket ?? undefined,
    state,
    text,
    evidence: evidenceFor(incident, people),
    repairs: repairs.map(({ at, text: done }) => `${minute(new Date(at))} ${done}`),
    opened: minute(openedAt),
    closed: closedAt ? minute(closedAt) : undefined,
  };
}

async function workflowCard({ temporal }: Inspection, id: string): Promise<Card> {
  const execution = await describeExecution(temporal, id);
  const history = (await historyOf(temporal, execution)).filter(({ what }) => what !== 'task done').slice(-LISTED);
  return { kind: 'workflow', ...execution, history };
}

async function ticketAsSeen(inspection: Inspection, ticket: Ticket, maxChars: number): Promise<Card> {
  if (await mayRead(inspection, ticket.thread)) return ticketCard(ticket, maxChars);
  const { id, status, author, machine } = ticket;
  return { id, kind: 'ticket', status, waitsFor: reasonForWaiting(ticket) ?? undefined, machine, privateTo: author };
}

async function openTicket(inspection: Inspection, ticket: Ticket): Promise<Card[]> {
  const { tx, reader } = inspection;
  const { id } = ticket;
  const isOpenToReader = !isGuests(ticket) && (await mayRead(inspection, ticket.thread));
  const reviews = isOpenToReader ? await tx.incidents.reviews(id, REVIEWS_SHOWN) : [];
  return [
    { ...(await ticketAsSeen(inspection, ticket, CHARS.focus)), usage: await tx.usage.total(id) },
    ...(await tx.incidents.list({ ticket: id, limit: LISTED })).map((each) => incidentCard(each, reader.people)),
    ...reviews.map(({ verdict, reason, evidence }) => ({ kind: 'review', verdict, reason, evidence })),
    ...(isOpenToReader ? await recentSteps(tx, id) : []).slice(-STEPS_SHOWN).map(stepCard),
    await workflowCard(inspection, workflowId('ticket', id)),
  ];
}

async function open(inspection: Inspection, id: string): Promise<Card[]> {
  const incident = await inspection.tx.incidents.find(id);
  if (incident) return [incidentCard(incident, inspection.reader.people)];
  const ticket = await inspection.tx.tickets.find(id, { subagents: true });
  if (ticket) return openTicket(inspection, ticket);
  const workflow = await workflowCard(inspection, id);
  if (workflow.status === 'ABSENT')
    throw new Refusal(`there is no incident, Ticket or workflow ${id}; other ids open with recall`);
  return [workflow];
}

/** Of a message in someone else's chat, only the first clause of its record: what the rules made of it. */
async function decisionCard(inspection: Inspection, trigger: Trigger): Promise<Card> {
  const { id, kind, channel, thread, at, outcome, policy } = trigger;
  if (await mayRead(inspection, thread))
    return { ...triggerCard(trigger, CHARS.neighbour), channel, at: minute(at), outcome, policy: policy ?? undefined };
  return { id, kind, channel, at: minute(at), text: '(private)', outcome: outcome?.split(';')[0] };
}

const listArguments = z.object({
  of: z.enum(['incidents', 'tickets', 'triggers']),
  author: z.string().trim().max(200).optional().describe("triggers: part of the author's name."),
  status: z.enum(TICKET_STATUSES).optional().describe('tickets'),
});

async function list(
  inspection: Inspection,
  { of, author = '', status }: z.infer<typeof listArguments>,
): Promise<Card[]> {
  const { tx, reader } = inspection;
  if (of === 'incidents')
    return (await tx.incidents.list({ limit: LISTED })).map((each) => incidentCard(each, reader.people));
  if (of === 'triggers')
    return Promise.all((await tx.triggers.by(author, LISTED)).map((each) => decisionCard(inspection, each)));
  const tickets = await tx.tickets.list({ statuses: status && [status], limit: LISTED });
  return Promise.all(tickets.map((ticket) => ticketAsSeen(inspection, ticket, CHARS.distant)));
}

const shown = (cards: Card[], { recallTokens }: Inspection) =>
  renderCards(fitCards(cards, recallTokens)) || 'There are none.';

export const inspectTool = defineTool(
  'inspect',
  "Open an incident; a Ticket with its incidents, reviews, last steps and workflow; or any workflow's state and history.",
  z.object({
    id: z
      .string()
      .trim()
      .min(1)
      .max(200)
      .describe('inc_…, tkt_…, sub_…, or a workflow such as router, candidates or sweep.'),
  }),
  async ({ id }, inspection: Inspection) => shown(await open(inspection, id), inspection),
);

export const listTool = defineTool(
  'list',
  'List the newest incidents, Tickets, or Triggers with what became of each and why.',
  listArguments,
  async (args, inspection: Inspection) => shown(await list(inspection, args), inspection),
);
