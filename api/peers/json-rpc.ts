/**
 * Carries one JSON-RPC call to the SDK's transport handler. The SDK's Express middleware is not used, because it does not
 * notice a client that leaves, sends no heartbeat, and prints errors past the log.
 */
import { A2A_VERSION_HEADER, formatSSEErrorEvent, formatSSEEvent, SSE_HEADERS } from '@a2a-js/sdk';
import { A2A_ERROR_CODE, toJsonRpcError } from '@a2a-js/sdk/errors';
import { JsonRpcTransportHandler, ServerCallContext, validateVersion } from '@a2a-js/sdk/server';
import type { Request, Response } from 'express';
import { z } from 'zod';
import { EVENTS_HEARTBEAT_MS } from '../../domain/changes.js';
import { messageOf, Problem } from '../../domain/errors.js';
import { peerHandler } from '../../intake/peers/handler.js';
import { parseParams } from '../../intake/peers/requests.js';
import { log } from '../../runtime/log.js';
import type { Database } from '../../store/database.js';
import { bytesIn } from '../routes/files.js';

interface Call {
  /** The peer's name. */
  name: string;
  url: string;
  signal: AbortSignal;
  /** Throws once the call's token has ended. */
  authenticate: () => Promise<unknown>;
}

type Failure = ReturnType<typeof toJsonRpcError>;
type Id = string | number | null;

const identified = z.object({ id: z.union([z.string(), z.number()]) });

/** The SDK would make a text of whatever is in these fields, and bytes of what is no base64. */
const part = z.object({
  text: z.string().nullish(),
  url: z.string().nullish(),
  raw: z
    .string()
    .regex(/^[\w+/\r\n-]*={0,2}\s*$/, 'expected base64')
    .nullish(),
});
const wellTyped = z.object({
  params: z.object({ message: z.object({ parts: z.array(part).max(1000) }).optional() }).optional(),
});

/** An error that is not the protocol's may quote the database, so the peer learns only that it may try again. */
function failure(id: Id, error: Failure) {
  if (error.code !== A2A_ERROR_CODE.INTERNAL_ERROR) return { jsonrpc: '2.0', id, error };
  log.error({ problem: error.message }, "A peer's call failed");
  const message = 'Super-agent could not serve this call. Send the same one again in a moment.';
  return { jsonrpc: '2.0', id, error: { code: error.code, message } };
}

function refuse(response: Response, id: Id, error: Failure): void {
  response.status(error.code === A2A_ERROR_CODE.INTERNAL_ERROR ? 503 : 200).json(failure(id, error));
}

/** An error ahead of the first event is an ordinary answer. */
async function sendEvents(response: Response, id: Id, events: AsyncIterable<unknown>, { authenticate }: Call) {
  // The heartbeat keeps proxies from closing a quiet stream.
  const heartbeat = setInterval(() => {
    authenticate().then(
      () => response.headersSent && !response.writableEnded && response.write(':\n\n'),
      () => response.destroy(),
    );
  }, EVENTS_HEARTBEAT_MS);
  try {
    for await (const event of events) {
      await authenticate();
      if (!response.headersSent) response.writeHead(200, { ...SSE_HEADERS, Connection: 'close' });
      response.write(formatSSEEvent(event));
    }
    response.end();
  } catch (error) {
    if (error instanceof Problem && !response.headersSent) throw error;
    const refusal =
      error instanceof Problem
        ? { code: A2A_ERROR_CODE.INVALID_REQUEST, message: error.message }
        : toJsonRpcError(error);
    if (response.headersSent) response.end(formatSSEErrorEvent(failure(id, refusal)));
    else refuse(response, id, refusal);
  } finally {
    clearInterval(heartbeat);
  }
}

export async function answerCall(db: Database, request: Request, response: Response, call: Call): Promise<void> {
  const { name, url, signal } = call;
  let body: Record<string, unknown>;
  try {
    body = JSON.parse(new TextDecoder().decode(bytesIn(request))) as typeof body;
  } catch (error) {
    const message = `The body is not JSON: ${messageOf(error)}`;
    return refuse(response, null, { code: A2A_ERROR_CODE.PARSE_ERROR, message });
  }

  const id = identified.safeParse(body).data?.id ?? null;
  const handler = peerHandler(db, name, { url, signal, urlOf: (file) => `${url}/files/${file.id}` });
  const context = new ServerCallContext({ requestedVersion: request.get(A2A_VERSION_HEADER) });
  try {
    validateVersion(context.requestedVersion, await handler.getAgentCard(), 'JSONRPC');
    parseParams(wellTyped, body);
  } catch (error) {
    return refuse(response, id, toJsonRpcError(error));
  }

  const answer = await new JsonRpcTransportHandler(handler).handle(body, context);
  if (Symbol.asyncIterator in answer) return sendEvents(response, id, answer, call);
  if (answer.error) return refuse(response, id, answer.error as Failure);
  // A call may have waited for days, and its token may have ended meanwhile.
  await call.authenticate();
  response.json(answer);
}
