import { createReadStream, createWriteStream, existsSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { type BackupRecord, backupRecord } from '../../domain/operations/backup.js';
import { hasCode, messageOf, Refusal } from '../../domain/errors.js';
import { syncPath } from '../../runtime/files.js';

/** The file appears only once it is whole and on disk. */
export async function writeArchive(file: string, records: AsyncIterable<BackupRecord>): Promise<void> {
  async function* lines() {
    for await (const record of records) yield `${JSON.stringify(record)}\n`;
    yield `${JSON.stringify({ kind: 'end' } satisfies BackupRecord)}\n`;
  }
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await pipeline(lines, createGzip(), createWriteStream(draft, { mode: 0o600, flush: true }));
    renameSync(draft, file);
    syncPath(dirname(file));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(`No backup was written to ${file} (${messageOf(error)}).`, { cause: error });
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

/** Node's readline would read far ahead, and break lines at characters that JSON leaves as they are. */
async function* linesOf(file: string): AsyncGenerator<string> {
  const text = createGunzip().setEncoding('utf8');
  const source = createReadStream(file).on('error', (error) => text.destroy(error));
  let begun = '';
  try {
    for await (const chunk of source.pipe(text) as AsyncIterable<string>) {
      const [first, ...rest] = chunk.split('\n');
      const lines = [begun + first!, ...rest];
      begun = lines.pop()!;
      yield* lines;
    }
  } finally {
    source.destroy();
  }
}

/** Damage may show only at the end, where gzip keeps its checksum. */
export async function* readArchive(file: string): AsyncGenerator<BackupRecord> {
  let last: BackupRecord | undefined;
  try {
    for await (const line of linesOf(file)) yield (last = backupRecord.parse(JSON.parse(line)));
    if (last?.kind !== 'end') throw new Error('it ends too early');
  } catch (cause) {
    if (hasCode(cause, 'ENOENT')) throw new Refusal(`There is no file ${file}; check the path.`);
    if (hasCode(cause, 'EACCES', 'EISDIR')) throw new Refusal(`Cannot read ${file} (${messageOf(cause)}).`);
    throw new Refusal(`${file} is damaged, or was not written by "super-agent backup"; use another copy.`, { cause });
  }
}
