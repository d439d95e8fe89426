/** What code does when the Router's model does not: every request still ends in something that its author can see. */
import { ROUTER, type Trigger } from '../../domain/triggers.js';
import type { RoundResult } from '../../domain/workflows.js';
import type { Transaction } from '../../store/database.js';
import type { Delivery } from '../../store/deliveries.js';
import type { Setback } from '../conversation/setbacks.js';
import type { Case } from './decisions.js';
import { isOwed, relay } from './relay.js';
import type { RouterTables } from './tables.js';

type Tx = Transaction<RouterTables>;

const DELAY_KEY = 'delay:';
const MAX_HANDLED_AT_ONCE = 200;

/** Ends a Trigger's wait with no decision: a report is relayed as written, and a request's author is told `why`. */
export async function settleByCode(tx: Tx, trigger: Trigger, why: string): Promise<void> {
  if (!(await tx.deliveries.stillPending(ROUTER, [trigger.id])).has(trigger.id)) return;
  await tx.deliveries.remove(ROUTER, [trigger.id]);
  const owed = await isOwed(tx, trigger);
  if (owed) await relay(tx, trigger);
  if (trigger.kind === 'request')
    await tx.outbox.say(trigger.thread, `I could not handle this message, and have done nothing about it. ${why}`);
  await tx.triggers.record(trigger.id, `${owed ? 'relayed by code' : 'not acted on'}: ${why}`);
}

/** Closes a case after the model's decisions. A request that it passed over is put to it once more. */
export async function closeCase(tx: Tx, { trigger, done, refused }: Case, omissions: number): Promise<void> {
  if (done.length === 0) {
    if (trigger.kind === 'request' && omissions === 0) return tx.deliveries.countOmission(trigger.id);
    const why = refused[0] ? `The model's decision was refused: ${refused[0]}.` : 'The model made no decision on it.';
    return settleByCode(tx, trigger, trigger.kind === 'request' ? `${why} Please put it another way.` : why);
  }
  await tx.deliveries.remove(ROUTER, [trigger.id]);
  if (trigger.kind !== 'request') return;
  // The model's own reply may promise what was refused.
  if (refused[0]) await tx.outbox.say(trigger.thread, `Part of that was not done: ${refused[0]}.`);
  else if (done.every(({ action }) => action === 'ignore'))
    await tx.outbox.say(trigger.thread, 'Noted. I took no action on this.');
}

/** The model failed on a batch. Reports go out without it; requests wait, and their authors are told so once. */
export async function copeWithout(
  tx: Tx,
  batch: Delivery[],
  { problem, final, suspect, retryAfterMs }: Setback,
): Promise<RoundResult> {
  if (suspect) await tx.deliveries.countFailure(batch.map(({ id }) => id));
  if (final) {
    const [alone, another] = batch;
    if (alone && !another) await settleByCode(tx, alone, problem);
    return { next: 'round' };
  }
  const waiting = await tx.deliveries.awaitingWord(DELAY_KEY, MAX_HANDLED_AT_ONCE);
  for (const trigger of waiting) {
    if (trigger.report) await settleByCode(tx, trigger, problem);
    else
      await tx.outbox.say(
        trigger.thread,
        `Your message is saved, and I will get to it once the model answers. ${problem}`,
        DELAY_KEY + trigger.id,
      );
  }
  return { next: 'pause', retryAfterMs };
}
