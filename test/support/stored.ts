/** What test/stored keeps of each format of the database. */
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const STORED = fileURLToPath(new URL('../stored', import.meta.url));
const MIGRATIONS = fileURLToPath(new URL('../../store/migrations', import.meta.url));

export interface Expected {
  /** The migrations that made the database, each with its SHA-256. */
  migrations: Record<string, string>;
  /** What the API answered, by path. */
  answers: Record<string, object>;
  /** A Ticket that waits for an answer, and one that is done. */
  waiting: { id: string; thread: string; trigger: string };
  done: { id: string; thread: string; trigger: string };
}

export function migrations(): Expected['migrations'] {
  const digest = (name: string) =>
    createHash('sha256')
      .update(readFileSync(join(MIGRATIONS, name)))
      .digest('hex');
  return Object.fromEntries(
    readdirSync(MIGRATIONS)
      .sort()
      .map((name) => [name, digest(name)]),
  );
}

export const newestFormat = (): number => parseInt(Object.keys(migrations()).at(-1)!, 10);

export const storedFormats = (): string[] => readdirSync(STORED).filter((name) => /^\d+$/.test(name));
