/** Connections through a proxy. Whatever goes wrong on the way is a ProxyError that names it. */
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions, type TLSSocket } from 'node:tls';
import { hasCode, messageOf, ProxyError } from '../domain/errors.js';
import { hostAndPort, loginHeader, type Proxy, proxyFor, type Target } from './proxy.js';

/** The time limit of each step. It is shorter than the callers' own, whose errors would not name the proxy. */
const STEP_MS = 10_000;

/** The proxy is there and takes the login, but will not or cannot go to that address. */
class TunnelDeclined extends ProxyError {
  constructor(readonly fact: string) {
    super(`${fact}; to go directly, add the host to NO_PROXY`);
  }
}

export function declined(proxy: Proxy, target: Target, answer: number | string): ProxyError {
  if (answer === 407)
    return new ProxyError(
      `${proxy.name} ${proxy.login ? 'refused the login' : 'wants a login, as user:password@host'}`,
    );
  return new TunnelDeclined(`${proxy.name} did not connect to ${hostAndPort(target)} (${answer})`);
}

async function connected<Kind extends Socket>(socket: Kind, event: 'connect' | 'secureConnect'): Promise<Kind> {
  try {
    await once(socket, event, { signal: AbortSignal.timeout(STEP_MS) });
    // Without a listener, a reset that comes before the caller adds its own would crash the process. The caller then
    // finds the socket closed.
    socket.on('error', () => socket.destroy());
    return socket.setNoDelay().setKeepAlive(true, 60_000);
  } catch (error) {
    socket.destroy();
    throw hasCode(error, 'ABORT_ERR') ? new Error('no answer') : error;
  }
}

export async function connectToProxy({ name, kind, host, port }: Proxy): Promise<Socket> {
  try {
    return await (kind === 'https'
      ? connected(connectTls({ host, port, servername: isIP(host) ? undefined : host }), 'secureConnect')
      : connected(connect({ host, port }), 'connect'));
  } catch (cause) {
    const why = hasCode(cause, 'ERR_SSL_WRONG_VERSION_NUMBER', 'ERR_SSL_PACKET_LENGTH_TOO_LONG')
      ? 'it does not speak TLS, so begin its address with http://'
      : messageOf(cause);
    throw new ProxyError(`${name} is out of reach (${why})`, { cause });
  }
}

async function askHttp(socket: Socket, proxy: Proxy, target: Target): Promise<void> {
  const path = hostAndPort(target);
  const asking = request({
    method: 'CONNECT',
    path,
    headers: { host: path, connection: 'keep-alive', ...loginHeader(proxy) },
    createConnection: () => socket,
  }).end();
  const [{ statusCode = 0 }, , early] = (await once(asking, 'connect', { signal: AbortSignal.timeout(STEP_MS) }).catch(
    (error: unknown) => {
      // The request's socket is about to be closed, which the request would report as a second error.
      asking.on('error', () => {});
      throw declined(proxy, target, hasCode(error, 'ABORT_ERR') ? 'no answer' : messageOf(error));
    },
  )) as [IncomingMessage, Socket, Buffer];
  if (statusCode >= 300) throw declined(proxy, target, statusCode);
  // A mail server speaks first, and its greeting may arrive together with the proxy's answer.
  if (early.length > 0) socket.unshift(early);
}

async function askSocks(socket: Socket, proxy: Proxy, destination: Target): Promise<void> {
  const { SocksClient } = await import('socks');
  const { host, port, login } = proxy;
  await SocksClient.createConnection({
    command: 'connect',
    proxy: { type: 5, host, port, userId: login?.username, password: login?.password },
    destination,
    existing_socket: socket,
    timeout: STEP_MS,
  }).catch((error: unknown) => {
    throw declined(proxy, destination, /authentication/i.test(messageOf(error)) ? 407 : messageOf(error));
  });
}

/** The proxy looks the name up, since the machines behind one often cannot. */
export async function openTunnel(proxy: Proxy, target: Target): Promise<Socket> {
  const socket = await connectToProxy(proxy);
  try {
    await (proxy.kind === 'socks' ? askSocks : askHttp)(socket, proxy, target);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/**
 * Opens a connection for mail, Temporal or a daemon's gateway. Most proxies open tunnels only to port 443, and none to
 * a private network that they are not on. So where the proxy declines, this connects directly, if the network allows
 * that.
 */
export async function connectTo(target: Target): Promise<Socket> {
  const directly = () => connected(connect(target), 'connect');
  const proxy = proxyFor(target);
  if (!proxy) return directly();
  try {
    return await openTunnel(proxy, target);
  } catch (error) {
    if (!(error instanceof TunnelDeclined)) throw error;
    return directly().catch((cause: unknown) => {
      throw new ProxyError(`${error.fact}, and there is no direct way (${messageOf(cause)})`);
    });
  }
}

/**
 * The error for a failed TLS handshake inside a tunnel. Many company proxies answer it themselves, with their own
 * certificate.
 */
export function failedHandshake(proxy: Proxy, { host }: Target, cause: Error): ProxyError {
  const remedy = /self.signed|issuer|unable to verify/.test(cause.message)
    ? "; if it inspects TLS, set NODE_EXTRA_CA_CERTS to its authority's certificate"
    : '';
  return new ProxyError(`TLS to ${host} failed through ${proxy.name}: ${cause.message}${remedy}`, { cause });
}

export function secureTunnel(socket: Socket, proxy: Proxy, target: Target, tls: ConnectionOptions): Promise<TLSSocket> {
  return connected(connectTls({ ...tls, socket }), 'secureConnect').catch((error: Error) => {
    throw failedHandshake(proxy, target, error);
  });
}
