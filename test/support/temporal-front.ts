/** A gRPC proxy on loopback before a real Temporal, which checks what a secured cluster's front checks. */
import { once } from 'node:events';
import {
  connect,
  createSecureServer,
  createServer,
  type Http2Session,
  type IncomingHttpHeaders,
  type SecureServerOptions,
  type ServerHttp2Stream,
} from 'node:http2';
import type { AddressInfo } from 'node:net';

export const GRPC = { denied: 7, unimplemented: 12, unauthenticated: 16 };

interface Options {
  tls?: SecureServerOptions;
  /** The gRPC status with which a call is refused, if it is. */
  refusal?: (headers: IncomingHttpHeaders) => number | undefined;
}

/** Like Temporal Cloud, it wants a key and the namespace's header, and has no operator service. */
export const asCloud = (key: string, namespace: string) => (headers: IncomingHttpHeaders) => {
  if (headers.authorization !== `Bearer ${key}`) return GRPC.unauthenticated;
  if (headers['temporal-namespace'] !== namespace) return GRPC.denied;
  return String(headers[':path']).includes('OperatorService') ? GRPC.unimplemented : undefined;
};

export async function startFront(temporal: string, { tls, refusal }: Options) {
  const upstream = connect(`http://${temporal}`);
  const sessions = new Set<Http2Session>([upstream]);

  function pass(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): void {
    stream.on('error', () => stream.destroy());
    const status = refusal?.(headers);
    if (status) {
      const refused = { 'grpc-status': status, 'grpc-message': 'Request unauthorized.' };
      return stream.respond({ ':status': 200, 'content-type': 'application/grpc', ...refused }, { endStream: true });
    }
    const gone = new AbortController();
    const call = stream.pipe(upstream.request({ ...headers, ':scheme': 'http' }, { signal: gone.signal }));
    stream.on('close', () => gone.abort());
    let trailers: IncomingHttpHeaders = {};
    call.on('error', () => stream.destroy());
    call.on('trailers', (given: IncomingHttpHeaders) => (trailers = given));
    call.on('response', (response) => {
      if (stream.closed || stream.destroyed) return;
      if ('grpc-status' in response) return stream.respond(response, { endStream: true });
      stream.respond(response, { waitForTrailers: true });
      call.pipe(stream).on('wantTrailers', () => stream.sendTrailers(trailers));
    });
  }

  const server = tls ? createSecureServer(tls) : createServer();
  server.on('stream', pass).on('session', (session: Http2Session) => sessions.add(session));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      for (const session of sessions) session.destroy();
    },
  };
}
