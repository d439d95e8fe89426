import { ApplicationFailure, Context } from '@temporalio/activity';
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { log } from '../../runtime/log.js';
import { StoreUnavailable } from '../../store/sql.js';
import { ModelError, type ModelFault } from '../model/errors.js';
import { Superseded } from './turn.js';

/** How often Temporal tries a step before the workflow pauses or the work is given up. */
const ATTEMPTS: Record<ModelFault, number> = { setup: 1, overflow: 1, rejected: 1, stalled: 2, busy: 4, broken: 4 };
const ATTEMPTS_AT_OWN_FAULT = 4;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 10_000;

export interface Setback {
  /** One sentence for the person. */
  problem: string;
  /** Trying again would fail again. Otherwise the work should wait. */
  final: boolean;
  /** What was sent may be the cause. */
  suspect: boolean;
  retryAfterMs?: number;
}

/** Throws if Temporal should simply try the activity again; otherwise says what the failure amounts to. */
export function assess(error: unknown, conversation: string, { retry = true } = {}): Setback {
  const { info, cancellationSignal } = Context.current();
  cancellationSignal.throwIfAborted();
  if (error instanceof StoreUnavailable || error instanceof Superseded) throw error;

  if (!(error instanceof ModelError)) {
    if (info.attempt < ATTEMPTS_AT_OWN_FAULT) throw error;
    log.error({ err: error, conversation }, 'Gave up on a step');
    const problem = `Super-agent ran into a fault of its own (${oneLine(messageOf(error), 200)}); its worker log has the details.`;
    return { problem, final: true, suspect: true };
  }

  const { fault, message, retryAfterMs } = error;
  const delayMs = retryAfterMs ?? FIRST_RETRY_MS * 2 ** (info.attempt - 1);
  if (retry && info.attempt < ATTEMPTS[fault] && delayMs <= LONGEST_RETRY_MS) {
    throw ApplicationFailure.create({ type: `model-${fault}`, message, nextRetryDelay: delayMs });
  }
  log.warn({ conversation, fault }, message);
  const final = fault === 'overflow' || fault === 'rejected';
  return { problem: message, final, suspect: final || fault === 'broken' || fault === 'stalled', retryAfterMs };
}
