/** The SQLite file in which the embedded Temporal keeps its state. */
import { constants, copyFileSync, existsSync, mkdtempSync, renameSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { type Environment, inHome } from '../../runtime/environment.js';

export const temporalFile = (env: Environment): string => inHome(env, 'temporal.db');

/** The newest changes are in the second file, SQLite's write-ahead log. */
const SUFFIXES = ['', '-wal'];

/** SQLite's words for a damaged file. Those for a lock, a full disk or a failed read are different. */
export const SQLITE_DAMAGE =
  /file is not a database|database disk image is malformed|malformed database schema|unsupported file format/;

/**
 * Temporal makes its tables only if there is no file, so one that is empty, or whose making was cut short, never works.
 * These are the first table that it reads and the last that it makes.
 */
const TABLES = ['namespaces', 'executions_visibility'];

async function damageInCopy(copy: string): Promise<string | undefined> {
  const { default: sqlite } = await import('node-sqlite3-wasm');
  const db = new sqlite.Database(copy, { fileMustExist: true });
  try {
    // This build of SQLite has no shared memory, and so reads a write-ahead log only in this mode.
    db.exec('PRAGMA locking_mode = EXCLUSIVE');
    const verdict = db.get('PRAGMA integrity_check(1)')!.integrity_check as string;
    if (verdict !== 'ok') return oneLine(verdict.replace('*** in database main ***', ''), 200);
    const missing = TABLES.find((table) => !db.get('SELECT 1 FROM sqlite_schema WHERE name = ?', table));
    return missing && `it has no table "${missing}"`;
  } catch (error) {
    if (SQLITE_DAMAGE.test(messageOf(error))) return oneLine(messageOf(error), 200);
    throw error;
  } finally {
    db.close();
  }
}

const versionOf = (file: string): string =>
  SUFFIXES.map((suffix) => statSync(file + suffix, { throwIfNoEntry: false }))
    .map((info) => `${info?.mtimeMs} ${info?.size}`)
    .join();

/**
 * What SQLite finds wrong with the file, if anything. It reads a copy, so the file is neither changed nor locked. Throws
 * if the file cannot be examined, which is no sign of damage.
 */
export async function findDamage(file: string): Promise<string | undefined> {
  if (!existsSync(file)) return undefined;
  const folder = mkdtempSync(join(tmpdir(), 'super-agent-'));
  try {
    const copy = join(folder, 'copy.db');
    const version = versionOf(file);
    for (const suffix of SUFFIXES.filter((each) => existsSync(file + each)))
      copyFileSync(file + suffix, copy + suffix, constants.COPYFILE_FICLONE);
    // A copy that was made while Temporal wrote would look damaged.
    return versionOf(file) === version ? await damageInCopy(copy) : undefined;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Moves the file out of Temporal's way, in place of one that was set aside before, and returns its new path. */
export function setAside(file: string): string {
  const aside = `${file}.damaged`;
  for (const suffix of SUFFIXES) {
    rmSync(aside + suffix, { force: true });
    if (existsSync(file + suffix)) renameSync(file + suffix, aside + suffix);
  }
  rmSync(`${file}-shm`, { force: true });
  return aside;
}
