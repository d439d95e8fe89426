/** As much of gRPC's framing as unary calls need. A gRPC server library could not share its port with the HTTP routes. */
import type { Http2ServerRequest, Http2ServerResponse } from 'node:http2';
import { gunzipSync } from 'node:zlib';

export const STATUS = { invalid: 3, denied: 7, tooLarge: 8, unavailable: 14, unauthenticated: 16 };

export class GrpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** Each message begins with a flag for compression, and its length. */
const PREFIX_BYTES = 5;
/** Daemons send only ids over gRPC, so this is ample. */
const MAX_MESSAGE_BYTES = 256 * 1024;
const UNITS_MS: Record<string, number> = { H: 3_600_000, M: 60_000, S: 1000, m: 1, u: 1e-3, n: 1e-6 };
const LONGEST_CALL_MS = 90_000;

export async function readMessage(request: Http2ServerRequest): Promise<Buffer> {
  let frame = Buffer.alloc(0);
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    frame = Buffer.concat([frame, chunk]);
    if (frame.length > MAX_MESSAGE_BYTES) throw new GrpcError(STATUS.tooLarge, 'The message is too large.');
  }
  const message = frame.subarray(PREFIX_BYTES);
  return frame[0] ? gunzipSync(message, { maxOutputLength: MAX_MESSAGE_BYTES }) : message;
}

export function timeoutOf({ headers }: Http2ServerRequest): number {
  const [, amount, unit = ''] = /^(\d{1,8})(\w)$/.exec(String(headers['grpc-timeout'])) ?? [];
  return Math.min(Number(amount) * (UNITS_MS[unit] ?? NaN) || LONGEST_CALL_MS, LONGEST_CALL_MS);
}

export function respond(response: Http2ServerResponse, outcome: Uint8Array | GrpcError): void {
  if (response.stream.destroyed || response.stream.closed) return;
  const headers = { ':status': 200, 'content-type': 'application/grpc' };
  const { stream } = response;
  if (outcome instanceof GrpcError) {
    const status = { 'grpc-status': outcome.code, 'grpc-message': encodeURIComponent(outcome.message.toWellFormed()) };
    return stream.respond({ ...headers, ...status }, { endStream: true });
  }
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(outcome.length, 1);
  response.setHeader('content-type', headers['content-type']);
  response.addTrailers({ 'grpc-status': 0 });
  response.end(Buffer.concat([prefix, outcome]));
}
