/**
 * Serves PGlite's one session to many `pg` connections. A connection keeps the session from its first message until it
 * is idle again, so that no one's query can land inside another's, or inside another's transaction. The published
 * pglite-socket takes turns message by message, which lets one client's Bind meet another client's Parse.
 */
import { createServer, type Server, type Socket } from 'node:net';
import type { PGlite } from '@electric-sql/pglite';
import { Mutex } from 'async-mutex';
import { messageOf } from '../../domain/errors.js';
import { log } from '../../runtime/log.js';

/** Query and Sync: the messages after which a client waits for the server. */
const ENDS_REQUEST = ['Q', 'S'].map((type) => type.charCodeAt(0));
const LENGTH_BYTES = 4;
/** A frozen client must not hold up the others for ever. */
const IDLE_IN_TRANSACTION_MS = 30_000;

/** PGlite has no background processes. Without these its log, and its busy tables, would grow for ever. */
const CHORES_EVERY_MS = { CHECKPOINT: 300_000, 'VACUUM (ANALYZE)': 3_600_000 };

/** Nor does it notice that a table has outgrown the plans of prepared statements. */
const REQUESTS_PER_PLAN = 5000;

const PARSE = 'P'.charCodeAt(0);
const PARSE_COMPLETE = Buffer.from([0x31, 0, 0, 0, 4]);
const HEADER_BYTES = 1 + LENGTH_BYTES;

/** Every connection prepares its statements, but the session can have each only once. The same name means the same text. */
function sharingStatements(db: PGlite): (request: Buffer) => Promise<Uint8Array> {
  const prepared = new Set<string>();
  return async (request) => {
    const name = request[0] === PARSE && request.toString('latin1', HEADER_BYTES, request.indexOf(0, HEADER_BYTES));
    if (name && prepared.has(name))
      return Buffer.concat([PARSE_COMPLETE, await db.execProtocolRaw(request.subarray(1 + request.readUInt32BE(1)))]);
    const response = await db.execProtocolRaw(request);
    if (name && [...messageTypes(response)].includes(PARSE_COMPLETE[0]!)) prepared.add(name);
    return response;
  };
}

function* messageTypes(response: Uint8Array): Generator<number> {
  const bytes = Buffer.from(response);
  for (let at = 0; at < bytes.length; at += 1 + bytes.readUInt32BE(at + 1)) yield bytes[at]!;
}

/** Groups a connection's bytes into whole requests. The first, the startup message, has no type byte. */
async function* requests(socket: Socket): AsyncGenerator<Buffer> {
  let buffer = Buffer.alloc(0);
  let typeBytes = 0;
  let offset = 0;
  for await (const chunk of socket as AsyncIterable<Buffer>) {
    buffer = Buffer.concat([buffer, chunk]);
    while (buffer.length >= offset + typeBytes + LENGTH_BYTES) {
      const end = offset + typeBytes + buffer.readUInt32BE(offset + typeBytes);
      if (buffer.length < end) break;
      const complete = typeBytes === 0 || ENDS_REQUEST.includes(buffer.readUInt8(offset));
      typeBytes = 1;
      offset = complete ? 0 : end;
      if (!complete) continue;
      yield buffer.subarray(0, end);
      buffer = buffer.subarray(end);
    }
  }
}

export function servePglite(db: PGlite, chores = CHORES_EVERY_MS): Server {
  const session = new Mutex();
  const execute = sharingStatements(db);
  let served = 0;
  const timers = Object.entries(chores).map(([chore, everyMs]) =>
    setInterval(() => void session.runExclusive(() => db.exec(chore)), everyMs).unref(),
  );

  async function serve(socket: Socket): Promise<void> {
    let release: (() => void) | undefined;
    socket.on('timeout', () => socket.destroy(new Error('it sat idle in a transaction')));
    try {
      for await (const request of requests(socket)) {
        release ??= await session.acquire();
        socket.write(await execute(request));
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
