import { ApplicationFailure, Context } from '@temporalio/activity';
import { Unavailable } from '../../domain/errors.js';
import type { Words } from '../../domain/language.js';
import { log } from '../../runtime/log.js';
import { DiskFull, StoreUnavailable } from '../../store/sql.js';
import { isFinal, ModelError, retryDelayMs } from '../model/errors.js';
import { retryLater } from '../retry-later.js';
import { modelProblem, ownFault } from './failure-texts.js';
import { Superseded } from './turn.js';

const ATTEMPTS_AT_INTERNAL_ERROR = 4;

export interface FailureAssessment {
  /** One sentence for the person. */
  problem: Words;
  /** Whether trying again would fail again. If not, the work should wait. */
  final: boolean;
  /** The request's own content may have caused the failure. */
  suspect: boolean;
  retryAfterMs?: number;
}

/** With a fallback, the work can go on as soon as either model allows it. */
function soonestRetryMs({ retryAfterMs, inPlaceOf }: ModelError): number | undefined {
  return inPlaceOf ? Math.min(retryAfterMs ?? 0, inPlaceOf.retryAfterMs ?? 0) : retryAfterMs;
}

/** Throws if Temporal should simply try the activity again; otherwise says what the failure amounts to. */
export function assessFailure(error: unknown, conversation: string, { retry = true } = {}): FailureAssessment {
  const { info, cancellationSignal } = Context.current();
  cancellationSignal.throwIfAborted();
  // A PostgreSQL server with a full disk answers reads, so each attempt gets as far as paying for a model call.
  if (error instanceof DiskFull) throw retryLater(new Unavailable(error.message));
  if (error instanceof StoreUnavailable || error instanceof Superseded) throw error;

  if (!(error instanceof ModelError)) {
    if (info.attempt < ATTEMPTS_AT_INTERNAL_ERROR) throw error;
    log.error({ err: error, conversation }, 'Gave up on a step');
    return { problem: ownFault(error), final: true, suspect: true };
  }

  const delayMs = retry ? retryDelayMs(error, info.attempt) : undefined;
  if (delayMs !== undefined) {
    throw ApplicationFailure.create({ type: `model-${error.fault}`, message: error.message, nextRetryDelay: delayMs });
  }
  log.warn({ conversation, fault: error.fault }, error.message);
  // A request that only the fallback refuses is not given up: it waits for the first model.
  const cause = (isFinal(error) && error.inPlaceOf) || error;
  const { fault } = cause;
  const retryAfterMs = soonestRetryMs(cause);
  const final = isFinal(cause);
  return {
    // The first model's error may be that of an earlier request, from anyone.
    problem: modelProblem(cause, cause === error ? error.inFull : undefined),
    final,
    suspect: final || fault === 'broken' || fault === 'stalled',
    retryAfterMs,
  };
}
