import { appendFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Disk } from './disk.js';

const MAX_BYTES = 100 * 1024 * 1024;

/**
 * The machine's own account of what was done on it, which holds even if the server's does not. One JSON object a line.
 */
export function audit({ home }: Disk, event: string, details: object): void {
  const file = join(home, 'audit.log');
  const at = new Date().toISOString();
  // Moved aside and never deleted, so that a flood of calls cannot push anything out.
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_BYTES) renameSync(file, `${file}.${at}`);
  appendFileSync(file, `${JSON.stringify({ at, event, ...details })}\n`, { mode: 0o600 });
}
