/** Carries out the Router's decisions. A decision has the authority of the one Trigger that it cites, and no more. */
import { z } from 'zod';
import { messageOf, parseOrRefuse, Refusal } from '../../domain/errors.js';
import { reposFor } from '../../domain/forge/forge.js';
import { inEach, joinLines, verbatim } from '../../domain/language.js';
import { place } from '../../domain/machines/placement.js';
import { describeOutcome, type Outcome } from '../../domain/messages/outcomes.js';
import { privateAnswerKey } from '../../domain/messages/passing.js';
import { ROUTINE_EVENT, type Trigger } from '../../domain/messages/triggers.js';
import { machinesOpenTo } from '../../domain/peers/grants.js';
import { MAY_ONLY_ASK, NOT_FOR_PEERS } from '../../domain/peers/peer-texts.js';
import {
  authorOf,
  hears,
  mayFlow,
  mayHaveRouterDo,
  mayHaveWorkDone,
  mayTalkTo,
  readerOfAuthor,
} from '../../domain/people/access.js';
import { nameOf } from '../../domain/people/people.js';
import { withoutImitations } from '../../domain/receipts/claims.js';
import { excerpt, oneLine } from '../../domain/text.js';
import { hasEnded } from '../../domain/tickets/phase.js';
import { isPeerTicket, type Ticket } from '../../domain/tickets/tickets.js';
import { isSamePlace, owedBy } from '../../domain/tickets/waiting.js';
import { describeTool, type Tool } from '../conversation/tools.js';
import {
  type Decision,
  type DecisionContext,
  decisionSchema,
  describeIgnoredFields,
  Incomplete,
} from './decision-context.js';
import { forget, remember } from './memory-actions.js';
import { pass } from './pass-action.js';
import { isOwed, relay } from './relay.js';
import { coveringFirst, replyToReport } from './report-actions.js';
import { cancel, schedule } from './routine-actions.js';
import { handOver, share } from './sharing-actions.js';
import { citedPolicy, sayUnprompted, speculate } from './speculation.js';
import { startingPoint } from './starting-point.js';

const MAX_GOAL_CHARS = 2000;
const MAX_DECISIONS_PER_TRIGGER = 25;

/** A decision can name only the Tickets that the author of its Trigger may see. */
async function citedTicket({ tx }: DecisionContext, trigger: Trigger, id: string | undefined): Promise<Ticket> {
  if (!id) throw new Incomplete({ en: 'it names no Ticket', zh: '没有指明任务' }, ['ticket']);
  const onlySees = await tx.sharing.whyOnlySee(id, readerOfAuthor(trigger));
  if (onlySees) throw new Refusal(inEach((language) => onlySees[language].replace(/[.。]$/, '')));
  const ticket = await tx.tickets.findOutline(id, readerOfAuthor(trigger), { subagents: false });
  if (!ticket) throw new Refusal({ en: `there is no Ticket ${oneLine(id, 40)}`, zh: `没有任务 ${oneLine(id, 40)}` });
  return ticket;
}

async function start(context: DecisionContext, trigger: Trigger, decision: Decision): Promise<Outcome> {
  const { tx, settings } = context;
  const { goal, title, policy, text } = decision;
  const { where, branch } = await startingPoint(context, trigger, decision);
  const origin = trigger.kind === 'candidate' ? 'speculative' : 'requested';
  const who = { person: trigger.author, name: nameOf(settings, trigger.author), origin } as const;
  const repos = reposFor(settings, who, await tx.threads.get(trigger.thread));
  const offers = await tx.machines.offers(settings);
  // A space has no machine until one joins. Work that names no place can go on meanwhile, without a shell.
  const namesPlace = [where.machine, where.workspace, ...(where.workspaces ?? []), branch, repos.own].some(Boolean);
  const goesWithout = offers.length === 0 && origin === 'requested' && !namesPlace;
  const work = {
    goal: excerpt(goal?.trim() || trigger.text, MAX_GOAL_CHARS),
    title: title?.trim(),
    placement: goesWithout ? undefined : place(machinesOpenTo(settings, trigger.author, offers), who, where, repos),
    from: branch,
  };
  if (trigger.kind === 'candidate') return speculate(tx, settings, trigger, citedPolicy(settings, policy), work);
  const id = await tx.lifecycle.open(trigger, work);
  if (text && trigger.event !== ROUTINE_EVENT) await tx.outbox.acknowledge(trigger, verbatim(text), id);
  await tx.sameWork.lookFor(id);
  return { kind: 'started', ticket: id };
}

