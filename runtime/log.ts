import { pino } from 'pino';

/** JSON lines on standard error. Under `start`, each part's go to a file in the home. */
export const log = pino({ base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
