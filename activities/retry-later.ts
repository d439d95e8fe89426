import { ApplicationFailure, Context } from '@temporalio/activity';
import { Unavailable } from '../domain/errors.js';

const LONGEST_RETRY_MS = 60_000;

/** Has Temporal try again, less and less often, and not before the service allows. */
export function retryLater({ message, retryAfterMs = 0 }: Unavailable): ApplicationFailure {
  const backoffMs = Math.min(500 * 2 ** Context.current().info.attempt, LONGEST_RETRY_MS);
  return ApplicationFailure.create({
    type: 'unavailable',
    message,
    nextRetryDelay: Math.ceil(Math.max(backoffMs, retryAfterMs)),
  });
}
