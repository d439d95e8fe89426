import { awaitsApproval, commandOf, isSettled } from '../../domain/calls/calls.js';
import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { amount, describeOverrun } from '../../domain/models/budgets.js';
import { readerOfAudience } from '../../domain/people/access.js';
import { nameOf } from '../../domain/people/people.js';
import { count, oneLine } from '../../domain/text.js';
import { OPEN_STATUSES } from '../../domain/tickets/phase.js';
import { reasonForWaiting, type Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'tickets' | 'threads' | 'jobs' | 'outbox' | 'settings' | 'usage' | 'sources'>;

const MAX_CONSIDERED = 200;
const MAX_LISTED = 20;

/** The answer is said where it was asked for, so it holds only what everyone there may read. */
async function targetTickets(tx: Tx, trigger: Trigger, { target }: BareCommand, exposed: boolean): Promise<Ticket[]> {
  const reader = readerOfAudience([trigger]);
  const here = target && !exposed ? [] : await tx.tickets.onThread(trigger.thread, reader, MAX_LISTED);
  const asked = here.filter(({ speculative, subscription }) => !speculative && subscription.person !== null);
  if (asked.length > 0 || exposed) return asked;
  if (target?.startsWith('tkt_'))
    return [await tx.tickets.findOutline(target, reader)].filter((ticket) => ticket !== undefined);
  const open = await tx.tickets.list({ statuses: OPEN_STATUSES, speculative: false, reader, limit: MAX_CONSIDERED });
  return open.filter(({ withheld }) => !withheld || reader.person !== null);
}

async function describe(tx: Tx, ticket: Ticket): Promise<string> {
  const { id, goal, status, machine } = ticket;
  const [job] = await tx.jobs.latest(ticket, 1);
  const reason = reasonForWaiting(ticket);
  const awaited = {
    budget: 'the budget',
    answer: 'an answer',
    approval: 'approval',
    resume: `\`continue ${id}\``,
    review: ticket.pull ? `a review of ${ticket.pull.url}` : 'a review',
    machine,
  };
  const waiting = reason ? ` for ${awaited[reason]}` : '';
  const whose = ticket.withheld ? ` of ${nameOf(await tx.settings.current(), ticket.author)}'s` : '';
  const running = job && !isSettled(job) && !awaitsApproval(job) ? `, running \`${commandOf(job, 60)}\`` : '';
  return `- ${oneLine(goal, 80)}${whose} (${id}): ${status}${waiting}${running}`;
}

/** The lines about the instance as a whole: its spending and its channels' problems. */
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
  { exposed }: CommandContext,
): Promise<Outcome> {
  const tickets = await targetTickets(tx, trigger, command, exposed);
  const lines = tickets.length > 0 ? [] : [exposed ? 'Nothing is open here.' : 'Nothing is open.'];
  for (const ticket of tickets.slice(0, MAX_LISTED)) lines.push(await describe(tx, ticket));
  if (tickets.length > MAX_LISTED) lines.push(`…and ${tickets.length - MAX_LISTED} more.`);
  await tx.outbox.say(trigger, [...lines, ...(exposed ? [] : await generalNews(tx))].join('\n'));
  return { kind: 'answered', byCode: true };
}
