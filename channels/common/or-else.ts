import { Refusal } from '../../domain/errors.js';
import { log } from '../../runtime/log.js';

/** Makes a `catch` handler that logs a Refusal and returns `instead`. Other errors are thrown again. */
export const orElse =
  <T>(instead: T) =>
  (error: unknown): T => {
    if (!(error instanceof Refusal)) throw error;
    log.debug(error.message);
    return instead;
  };
