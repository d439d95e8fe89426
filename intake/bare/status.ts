import type { Approval } from '../../domain/calls/approvals.js';
import { awaitsApproval, commandOf } from '../../domain/calls/calls.js';
import { joinLines, type Text, type Words } from '../../domain/language.js';
import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { accountOfChat, amount, usedUp } from '../../domain/models/budgets.js';
import { maySeeTicket, readerOfAudience } from '../../domain/people/access.js';
import { nameOf } from '../../domain/people/people.js';
import { count } from '../../domain/text.js';
import { hasEnded, OPEN_STATUSES } from '../../domain/tickets/phase.js';
import { presentStep } from '../../domain/tickets/plan.js';
import { isSeenByColleagues } from '../../domain/tickets/sharing.js';
import { describeStatus } from '../../domain/tickets/status-texts.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'tickets' | 'threads' | 'jobs' | 'outbox' | 'settings' | 'usage' | 'sources' | 'approvals'>;

const MAX_CONSIDERED = 200;
const MAX_LISTED = 20;
const NOTHING = { en: 'Nothing is open.', zh: '没有进行中的任务。' };
const NOTHING_HERE = { en: 'Nothing is open here.', zh: '这里没有进行中的任务。' };

/** The answer is said where it was asked for, so it holds only what everyone there may read. */
async function targetTickets(tx: Tx, trigger: Trigger, { target }: BareCommand, exposed: boolean): Promise<Ticket[]> {
  const reader = readerOfAudience([trigger]);
  const here = target && !exposed ? [] : await tx.tickets.onThread(trigger.thread, reader, MAX_LISTED);
  const asked = here.filter(({ speculative, subscription }) => !speculative && subscription.person !== null);
  if (asked.length > 0 || exposed) return asked;
  if (target?.startsWith('tkt_'))
    return [await tx.tickets.findVisible(target, reader)].filter((ticket) => ticket !== undefined);
  const open = await tx.tickets.list({ statuses: OPEN_STATUSES, speculative: false, reader, limit: MAX_CONSIDERED });
  return open.filter(({ withheld, shared }) => !withheld || shared || reader.person !== null);
}

/** What an approver can say to it, or for anyone else its id and who can decide. */
async function describeApproval(tx: Tx, approval: Approval, asker: string): Promise<string> {
  const approvers = await tx.approvals.approvers(approval);
  if (approvers.includes(asker)) return `\`approve ${approval.id}\``;
  const settings = await tx.settings.current();
  return `${approval.id}: ${approvers.map((person) => nameOf(settings, person)).join(' / ')}`;
}

async function describe(tx: Tx, ticket: Ticket, approvals: Approval[], asker: string): Promise<Words> {
  const { id, title, withheld, author } = ticket;
  const job = (await tx.jobs.open(ticket)).findLast((each) => !awaitsApproval(each));
  const command = job && `\`${commandOf(job, 60)}\``;
  const name = nameOf(await tx.settings.current(), author);
  const verdicts = (await Promise.all(approvals.map((each) => describeApproval(tx, each, asker)))).join(', ');
  const status = describeStatus(ticket);
  const step = hasEnded(ticket.status) ? undefined : presentStep(ticket.plan);
  const whose = withheld ? { en: `${name}'s`, zh: `${name} 的` } : { en: 'shared', zh: '已共享' };
  const label = isSeenByColleagues(ticket)
    ? { en: `${title} (${id}, ${whose.en})`, zh: `${title}（${id}，${whose.zh}）` }
    : {
        en: `${title}${withheld ? ` of ${name}'s` : ''} (${id})`,
        zh: `${withheld ? `${name} 的私人任务` : title}（${id}）`,
      };
  return {
    en: `- ${label.en}: ${status.en}${verdicts && ` (${verdicts})`}${command ? `, running ${command}` : ''}${step ? `; ${step.en}` : ''}`,
    zh: `- ${label.zh}：${status.zh}${verdicts && `（${verdicts}）`}${command ? `，正在运行 ${command}` : ''}${step ? `；${step.zh}` : ''}`,
  };
}

/** The lines about the instance as a whole: its spending and its channels' problems. */
async function generalNews(tx: Tx, asker: string): Promise<Text[]> {
  const settings = await tx.settings.current();
  const { tokens, cost } = await tx.usage.today(settings);
  const overrun = await tx.usage.overrun(settings, accountOfChat(asker));
  return [
    {
      en: `Used today: ${count(tokens, 'token')}${cost > 0 ? `, costing ${amount(cost)}` : ''}.`,
      zh: `今日用量：${tokens.toLocaleString('en-US')} 个 token${cost > 0 ? `，花费 ${amount(cost)}` : ''}。`,
    },
    ...(overrun ? [usedUp(overrun)] : []),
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
  const listed = tickets.slice(0, MAX_LISTED);
  const overseen = listed.filter((ticket) => maySeeTicket(readerOfAudience([trigger]), ticket));
  const pending = await tx.approvals.pendingOn(overseen.map(({ id }) => id));
  const more = tickets.length - listed.length;
  const lines: Text[] = tickets.length > 0 ? [] : [exposed ? NOTHING_HERE : NOTHING];
  for (const ticket of listed)
    lines.push(
      await describe(
        tx,
        ticket,
        pending.filter(({ root }) => root === ticket.id),
        trigger.author,
      ),
    );
  if (more > 0) lines.push({ en: `…and ${more} more.`, zh: `……还有 ${more} 个。` });
  await tx.outbox.say(trigger, joinLines([...lines, ...(exposed ? [] : await generalNews(tx, trigger.author))]), {
    tickets: listed.map(({ id }) => id),
  });
  return { kind: 'answered', byCode: true };
}
