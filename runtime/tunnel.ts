/** Connections through a proxy. Whatever goes wrong on the way is a ProxyError that names it. */
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { hasCode, messageOf, ProxyError } from '../domain/errors.js';
import { hostAndPort, loginHeader, type Proxy, type Target } from './proxy.js';

/** Below the deadlines of the callers, whose own time-outs would not name the proxy. */
const STEP_MS = 10_000;

/** The proxy is there and takes the login, but will not or cannot go to that address. */
export class TunnelDeclined extends ProxyError {}

export function declined(proxy: Proxy, target: Target, answer: number | string): ProxyError {
  if (answer === 407)
    return new ProxyError(
      `${proxy.name} ${proxy.login ? 'refused the login' : 'wants a login, as user:password@host'}`,
    );
  return new TunnelDeclined(
    `${proxy.name} did not connect to ${hostAndPort(target)} (${answer}); to go directly, add the host to NO_PROXY`,
  );
}

const reasonOf = (error: unknown) => (hasCode(error, 'ABORT_ERR') ? 'no answer' : messageOf(error));

export async function connectToProxy({ name, kind, host, port }: Proxy): Promise<Socket> {
  const socket =
    kind === 'https' ? connectTls({ host, port, servername: isIP(host) ? undefined : host }) : connect({ host, port });
  try {
    await once(socket, kind === 'https' ? 'secureConnect' : 'connect', { signal: AbortSignal.timeout(STEP_MS) });
    return socket.setNoDelay().setKeepAlive(true, 60_000);
  } catch (cause) {
    socket.destroy();
    const why = hasCode(cause, 'ERR_SSL_WRONG_VERSION_NUMBER', 'ERR_SSL_PACKET_LENGTH_TOO_LONG')
      ? 'it does not speak TLS, so begin its address with http://'
      : reasonOf(cause);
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
      // Its socket is about to be closed, which the request would report once more.
      asking.on('error', () => {});
      throw declined(proxy, target, reasonOf(error));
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

/** For a failed TLS handshake inside a tunnel. Many company proxies answer it themselves, with their own certificate. */
export function failedHandshake(proxy: Proxy, { host }: Target, cause: Error): ProxyError {
  const remedy = /self.signed|issuer|unable to verify/.test(cause.message)
    ? "; if it inspects TLS, set NODE_EXTRA_CA_CERTS to its authority's certificate"
    : '';
  return new ProxyError(`TLS to ${host} failed through ${proxy.name}: ${cause.message}${remedy}`, { cause });
}
