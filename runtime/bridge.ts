/**
 * The clients of Temporal and of mail open their own sockets, and each knows some kinds of proxy only. They are given
 * a small proxy on loopback, which connects as `connectTo` does and remembers why that failed.
 */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { messageOf } from '../domain/errors.js';
import { log } from './log.js';
import { hostAndPort, loginHeader, proxyFor, type Target } from './proxy.js';
import { connectTo } from './tunnel.js';

export interface Bridge {
  /** host:port */
  address: string;
  /** Known only to this process, so that no other program on the machine can use the person's login to the proxy. */
  login: { username: string; password: string };
  /** The address with the login. */
  url: string;
  /** Why its newest connection failed. */
  problem?: Error;
}

async function openBridge(target: Target): Promise<Bridge> {
  const server = createServer((_request, response) => response.writeHead(405).end());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const login = { username: 'super-agent', password: randomUUID() };
  const bridge: Bridge = { address, login, url: `http://${login.username}:${login.password}@${address}` };

  async function pass({ headers }: IncomingMessage, near: Socket): Promise<void> {
    near.on('error', () => near.destroy());
    if (headers['proxy-authorization'] !== loginHeader(bridge)['proxy-authorization'])
      return void near.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    try {
      const far = await connectTo(target);
      bridge.problem = undefined;
      near.write('HTTP/1.1 200 OK\r\n\r\n');
      // Errors are ignored here, because the client sees its own connection end, and reports that.
      pipeline(near.unref(), far.unref(), near, () => {});
    } catch (error) {
      if (messageOf(error) !== bridge.problem?.message) log.warn({ problem: messageOf(error) }, 'Could not connect');
      bridge.problem = error as Error;
      near.end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
    }
  }
  server.on('connect', (request: IncomingMessage, near: Socket) => void pass(request, near));
  return bridge;
}

const bridges = new Map<string, Promise<Bridge>>();

/** Runs `connect`, with a bridge if the target is behind a proxy. Where the proxy is at fault, the error says so. */
export async function withBridge<T>({ host, port }: Target, connect: (bridge?: Bridge) => Promise<T>): Promise<T> {
  const target = { host, port };
  if (!proxyFor(target)) return connect();
  const key = hostAndPort(target);
  if (!bridges.has(key)) bridges.set(key, openBridge(target));
  const bridge = await bridges.get(key)!;
  return connect(bridge).catch((error: unknown) => {
    throw bridge.problem ?? error;
  });
}
