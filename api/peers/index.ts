/** The routes for peers. They take only a peer's token, which no other route takes. */
import { raw, type Request, type RequestHandler, type Response } from 'express';
import { PEERS } from '../../domain/api/peers.js';
import { Problem } from '../../domain/errors.js';
import { MAX_FILE_BYTES } from '../../domain/messages/files.js';
import { agentCard } from '../../domain/peers/card.js';
import { peerId, peerWithId } from '../../domain/peers/peers.js';
import { MAX_OPEN_TASKS } from '../../domain/peers/tasks.js';
import { readerAs } from '../../domain/people/access.js';
import { apiUrl } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import type { Database } from '../../store/database.js';
import { bearerOf } from '../auth.js';
import { found } from '../problems.js';
import { sendFile } from '../routes/files.js';
import { mount, routes, serve } from '../serve.js';

/** Files grow by a third in JSON, and the rest is room for the text. */
const MAX_BODY_BYTES = MAX_FILE_BYTES * 1.4;
/** A peer can follow each of its tasks, and still make other calls. */
const MAX_CALLS_PER_PEER = 2 * MAX_OPEN_TASKS;

const nameIn = (response: Response) => response.locals.peer as string;

/** `stop` ends the calls that wait for a task, which would keep the server open. */
export function peerRoutes(db: Database, env: Environment) {
  const { read } = db;
  const calls = new Map<Response, AbortController>();

  /** Without SUPER_AGENT_URL, only the request shows by which name this server is reached. */
  const addressOf = ({ protocol, headers: { host } }: Request) =>
    (env.SUPER_AGENT_URL || !host ? apiUrl(env) : `${protocol}://${host}`) + PEERS.callAsPeer.path;

  async function authenticate({ headers }: Request): Promise<string> {
    const token = await read.tokens.find(bearerOf(headers), 'peer');
    const peer = token && peerWithId(await read.settings.current(), token.name);
    if (peer) return peer.name;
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
    const name = nameIn(response);
    if ([...calls.keys()].filter((each) => nameIn(each) === name).length >= MAX_CALLS_PER_PEER)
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
    await answerCall(db, request, response, {
      name: nameIn(response),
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
        const reader = readerAs({ id: peerId(nameIn(response)), role: 'peer' });
        await sendFile(read, found(await read.files.find(String(request.params.id), reader), 'file'), response);
      }),
    ),

    stop: () => calls.forEach((ending) => ending.abort()),
  };
}
