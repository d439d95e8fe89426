/**
 * What both ends of a preview's tunnel share. The daemon dials the gateway and upgrades the connection. Then the roles are
 * reversed: the daemon serves HTTP/2 on it, and the API opens one CONNECT stream for each connection to the app.
 */
import type { Http2Session } from 'node:http2';
import { request, type RequestOptions } from 'node:https';
import type { Duplex } from 'node:stream';
import { MAX_CONNECTIONS } from '../domain/previews/previews.js';
import { log } from './log.js';

export const TUNNEL_PROTOCOL = 'super-agent-preview';

/** The gateway answers a daemon with this status if the preview has ended. */
export const PREVIEW_ENDED = 410;
/** The daemon answers with this status if it cannot, or may not, connect to the app. */
export const APP_SILENT = 502;

const UPGRADE_TIMEOUT_MS = 15_000;
const PING_MS = 15_000;
/** HTTP/2's usual window of 64 KB would allow only that much for each round trip. */
const WINDOW_BYTES = 2 ** 20;

export const SESSION_OPTIONS = {
  settings: { initialWindowSize: WINDOW_BYTES, maxConcurrentStreams: MAX_CONNECTIONS },
  maxSessionMemory: 100,
};

/** Resolves to the upgraded connection, or to the status with which the gateway has refused it. */
export function upgradeAtGateway(url: URL, token: string, options: RequestOptions): Promise<Duplex | number> {
  const headers = { authorization: `Bearer ${token}`, connection: 'upgrade', upgrade: TUNNEL_PROTOCOL };
  return new Promise((resolve, reject) => {
    const asked = request(url, { ...options, headers });
    const timer = setTimeout(() => asked.destroy(new Error('The gateway did not answer in time.')), UPGRADE_TIMEOUT_MS);
    asked
      .on('upgrade', (_response, socket, head) => {
        socket.on('error', reject).unshift(head);
        // On a busy machine the answer can come before the request's write is reported as done, and Node aborts if
        // HTTP/2 takes the socket over then. An empty write ends after all earlier ones.
        socket.write('', (error) => (error ? reject(error) : resolve(socket)));
      })
      .on('response', (response) => resolve(response.resume().statusCode!))
      .on('error', reject)
      .on('close', () => clearTimeout(timer))
      .end();
  });
}

/** Pings keep a router's NAT entry alive, and show when the other end has vanished, as a sleeping laptop does. */
export function keepAlive(session: Http2Session): void {
  let isAnswered = true;
  const timer = setInterval(() => {
    if (!isAnswered || session.destroyed) return session.destroy();
    isAnswered = false;
    session.ping(() => (isAnswered = true));
  }, PING_MS);
  session
    .on('remoteSettings', () => session.destroyed || session.setLocalWindowSize(8 * WINDOW_BYTES))
    .on('error', (error: Error) => log.debug({ problem: error.message }, "Lost a preview's tunnel"))
    .on('close', () => clearInterval(timer));
}

/** Joins two connections. When either closes, the other sends what it still has, and closes too. */
export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    const close = () => to.end(() => to.destroy());
    from.on('error', (error) => log.debug({ problem: error.message }, 'Lost a connection to a preview'));
    if (from.destroyed) close();
    else from.on('close', close).pipe(to);
  }
}
