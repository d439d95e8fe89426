import { Refusal } from '../../domain/errors.js';
import { log } from '../../runtime/log.js';

/** For a `catch` where doing without is better than failing. */
export const orElse =
  <T>(instead: T) =>
  (error: unknown): T => {
    if (!(error instanceof Refusal)) throw error;
    log.debug(error.message);
    return instead;
  };
