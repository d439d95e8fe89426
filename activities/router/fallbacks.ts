/** What code does when the Router's model does not: every request still ends in something that its author can see. */
import { joinLines, verbatim, type Words } from '../../domain/language.js';
import { inContext, type Lane } from '../../domain/messages/contexts.js';
import { traitsOf } from '../../domain/messages/channels.js';
import {
  askToRephrase,
  decisionRefused,
  FORGOTTEN,
  NO_ACTION,
  NO_DECISION,
  notHandled,
  partlyDone,
  savedForLater,
  willRemember,
} from '../../domain/messages/fallback-texts.js';
import { DELAY_KEY, laneOf, ROUTER, ROUTINE_EVENT, type Trigger } from '../../domain/messages/triggers.js';
import { WAITS_FOR_BUDGET } from '../../domain/models/budget-texts.js';
import { accountOfChat, onceKey, OverBudget, usedUp } from '../../domain/models/budgets.js';
import type { RoundResult } from '../../domain/workflows.js';
import type { Database, Transaction } from '../../store/database.js';
import type { Delivery } from '../../store/messages/deliveries.js';
import { assessFailure } from '../conversation/failures.js';
import type { BatchItem, Decision } from './decision-context.js';
import { isOwed, relay } from './relay.js';
import type { RouterTables } from './tables.js';

type Tx = Transaction<RouterTables>;

const MAX_HANDLED_AT_ONCE = 200;

/** Ends a Trigger's wait with no decision: a report is relayed as written, and a request's author is told `why`. */
async function settleByCode(tx: Tx, trigger: Trigger, why: Words): Promise<void> {
  if ((await tx.deliveries.take(laneOf(trigger), [trigger])).length === 0) return;
  if (trigger.kind === 'request') await tx.outbox.say(trigger, notHandled(why));
  const instead = isOwed(trigger) ? await relay(tx, trigger) : undefined;
  await tx.triggers.record(trigger.id, { kind: 'settledByCode', why: why.en, instead });
}

/** `why` is for the records, and for the author of a request. Those of reports and candidates are told nothing. */
export function settleAllByCode(db: Database<RouterTables>, triggers: Trigger[], why: string): Promise<RoundResult> {
  return db.transaction(async (tx) => {
    for (const trigger of triggers) await settleByCode(tx, trigger, verbatim(why));
    return { next: 'round' };
  });
}

const saysNothing = ({ action, text }: Decision) =>
  action === 'ignore' || (!text && (action === 'remember' || action === 'forget'));

function acknowledgement(done: Decision[]): Words {
  const lines = done.flatMap(({ action, fact }) =>
    action === 'ignore' ? [] : action === 'forget' ? FORGOTTEN : willRemember(fact),
  );
  const distinct = [...new Map(lines.map((line) => [line.en, line])).values()];
  return distinct.length > 0 ? joinLines(distinct) : NO_ACTION;
}

/**
 * Finishes with a Trigger after the model's decisions. A request that the model skipped, or a refused decision, gets
 * one more try.
 */
export async function settleItem(tx: Tx, { trigger, done, refused }: BatchItem): Promise<void> {
  const { id, kind, omissions } = trigger;
  if (done.length === 0) {
    const why = refused[0] ? decisionRefused(refused[0].words) : NO_DECISION;
    if (omissions > 0 || kind === 'report' || (kind === 'candidate' && !refused[0])) {
      return settleByCode(tx, trigger, kind === 'request' ? askToRephrase(why) : why);
    }
    if (refused[0]) await tx.triggers.record(id, { kind: 'decisionRefused', why: refused[0].message });
    return tx.deliveries.countOmission(laneOf(trigger), id);
  }
  await tx.deliveries.take(laneOf(trigger), [trigger]);
  if (kind !== 'request') return;
  // The model's own reply may promise what was refused.
  if (refused[0]) await tx.outbox.say(trigger, partlyDone(refused[0].words));
  else if (done.every(saysNothing) && trigger.event !== ROUTINE_EVENT && !(await tx.outbox.hasExplainedApproving(id)))
    await tx.outbox.say(trigger, acknowledgement(done));
}

/** Reports go out without the model, and `tell` is given each request whose author has not heard of a delay. */
async function keepPeopleInformed(
  tx: Tx,
  { context }: Lane,
  problem: Words,
  tell: (request: Trigger, key: string) => Promise<unknown>,
) {
  for (const trigger of await tx.deliveries.awaitingNotice(context, MAX_HANDLED_AT_ONCE)) {
    await (trigger.report ? settleByCode(tx, trigger, problem) : tell(trigger, DELAY_KEY + trigger.id));
  }
}

function waitForBudget(db: Database<RouterTables>, lane: Lane, chat: string | null): Promise<RoundResult> {
  return db.transaction(async (tx) => {
    // An owner may have said "continue" since the check.
    const overrun = await tx.usage.overrun(await tx.settings.current(), accountOfChat(chat));
    if (!overrun) return { next: 'round' };
    if (lane.name !== ROUTER) return { next: 'pause' };
    await keepPeopleInformed(tx, lane, usedUp(overrun), async (request, key) => {
      const { thread, chat, author } = request;
      const question = `${onceKey(overrun)}:${author}`;
      const asksNow = await tx.outbox.say(request, await tx.budgetWaits.textFor(overrun, chat), { key: question });
      await (asksNow ? tx.outbox.skip(thread, key, question) : tx.outbox.say(request, WAITS_FOR_BUDGET, { key }));
      await tx.budgetWaits.askOwners(overrun, chat);
    });
    return { next: 'pause' };
  });
}

/** A round failed. Reports go out without the model; the rest waits, and the authors of requests are told so once. */
export function handleFailedRound(
  db: Database<RouterTables>,
  lane: Lane,
  batch: Delivery[],
  error: unknown,
): Promise<RoundResult> {
  if (error instanceof OverBudget) {
    const { speculative, peer } = error.overrun;
    return speculative || peer ? settleAllByCode(db, batch, error.message) : waitForBudget(db, lane, batch[0]!.chat);
  }
  // A batch that has failed before is not retried on the spot, since that would keep newer messages waiting.
  const retry = batch.every(({ failures }) => failures === 0);
  const { problem, final, suspect, retryAfterMs } = assessFailure(error, inContext(lane.name, lane.context), { retry });

  return db.transaction(async (tx) => {
    if (suspect) await tx.deliveries.countFailure(lane.name, batch);
    if (final) {
      const [alone, another] = batch;
      if (alone && !another) await settleByCode(tx, alone, problem);
      return { next: 'round' };
    }
    // The failure may be this one message's own, so those behind it do not wait for the pause.
    const others = suspect && !retry ? await tx.deliveries.pending(lane.name, MAX_HANDLED_AT_ONCE, lane.context) : [];
    if (others.some(({ failures }) => failures === 0)) return { next: 'round' };

    if (lane.name === ROUTER)
      await keepPeopleInformed(tx, lane, problem, (request, key) =>
        traitsOf(request.channel).open
          ? tx.outbox.skip(request.thread, key, 'its reaction')
          : tx.outbox.say(request, savedForLater(problem), { key }),
      );
    return { next: 'pause', retryAfterMs };
  });
}
