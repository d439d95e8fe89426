import { ApplicationFailure, Context } from '@temporalio/activity';
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { log } from '../../runtime/log.js';
import { StoreUnavailable } from '../../store/sql.js';
import { isFinal, ModelError, retryDelayMs } from '../model/errors.js';
import { Superseded } from './turn.js';

const ATTEMPTS_AT_OWN_FAULT = 4;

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
    const problem = `Super-agent ran into a fault of its own (${oneLine(messageOf(error), 200)}); the Temporal worker's log has the details.`;
    return { problem, final: true, suspect: true };
  }

  const delayMs = retry ? retryDelayMs(error, info.attempt) : undefined;
  if (delayMs !== undefined) {
    throw ApplicationFailure.create({ type: `model-${error.fault}`, message: error.message, nextRetryDelay: delayMs });
  }
  log.warn({ conversation, fault: error.fault }, error.message);
  // What only the fallback cannot take is no reason to give up: the work waits for the model of choice.
  const cause = (isFinal(error) && error.inPlaceOf) || error;
  const { fault, message, retryAfterMs } = cause;
  const final = isFinal(cause);
  return { problem: message, final, suspect: final || fault === 'broken' || fault === 'stalled', retryAfterMs };
}
