import { closeSync, openSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../domain/errors.js';
import { writeRecord } from '../../runtime/files.js';
import { type jobFiles, MAX_LOG_BYTES, type Overflow, TAIL_BYTES } from './folder.js';

const SAVE_INTERVAL_MS = 500;

/** Keeps output up to the log's limit. Past it the command goes on, and only the end of its output is kept. */
export class LogWriter {
  totalBytes = 0;
  private readonly fd: number;
  private tail = Buffer.alloc(0);
  private saving?: NodeJS.Timeout;

  /** A failed write calls `onFailure` and never throws, because an exception would end the runner's other Jobs too. */
  constructor(
    private readonly files: ReturnType<typeof jobFiles>,
    private readonly onFailure: () => void,
  ) {
    this.fd = openSync(files.log, 'a', 0o600);
  }

  write(chunk: Buffer): void {
    const room = MAX_LOG_BYTES - this.totalBytes;
    if (room > 0) this.toDisk(() => writeFileSync(this.fd, chunk.subarray(0, room)));
    this.totalBytes += chunk.length;
    this.tail = Buffer.concat([this.tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    if (this.totalBytes > MAX_LOG_BYTES) this.saving ??= setTimeout(() => this.flush(), SAVE_INTERVAL_MS);
  }

  flush(): void {
    if (!this.saving) return;
    clearTimeout(this.saving);
    this.saving = undefined;
    const overflow: Overflow = { totalBytes: this.totalBytes, tailBase64: this.tail.toString('base64') };
    this.toDisk(() => writeRecord(this.files.overflow, overflow));
  }

  close(): void {
    this.flush();
    closeSync(this.fd);
  }

  private toDisk(write: () => void): void {
    try {
      write();
    } catch (error) {
      console.error(`Could not write ${this.files.log}, so its command is ended: ${messageOf(error)}`);
      this.onFailure();
    }
  }
}
