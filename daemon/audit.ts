import { appendFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Disk } from './disk.js';

const MAX_BYTES = 100 * 1024 * 1024;

/**
 * Appends one JSON line to the machine's audit log, which the owner can trust even if the server's records are wrong.
 */
export function audit({ home }: Disk, event: string, details: object): void {
  const file = join(home, 'audit.log');
  const at = new Date().toISOString();
  // A full log is renamed and never deleted, so that a flood of calls cannot erase earlier entries.
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_BYTES) renameSync(file, `${file}.${at}`);
  appendFileSync(file, `${JSON.stringify({ at, event, ...details })}\n`, { mode: 0o600 });
}
