/**
 * Opening the embedded database only to ask for its format would slow every start. So a file in its folder names the
 * newest format for which it needs no upgrade. A missing or outdated file costs only that one opening.
 */
import { join } from 'node:path';
import { readIfThere, writeWhole } from '../../runtime/files.js';

export const formatFile = (folder: string): string => join(folder, 'super-agent-format');

export const notedFormat = (folder: string): number => Number(readIfThere(formatFile(folder))) || 0;

export const noteFormat = (folder: string, format: number): void => writeWhole(formatFile(folder), `${format}\n`);
