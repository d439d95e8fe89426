/**
 * Serves PGlite's one session to many `pg` connections. A connection keeps the session from its first message until it
 * is idle again, so that no one's query can land inside another's, or inside another's transaction. The published
 * pglite-socket takes turns message by message, which lets one client's Bind meet another client's Parse.
 *
 * The session's notifications go to every connection that has run LISTEN, whatever channel it named: the store uses one.
 */
import { createServer, type Server, type Socket } from 'node:net';
import type { PGlite } from '@electric-sql/pglite';
import { Mutex } from 'async-mutex';
import { messageOf } from '../../domain/errors.js';
import { log } from '../../runtime/log.js';
import {
  isNotification,
  LISTEN_COMPLETE,
  PARSE_COMPLETE,
  requests,
  splitMessages,
  statementParsedBy,
  withoutFirstMessage,
} from './postgres-protocol.js';

/** A frozen client must not hold up the others for ever. */
const IDLE_IN_TRANSACTION_MS = 30_000;

/** PGlite has no background processes. Without these its log, and its busy tables, would grow for ever. */
const CHORES_EVERY_MS = { CHECKPOINT: 300_000, 'VACUUM (ANALYZE)': 3_600_000 };

/** Nor does PGlite notice that a table has outgrown the plans of prepared statements. */
const REQUESTS_PER_PLAN = 5000;

/** A listener that has stopped reading is disconnected, so that its notifications cannot fill the memory. */
const MAX_UNREAD_BYTES = 1_000_000;

/** Every connection prepares its statements, but the session can have each only once. The same name means the same text. */
function sharingStatements(db: PGlite): (request: Buffer) => Promise<Buffer[]> {
  const prepared = new Set<string>();
  return async (request) => {
    const name = statementParsedBy(request);
    if (name && prepared.has(name))
      return [PARSE_COMPLETE, ...splitMessages(await db.execProtocolRaw(withoutFirstMessage(request)))];
    const response = splitMessages(await db.execProtocolRaw(request));
    if (name && response.some((message) => message.equals(PARSE_COMPLETE))) prepared.add(name);
    return response;
  };
}

export function servePglite(db: PGlite, chores = CHORES_EVERY_MS): Server {
  const session = new Mutex();
  const execute = sharingStatements(db);
  const listeners = new Set<Socket>();
  let served = 0;
  const timers = Object.entries(chores).map(([chore, everyMs]) =>
    setInterval(() => void session.runExclusive(() => db.exec(chore)), everyMs).unref(),
  );

  /** PGlite puts notifications into its response to whichever connection has committed. */
  function respond(socket: Socket, response: Buffer[]): void {
    socket.write(Buffer.concat(response.filter((message) => !isNotification(message))));
    if (response.some((message) => message.equals(LISTEN_COMPLETE))) listeners.add(socket);
    const notifications = Buffer.concat(response.filter(isNotification));
    if (notifications.length === 0) return;
    for (const listener of listeners) {
      if (listener.writableLength > MAX_UNREAD_BYTES) listener.destroy(new Error('it does not read its notifications'));
      else listener.write(notifications);
    }
  }

  async function serve(socket: Socket): Promise<void> {
    let release: (() => void) | undefined;
    socket.on('timeout', () => socket.destroy(new Error('it sat idle in a transaction')));
    try {
      for await (const request of requests(socket)) {
        release ??= await session.acquire();
        respond(socket, await execute(request));
        if (++served % REQUESTS_PER_PLAN === 0) void session.runExclusive(() => db.exec('DISCARD PLANS'));
        const inTransaction = db.isInTransaction();
        socket.setTimeout(inTransaction ? IDLE_IN_TRANSACTION_MS : 0);
        if (inTransaction) continue;
        release();
        release = undefined;
      }
    } catch (error) {
      log.warn({ problem: messageOf(error) }, 'Lost a client of the database');
    } finally {
      listeners.delete(socket);
      socket.destroy();
      if (release) {
        // If this fails the session is beyond repair, and the rejection ends the process so that it is restarted.
        await db.exec('ROLLBACK');
        release();
      }
    }
  }

  return createServer((socket) => void serve(socket)).on('close', () => timers.forEach(clearInterval));
}