/** A person who will hear the result elsewhere is told so, since nothing more is coming where they asked. */
async function acknowledgeAttached(
  { tx }: DecisionContext,
  trigger: Trigger,
  id: string,
  text?: string,
): Promise<void> {
  const ticket = await tx.tickets.get(id);
  const owed = [...owedBy(ticket), trigger.id];
  // The report of a Ticket with a pull request names every request that it answers.
  const readers = await tx.waiting.readersOf(ticket, { status: 'done', owed, to: ticket.pull ? owed : [] });
  const here = await tx.threads.get(trigger.thread);
  if (readers.some(({ thread }) => isSamePlace(thread, here))) {
    if (text) await tx.outbox.acknowledge(trigger, verbatim(text), id);
    return;
  }
  const passedOn = text ? verbatim(text) : { en: `Passed on to ${id}.`, zh: `已转给 ${id}。` };
  const elsewhere = { en: 'Its result will come in its own Thread.', zh: '结果会发在它原来的话题里。' };
  await tx.outbox.say(trigger, joinLines([passedOn, elsewhere], ' '), {
    key: privateAnswerKey(trigger.id),
    tickets: [id],
  });
}

async function attach(
  context: DecisionContext,
  trigger: Trigger,
  { ticket: id, note, title, text }: Decision,
): Promise<Outcome> {
  const { tx, settings } = context;
  const author = authorOf(trigger);
  const ticket = await tx.tickets.get((await citedTicket(context, trigger, id)).id);
  const needsNewTicket = (en: string, zh: string) =>
    new Refusal({ en: `${ticket.id} ${en}; it would take a new Ticket`, zh: `${ticket.id} ${zh}，需要新建一个任务` });
  if (!mayTalkTo(ticket, author, trigger.thread))
    throw needsNewTicket('is private to someone else', '是别人的私人任务');
  if (ticket.status === 'stopped') throw needsNewTicket('was stopped and stays so', '已被停止');
  if (hasEnded(ticket.status) && trigger.kind !== 'request')
    throw new Refusal({
      en: 'only a request resumes a finished Ticket',
      zh: '只有直接提出的请求才能让已结束的任务继续',
    });
  if (!hears(ticket, author)) throw needsNewTicket("is a guest's", '是访客的任务');
  if (!(await tx.machines.mayBeUsedBy(ticket, author))) {
    const name = nameOf(settings, author.id);
    throw needsNewTicket(
      `works on ${ticket.machine}, which ${name} may not use`,
      `在 ${ticket.machine} 上运行，而 ${name} 不能使用这台机器`,
    );
  }
  if ((await tx.inbox.of(trigger.id)).get(ticket.id) === 'handed back') {
    throw new Refusal({ en: `${ticket.id} has handed this message back`, zh: `${ticket.id} 已退回这条消息` });
  }
  // What a person's Router knows must not reach a team's Ticket. Nor may what the team's knows reach a peer's Ticket,
  // which a member can write to on its pull request.
  const mayAdd = isPeerTicket(ticket) ? trigger.chat === ticket.chat : mayFlow(trigger, ticket);
  await tx.lifecycle.pass(ticket, trigger, {
    byRouter: true,
    note: mayAdd && note?.trim() ? excerpt(note.trim(), MAX_GOAL_CHARS) : undefined,
  });
  if (mayAdd && title?.trim()) await tx.tickets.retitle(ticket.id, title);
  if (trigger.kind === 'request') await acknowledgeAttached(context, trigger, ticket.id, text);
  return { kind: 'attached', ticket: ticket.id };
}

async function stop(context: DecisionContext, trigger: Trigger, { ticket: id, text }: Decision): Promise<Outcome> {
  if (trigger.kind !== 'request')
    throw new Refusal({ en: 'only a request stops a Ticket', zh: '只有直接提出的请求才能停止任务' });
  const ticket = await citedTicket(context, trigger, id);
  await context.tx.stops.stop(ticket, { by: trigger.author, thread: trigger.thread, text });
  return hasEnded(ticket.status)
    ? { kind: 'endedAlready', ticket: ticket.id }
    : { kind: 'stopped', tickets: [ticket.id] };
}

async function reply(context: DecisionContext, trigger: Trigger, decision: Decision): Promise<Outcome> {
  const { tx, settings } = context;
  const { text, policy, ticket: id } = decision;
  if (trigger.report) return replyToReport(context, trigger, decision);
  if (!text) throw new Incomplete({ en: 'a reply needs text', zh: '回复没有内容' }, ['text']);
  if (trigger.kind === 'candidate')
    return sayUnprompted(tx, settings, trigger, citedPolicy(settings, policy).name, verbatim(text));
  const about = id ? await tx.tickets.findOutline(id, readerOfAuthor(trigger), { subagents: false }) : undefined;
  await tx.outbox.say(trigger, verbatim(withoutImitations(text)), { tickets: about ? [about.id] : [] });
  return { kind: 'replied' };
}

