/**
 * What the Watchdog's model can look at, beyond `recall`. It reads no more of anyone's chat than the owner who asks.
 */
import type { Client } from '@temporalio/client';
import { z } from 'zod';
import { Refusal } from '../../domain/errors.js';
import { describeOutcomes } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { fitCards } from '../../domain/models/card-budget.js';
import { type Card, renderCards } from '../../domain/models/transcript.js';
import { evidenceFor } from '../../domain/people/access.js';
import type { Reader } from '../../domain/people/reader.js';
import type { Settings } from '../../domain/settings/settings.js';
import { inSpace, withoutSpace } from '../../domain/spaces/keys.js';
import { TICKET_STATUSES } from '../../domain/tickets/phase.js';
import { isGuestTicket, type Ticket } from '../../domain/tickets/tickets.js';
import type { Incident } from '../../domain/watchdog/incidents.js';
import { stepCard } from '../../domain/watchdog/steps.js';
import { workflowId } from '../../domain/workflows.js';
import type { Store } from '../../store/database.js';
import { CHARS, minute, ticketCard, triggerCard } from '../cards.js';
import { defineTool } from '../conversation/tools.js';
import type { RecallContext } from '../recall/index.js';
import { recentSteps } from './checks/progress.js';
import { describeExecution, historyOf } from './executions.js';

const LISTED = 20;
const STEPS_SHOWN = 10;
const REVIEWS_SHOWN = 3;

export interface WatchdogLookup extends RecallContext {
  tx: Store;
  temporal: Client;
  space: string;
}

export function incidentCard(incident: Incident, reader: Reader): Card {
  const { id, kind, subject, ticket, state, text, repairs, openedAt, closedAt } = incident;
  return {
    id,
    kind: 'incident',
    fault: kind,
    subject,
    ticket: ticket ?? undefined,
    state,
    text,
    evidence: evidenceFor(reader, incident),
    repairs: repairs.map(({ at, text: done }) => `${minute(new Date(at))} ${done}`),
    opened: minute(openedAt),
    closed: closedAt ? minute(closedAt) : undefined,
  };
}

/** Whichever space the id names, it is looked up in the Watchdog's own. */
async function workflowCard({ temporal, space }: WatchdogLookup, given: string): Promise<Card> {
  const execution = await describeExecution(temporal, inSpace(space, withoutSpace(given)));
  const history = (await historyOf(temporal, execution)).filter(({ what }) => what !== 'task done').slice(-LISTED);
  return { kind: 'workflow', ...execution, history };
}

async function openTicket(lookup: WatchdogLookup, ticket: Ticket): Promise<Card[]> {
  const { tx, reader, settings } = lookup;
  const { id } = ticket;
  const isOpenToReader = !isGuestTicket(ticket) && !ticket.withheld;
  const reviews = isOpenToReader ? await tx.incidents.reviews(id, REVIEWS_SHOWN) : [];
  return [
    { ...ticketCard(settings, ticket, CHARS.focus), usage: await tx.usage.total(id) },
    ...(await tx.incidents.list({ ticket: id, limit: LISTED })).map((each) => incidentCard(each, reader)),
    ...reviews.map(({ verdict, reason, evidence }) => ({ kind: 'review', verdict, reason, evidence })),
    ...(isOpenToReader ? await recentSteps(tx, id) : []).slice(-STEPS_SHOWN).map(stepCard),
    await workflowCard(lookup, workflowId(lookup.space, 'ticket', id)),
  ];
}

async function open(lookup: WatchdogLookup, id: string): Promise<Card[]> {
  const incident = await lookup.tx.incidents.find(id);
  if (incident) return [incidentCard(incident, lookup.reader)];
  const ticket = await lookup.tx.tickets.findOutline(id, lookup.reader);
  if (ticket) return openTicket(lookup, ticket);
  const workflow = await workflowCard(lookup, id);
  if (workflow.status === 'ABSENT')
    throw new Refusal(`there is no incident, Ticket or workflow ${id}; other ids open with recall`);
  return [workflow];
}

function decisionCard(settings: Settings, trigger: Trigger & { withheld?: true }): Card {
  const { id, kind, channel, at, outcomes, policy, withheld } = trigger;
  const card = withheld ? { id, kind, text: '(private)' } : triggerCard(settings, trigger, CHARS.neighbour);
  return { ...card, channel, at: minute(at), outcome: describeOutcomes(outcomes), policy: policy ?? undefined };
}

const listArguments = z.object({
  of: z.enum(['incidents', 'tickets', 'triggers']),
  author: z.string().trim().max(200).optional().describe("triggers: part of the author's name."),
  status: z.enum(TICKET_STATUSES).optional().describe('tickets'),
});

async function list(
  lookup: WatchdogLookup,
  { of, author = '', status }: z.infer<typeof listArguments>,
): Promise<Card[]> {
  const { tx, reader, settings } = lookup;
  if (of === 'incidents') return (await tx.incidents.list({ limit: LISTED })).map((each) => incidentCard(each, reader));
  if (of === 'triggers')
    return (await tx.triggers.by(author, reader, LISTED)).map((each) => decisionCard(settings, each));
  const tickets = await tx.tickets.list({ statuses: status && [status], reader, limit: LISTED });
  return tickets.map((ticket) => ticketCard(settings, ticket, CHARS.distant));
}

const shown = (cards: Card[], { recallTokens }: WatchdogLookup) =>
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
  async ({ id }, lookup: WatchdogLookup) => shown(await open(lookup, id), lookup),
);

export const listTool = defineTool(
  'list',
  'List the newest incidents, Tickets, or Triggers with what became of each and why.',
  listArguments,
  async (args, lookup: WatchdogLookup) => shown(await list(lookup, args), lookup),
);
