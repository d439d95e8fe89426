/** What carries the requests of `fetch`: directly, through a tunnel, or handed to a proxy whole. */
import type { Socket } from 'node:net';
import type { Dispatcher } from 'undici';
import buildConnector from 'undici/lib/core/connect.js';
import Agent from 'undici/lib/dispatcher/agent.js';
import Pool from 'undici/lib/dispatcher/pool.js';
import { loginHeader, type Proxy, proxyForUrl, targetOf } from './proxy.js';
import { connectToProxy, declined, failedHandshake, openTunnel } from './tunnel.js';

/** Node gives up on a silent server after five minutes. A model may think for longer, so each caller sets its own limit. */
const NO_TIME_LIMITS = { headersTimeout: 0, bodyTimeout: 0 };

const connectDirectly = buildConnector({ allowH2: false });

function connect(options: buildConnector.Options): Promise<Socket> {
  return new Promise((resolve, reject) =>
    connectDirectly(options, (error, socket) => (error ? reject(error) : resolve(socket))),
  );
}

async function connectByRule(options: buildConnector.Options): Promise<Socket> {
  const url = new URL(`${options.protocol}//${options.host}`);
  const proxy = proxyForUrl(url);
  if (!proxy) return connect(options);
  const httpSocket = await openTunnel(proxy, targetOf(url));
  if (url.protocol === 'http:') return httpSocket;
  return connect({ ...options, httpSocket }).catch((error: Error) => {
    httpSocket.destroy();
    throw failedHandshake(proxy, targetOf(url), error);
  });
}

function connector(open: (options: buildConnector.Options) => Promise<Socket>): buildConnector.connector {
  return (options, done) =>
    void open(options).then(
      (socket) => done(null, socket),
      (error: Error) => done(error, null),
    );
}

/** Proxies mostly allow tunnels only to port 443, so a plain HTTP request goes to the proxy with its whole address. */
function forwarding(proxy: Proxy, url: URL): Dispatcher {
  const pool = new Pool(url.origin, { ...NO_TIME_LIMITS, connect: connector(() => connectToProxy(proxy)) });
  return pool.compose((dispatch) => (options, handler) => {
    const headers = { ...(options.headers as Record<string, string>), ...loginHeader(proxy) };
    return dispatch(
      { ...options, path: url.origin + options.path, headers },
      {
        onRequestStart: (...args) => handler.onRequestStart?.(...args),
        onResponseStart(controller, status, received, text) {
          // Without one of these signs, a proxy's own error page cannot be told from the server's.
          const isProxys =
            status === 407 || 'x-squid-error' in received || /\berror=/.test(String(received['proxy-status']));
          if (status >= 400 && isProxys) controller.abort(declined(proxy, targetOf(url), status));
          else handler.onResponseStart?.(controller, status, received, text);
        },
        onResponseData: (...args) => handler.onResponseData?.(...args),
        onResponseEnd: (...args) => handler.onResponseEnd?.(...args),
        onResponseError: (...args) => handler.onResponseError?.(...args),
      },
    );
  });
}

export function createDispatcher(): Dispatcher {
  return new Agent({
    factory(origin) {
      const url = new URL(origin);
      const proxy = url.protocol === 'http:' ? proxyForUrl(url) : undefined;
      return proxy && proxy.kind !== 'socks'
        ? forwarding(proxy, url)
        : new Pool(origin, { ...NO_TIME_LIMITS, connect: connector(connectByRule) });
    },
  });
}

/**
 * The connection for one WebSocket, which needs a tunnel even without TLS. It keeps the socket and the error, because
 * the WebSocket client exposes neither.
 */
export class WebSocketRoute {
  problem?: Error;
  private socket?: Socket;

  readonly dispatcher: Dispatcher = new Agent({
    connect: connector((options) =>
      connectByRule(options).then(
        (socket) => (this.socket = socket),
        (error: Error) => Promise.reject((this.problem = error)),
      ),
    ),
  });

  /** Closes the socket by force, because a peer that has gone silent never completes the closing handshake. */
  destroy(): void {
    this.socket?.destroy();
  }
}
