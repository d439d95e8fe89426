/** The routes for peers. They take only a peer's token, which no other route takes. */
import { raw, type Request, type RequestHandler, type Response } from 'express';
import { PEERS } from '../../domain/api/peers.js';
import { Problem } from '../../domain/errors.js';
import { MAX_FILE_BYTES } from '../../domain/messages/files.js';
import { agentCard } from '../../domain/peers/card.js';
import { peerId, peerWithId } from '../../domain/peers/peers.js';
import { MAX_OPEN_TASKS } from '../../domain/peers/tasks.js';
import { readerAs } from '../../domain/people/access.js';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import { apiUrl } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import type { Database, Spaces } from '../../store/database.js';
import { bearerOf } from '../auth.js';
import { found } from '../problems.js';
import { sendFile } from '../routes/files.js';
import { mount, routes, serve } from '../serve.js';

/** Files grow by a third in JSON, and the rest is room for the text. */
const MAX_BODY_BYTES = MAX_FILE_BYTES * 1.4;
/** A peer can follow each of its tasks, and still make other calls. */
const MAX_CALLS_PER_PEER = 2 * MAX_OPEN_TASKS;

/** A peer, with the store of the one space that its token is for. */
interface Caller {
  name: string;
  db: Database;
}

const callerIn = (response: Response) => response.locals.peer as Caller;

/** `stop` ends the calls that wait for a task, which would keep the server open. */
export function peerRoutes(spaces: Spaces, env: Environment) {
  const { read } = spaces.first;
  const calls = new Map<Response, AbortController>();

  /** Without SUPER_AGENT_URL, only the request shows by which name this server is reached. */
  const addressOf = ({ protocol, headers: { host } }: Request) =>
    (env.SUPER_AGENT_URL || !host ? apiUrl(env) : `${protocol}://${host}`) + PEERS.callAsPeer.path;

  async function authenticate({ headers }: Request): Promise<Caller> {
    const token = await read.tokens.findAnywhere(bearerOf(headers), 'peer');
    const db = spaces.get(token?.space ?? FIRST_SPACE);
    const peer = token && peerWithId(await db.read.settings.current(), token.name);
    if (peer) return { name: peer.name, db };
    throw new Problem(
      401,
      'A peer\'s token is needed, and this is none, or it has ended. An owner makes one with "super-agent token add NAME --peer".',
    );
  }

  const requirePeer: RequestHandler = async (request, response, next) => {
    response.locals.peer = await authenticate(request);
    next();
  };

  /** A call counts from before its body is read, since that may be large. */
  const admitCall: RequestHandler = (_request, response, next) => {
    const { name, db } = callerIn(response);
    if (
      [...calls.keys()].map(callerIn).filter((each) => each.name === name && each.db === db).length >=
      MAX_CALLS_PER_PEER
    )
      throw new Problem(429, `You have ${MAX_CALLS_PER_PEER} calls open already; close some streams.`);
    // The client may have left while its token was looked up.
    if (response.closed) return;
    const ending = new AbortController();
    calls.set(response, ending);
    response.on('close', () => {
      calls.delete(response);
      ending.abort();
    });
    next();
  };

  const call: RequestHandler = async (request, response) => {
    const { answerCall } = await import('./json-rpc.js');
    const { name, db } = callerIn(response);
    await answerCall(db, request, response, {
      name,
      url: addressOf(request),
      signal: calls.get(response)?.signal ?? AbortSignal.abort(),
      authenticate: () => authenticate(request),
    });
  };

  return {
    routes: routes(
      serve(PEERS.getAgentCard, async ({ request }) => {
        const { name } = await read.settings.current();
        return agentCard(name, addressOf(request));
      }),

      mount(PEERS.callAsPeer, requirePeer, admitCall, raw({ limit: MAX_BODY_BYTES, type: () => true }), call),

      mount(PEERS.getFileAsPeer, requirePeer, async (request, response) => {
        const { name, db } = callerIn(response);
        const reader = readerAs({ id: peerId(name), role: 'peer' });
        await sendFile(db.read, found(await db.read.files.find(String(request.params.id), reader), 'file'), response);
      }),
    ),

    stop: () => calls.forEach((ending) => ending.abort()),
  };
}
