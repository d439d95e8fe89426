import { createWriteStream, existsSync, renameSync, statSync, type WriteStream } from 'node:fs';

const MAX_LOG_BYTES = 20 * 1024 * 1024;

/** Appends to a file, and keeps one full predecessor beside it. */
export function rollingLog(file: string): (chunk: Buffer) => void {
  let stream: WriteStream | undefined;
  let size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  return (chunk) => {
    if (size > MAX_LOG_BYTES && existsSync(file)) {
      stream?.end();
      renameSync(file, `${file}.1`);
      [stream, size] = [undefined, 0];
    }
    stream ??= createWriteStream(file, { flags: 'a', mode: 0o600 }).on('error', (error) =>
      console.error(`Cannot write ${file}: ${error.message}`),
    );
    stream.write(chunk);
    size += chunk.length;
  };
}
