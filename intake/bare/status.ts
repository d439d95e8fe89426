import type { BareCommand, Circumstances } from '../../domain/messages/bare-commands.js';
import { amount, describeOverrun } from '../../domain/models/budgets.js';
import { awaitsApproval, commandOf, isSettled } from '../../domain/calls/calls.js';
import { count, oneLine } from '../../domain/text.js';
import { OPEN_STATUSES, reasonForWaiting, type Ticket } from '../../domain/tickets/tickets.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'tickets' | 'threads' | 'jobs' | 'outbox' | 'settings' | 'usage' | 'sources'>;

const MAX_CONSIDERED = 200;
const MAX_LISTED = 20;

async function ticketsMeant(tx: Tx, { thread }: Trigger, { target }: BareCommand, exposed: boolean): Promise<Ticket[]> {
  const here = target && !exposed ? [] : await tx.tickets.onThread(thread, MAX_LISTED);
  const asked = here.filter(({ speculative, subscription }) => !speculative && subscription.person !== null);
  if (asked.length > 0 || exposed) return asked;

  const all = target?.startsWith('tkt_')
    ? [await tx.tickets.find(target)].filter((ticket) => ticket !== undefined)
    : await tx.tickets.list({ statuses: OPEN_STATUSES, speculative: false, limit: MAX_CONSIDERED });
  const visible: Ticket[] = [];
  for (const ticket of all) if (await tx.threads.mayName(ticket.thread, thread)) visible.push(ticket);
  return visible;
}

async function describe(tx: Tx, ticket: Ticket): Promise<string> {
  const { id, goal, status, machine } = ticket;
  const [job] = await tx.jobs.latest(id, 1);
  const reason = reasonForWaiting(ticket);
  const waiting = reason
    ? ` for ${{ budget: 'the budget', answer: 'an answer', approval: 'approval', resume: `\`continue ${id}\``, review: `a review of ${ticket.pull?.url}`, machine }[reason]}`
    : '';
  const running = job && !isSettled(job) && !awaitsApproval(job) ? `, running \`${commandOf(job, 60)}\`` : '';
  return `- ${oneLine(goal, 80)} (${id}): ${status}${waiting}${running}`;
}

/** What concerns the instance as a whole. */
async function generalNews(tx: Tx): Promise<string[]> {
  const settings = await tx.settings.current();
  const { tokens, cost } = await tx.usage.today(settings);
  const overrun = await tx.usage.overrun(settings);
  return [
    `Used today: ${count(tokens, 'token')}${cost > 0 ? `, costing ${amount(cost)}` : ''}.`,
    ...(overrun ? [describeOverrun(overrun)] : []),
    ...(await tx.sources.list())
      .flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : []))
      .slice(0, MAX_LISTED),
  ];
}

export async function tellStatus(
  tx: Tx,
  trigger: Trigger,
  command: BareCommand,
  { exposed }: Circumstances,
): Promise<string> {
  const tickets = await ticketsMeant(tx, trigger, command, exposed);
  const lines = tickets.length > 0 ? [] : [exposed ? 'Nothing is open here.' : 'Nothing is open.'];
  for (const ticket of tickets.slice(0, MAX_LISTED)) lines.push(await describe(tx, ticket));
  if (tickets.length > MAX_LISTED) lines.push(`…and ${tickets.length - MAX_LISTED} more.`);
  await tx.outbox.say(trigger, [...lines, ...(exposed ? [] : await generalNews(tx))].join('\n'));
  return 'answered by code';
}
