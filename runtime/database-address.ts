import { createHash } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { Refusal } from '../domain/errors.js';
import { type Environment, inHome } from './environment.js';
import { privateFolder } from './files.js';

export const SOCKET_NAME = '.s.PGSQL.5432';
/** The smaller of the limits of Linux and macOS. */
const MAX_SOCKET_PATH_BYTES = 103;

/** The embedded database has no authentication, so its socket's folder must be private. */
export function socketFolder(env: Environment): string {
  const usual = inHome(env, 'run');
  const fits = Buffer.byteLength(`${usual}/${SOCKET_NAME}`) <= MAX_SOCKET_PATH_BYTES;
  const folder = privateFolder(
    fits ? usual : `/tmp/super-agent-${createHash('sha256').update(usual).digest('hex').slice(0, 16)}`,
  );
  const { uid, mode } = lstatSync(folder);
  if (uid !== process.getuid?.() || (mode & 0o077) !== 0) {
    throw new Refusal(`${folder} must be a folder that only you can open; remove it and start again.`);
  }
  return folder;
}

export function databaseUrl(env: Environment): string {
  return (
    env.DATABASE_URL ?? `postgres://postgres@/postgres?sslmode=disable&host=${encodeURIComponent(socketFolder(env))}`
  );
}
