import { openSync, writeFileSync } from 'node:fs';
import { writeRecord } from '../../runtime/files.js';
import { type jobFiles, MAX_LOG_BYTES, type Overflow, TAIL_BYTES } from './folder.js';

const SAVE_INTERVAL_MS = 500;

/** Keeps output up to the log's limit. Past it the command goes on, and only the end of its output is kept. */
export class LogWriter {
  totalBytes = 0;
  private readonly fd: number;
  private tail = Buffer.alloc(0);
  private saving?: NodeJS.Timeout;

  constructor(private readonly files: ReturnType<typeof jobFiles>) {
    this.fd = openSync(files.log, 'a', 0o600);
  }

  write(chunk: Buffer): void {
    const room = MAX_LOG_BYTES - this.totalBytes;
    if (room > 0) writeFileSync(this.fd, chunk.subarray(0, room));
    this.totalBytes += chunk.length;
    this.tail = Buffer.concat([this.tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    if (this.totalBytes > MAX_LOG_BYTES) this.saving ??= setTimeout(() => this.flush(), SAVE_INTERVAL_MS);
  }

  flush(): void {
    if (!this.saving) return;
    clearTimeout(this.saving);
    this.saving = undefined;
    writeRecord(this.files.overflow, {
      totalBytes: this.totalBytes,
      tailBase64: this.tail.toString('base64'),
    } satisfies Overflow);
  }
}
