import { readFileSync } from 'node:fs';
import { built } from './installation.js';

/**
 * The version is read when the module loads, so that a process that outlives an update still reports the code that it
 * runs.
 */
export const VERSION = (JSON.parse(readFileSync(built('../package.json'), 'utf8')) as { version: string }).version;
