import { once } from 'node:events';
import { closeSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../domain/errors.js';
import { SOCKET_NAME, socketFolder } from '../../runtime/database-address.js';
import { isDiskNearlyFull } from '../../runtime/disk-space.js';
import { type Environment, inHome } from '../../runtime/environment.js';
import { lock } from '../../runtime/lock.js';
import { log } from '../../runtime/log.js';
import { createPglite, openPglite } from './pglite.js';
import { servePglite } from './pglite-server.js';

/** PGlite does not lock its folder, and two processes in it lose rows without a word. */
function lockFolder(env: Environment): { folder: string; held: number } {
  const held = lock(inHome(env, 'database.lock'));
  if (held === undefined) {
    throw new Refusal(
      `Another process has the database in ${env.SUPER_AGENT_HOME} open; stop it, or set SUPER_AGENT_HOME to another folder.`,
    );
  }
  return { folder: inHome(env, 'database'), held };
}

/** Run in a process of its own, which then exits: making a database takes four times the memory of running one. */
export function createDatabase(env: Environment): Promise<void> {
  return createPglite(lockFolder(env).folder);
}

/**
 * PostgreSQL aborts when it cannot write its log or a checkpoint, and recovers at its next start. PGlite swallows the
 * abort and then hangs, so the process has to end on the spot.
 */
function exitOnAbort(folder: string): never {
  const cause = isDiskNearlyFull(folder) ? 'its disk is full' : 'it could not go on safely';
  log.fatal({ folder }, `The database has stopped, because ${cause}. What it had committed is kept.`);
  process.exit(1);
}

export async function startDatabase(env: Environment) {
  const { folder, held } = lockFolder(env);
  const db = await openPglite(folder).catch((cause: unknown) => {
    if (!isDiskNearlyFull(folder)) throw cause;
    throw new Refusal(`The database cannot open, because the disk of ${folder} is full; free some space.`, { cause });
  });
  db.Module.onAbort = () => exitOnAbort(folder);
  const socket = join(socketFolder(env), SOCKET_NAME);
  rmSync(socket, { force: true });
  const server = servePglite(db).listen(socket);
  await once(server, 'listening');
  return {
    async stop() {
      server.close();
      await db.close();
      closeSync(held);
    },
  };
}
