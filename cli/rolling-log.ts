import { appendFileSync, renameSync, statSync } from 'node:fs';
import { messageOf } from '../domain/errors.js';

const MAX_LOG_BYTES = 20 * 1024 * 1024;

/**
 * Appends to a file, and keeps one full predecessor beside it. What cannot be written, as on a full disk, is dropped, and
 * the log says so once it can be written again. The file is never held open, so deleting it frees its space.
 */
export function rollingLog(file: string, tell: (line: string) => void): (chunk: Buffer) => void {
  let lostBytes = 0;

  function append(data: Buffer): void {
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(file, `${file}.1`);
    appendFileSync(file, data, { mode: 0o600 });
  }

  return (chunk) => {
    try {
      const gap = lostBytes > 0 ? `\n[Up to ${lostBytes} bytes of this log could not be written.]\n` : '';
      append(Buffer.concat([Buffer.from(gap), chunk]));
      lostBytes = 0;
    } catch (error) {
      if (lostBytes === 0) tell(`Cannot write ${file} for now (${messageOf(error)}).`);
      lostBytes += chunk.length;
    }
  };
}
