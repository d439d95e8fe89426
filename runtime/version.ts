import { readFileSync } from 'node:fs';
import { built } from './installation.js';

/** Read at once, so that a process that outlives an update still says what it runs. */
export const VERSION = (JSON.parse(readFileSync(built('../package.json'), 'utf8')) as { version: string }).version;