/** The model may not leave anyone without an answer that they are owed. */
async function ignore({ tx }: DecisionContext, trigger: Trigger): Promise<Outcome> {
  if (!isOwed(trigger)) return { kind: 'ignored' };
  const outcome = await relay(tx, trigger);
  return outcome.kind === 'relayed' ? { ...outcome, why: 'people are owed this report' } : outcome;
}

/** No other decision would mend this, so the peer hears it at once, without a second round. */
async function refuseWork({ tx }: DecisionContext, trigger: Trigger): Promise<Outcome> {
  await tx.outbox.say(trigger, MAY_ONLY_ASK, { key: `no work:${trigger.id}` });
  return { kind: 'refused', why: 'this peer may only ask' };
}

const ACTIONS = {
  start,
  attach,
  stop,
  reply,
  ignore,
  remember,
  forget,
  schedule,
  cancel,
  share,
  hand_over: handOver,
  pass,
};

/** A routine does what it was made for. It cannot make more of itself, or change what people have set. */
const ROUTINE_ACTIONS: Decision['action'][] = ['start', 'reply', 'ignore'];

async function decide(context: DecisionContext, raw: unknown): Promise<string> {
  const cited = z.object({ trigger: z.string() }).safeParse(raw).data?.trigger ?? '';
  const current = context.items.get(cited);
  if (!current) return `${oneLine(cited, 40)}: refused, it does not await a decision`;
  const { trigger, done, refused } = current;
  try {
    const parsed = parseOrRefuse(decisionSchema, raw);
    const decision = { ...parsed, text: parsed.text?.trim() || undefined };
    if (done.some((earlier) => JSON.stringify(earlier) === JSON.stringify(decision)))
      return `${cited}: a repeat, left out`;
    if (trigger.report && done.length > 0) return `${cited}: it has been dealt with already`;
    if (done.length >= MAX_DECISIONS_PER_TRIGGER)
      throw new Refusal({
        en: `at most ${MAX_DECISIONS_PER_TRIGGER} decisions are taken on one message`,
        zh: `一条消息最多处理 ${MAX_DECISIONS_PER_TRIGGER} 件事`,
      });
    if (trigger.report && decision.action !== 'reply' && decision.action !== 'ignore') {
      throw new Refusal({ en: 'a report authorises only reply and ignore', zh: '对报告只能回复或忽略' });
    }
    if (trigger.event === ROUTINE_EVENT && !ROUTINE_ACTIONS.includes(decision.action)) {
      throw new Refusal({
        en: 'a routine authorises only start, reply and ignore',
        zh: '例行任务只能开始新任务、回复或忽略',
      });
    }
    if (!mayHaveRouterDo(trigger, decision.action)) throw new Refusal(NOT_FOR_PEERS);
    const isClosed =
      ['start', 'attach'].includes(decision.action) && !mayHaveWorkDone(context.settings, trigger.author);
    const act = isClosed ? refuseWork : ACTIONS[decision.action];
    const outcome = await context.tx.attempt(() => act(context, trigger, decision));
    done.push(decision);
    await context.tx.triggers.record(cited, { ...outcome, reason: decision.why && oneLine(decision.why, 200) });
    return `${cited}: ${describeOutcome(outcome)}${describeIgnoredFields({ ...(raw as object), ...decision })}`;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    refused.push(error);
    const remedy = error instanceof Incomplete ? `. Keep the action, and add "${error.fields.join('" or "')}".` : '';
    return `${cited}: refused, ${messageOf(error)}${remedy}`;
  }
}

const describeRoute = (decision: z.ZodType) =>
  describeTool(
    'route',
    'Decide on every Trigger in the newest message. This ends the round.',
    z.object({ decisions: z.array(decision) }),
  );

/** Only the team's Router has anyone to pass a request to. */
export const ROUTE_WITHOUT_PASS = describeRoute(
  decisionSchema.extend({ action: decisionSchema.shape.action.exclude(['pass']) }),
);

export const routeTool: Tool<DecisionContext, string> = {
  definition: describeRoute(decisionSchema),

  /** Decisions are checked one by one, so that each succeeds or fails alone. */
  async run(args, context) {
    const { decisions } = parseOrRefuse(z.object({ decisions: z.array(z.unknown()).max(200) }), args);
    const outcomes: string[] = [];
    for (const decision of coveringFirst(decisions, context.items)) outcomes.push(await decide(context, decision));
    return outcomes.join('\n') || 'No decisions were given.';
  },
};
