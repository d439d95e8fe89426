import { randomBytes } from 'node:crypto';
import {
  closeSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { hasCode } from '../domain/errors.js';

export function privateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

export function readIfThere(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

/** Reads JSON without checking its shape, so it is only for records that this program wrote itself. */
export function readRecord<T>(file: string): T | undefined {
  const text = readIfThere(file);
  return text === undefined ? undefined : (JSON.parse(text) as T);
}

export function syncPath(path: string): void {
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

function writeThen(file: string, content: string, place: (from: string, to: string) => void): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode: 0o600, flush: true });
    place(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
  syncPath(dirname(file));
}

/** After a crash or a power cut the file is there whole, or as it was before. */
export function writeWhole(file: string, content: string): void {
  writeThen(file, content, renameSync);
}

export function writeRecord(file: string, record: unknown): void {
  writeWhole(file, JSON.stringify(record));
}

/** A random value that is made once. Processes that race to make it all get the same one. */
export function persistentSecret(file: string): string {
  if (readIfThere(file) === undefined) {
    privateFolder(dirname(file));
    try {
      writeThen(file, `${randomBytes(24).toString('hex')}\n`, linkSync);
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
    }
  }
  return readFileSync(file, 'utf8').trim();
}
