import { AsyncLocalStorage } from 'node:async_hooks';
import { pino } from 'pino';
import { type Redact, redactShapes } from '../domain/secrets.js';

let redact: Redact = (text) => text;

export function redactInLogs(known: Redact): void {
  redact = known;
}

export const withoutSecrets: Redact = (text) => redactShapes(redact(text));

/** The ids of the work in hand. Every line that is logged in its course carries them. */
export const logContext = new AsyncLocalStorage<object>();

/** JSON lines on standard error. Under `start`, each part's go to a file in the home. */
export const log = pino(
  {
    base: undefined,
    mixin: () => ({ ...logContext.getStore() }),
    timestamp: pino.stdTimeFunctions.isoTime,
    // PostgreSQL's errors quote the row or the value that was refused in these fields.
    redact: ['err.detail', 'err.where'],
    hooks: { streamWrite: withoutSecrets },
  },
  process.stderr,
);
