/**
 * Takes what the sandbox lets out to the owner's proxy, by the same rules as Super-agent's other connections. The library
 * reads fewer forms of the variables, knows no SOCKS proxy, and goes directly wherever it has opened TLS.
 */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { type AddressInfo, isIP, type LookupFunction, type Socket } from 'node:net';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { connect as connectTls } from 'node:tls';
import { dialDirect, stripHopByHop } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { loginHeader, proxyFor, proxyForUrl, type Target, targetOf } from '../../runtime/proxy.js';
import { connectToProxy, declined, openTunnel } from '../../runtime/tunnel.js';

export interface Relay {
  /** The relay's address with its login, in the form of the library's `parentProxy`. */
  proxy: { http: string; https: string; noProxy: '' };
  /** The relay's address and token, in the form of the library's `parentTunnel`. */
  tunnel: { url: URL; tokenFile: string };
  close(): void;
}

type LookupFor = (port: number) => LookupFunction;

const direct = ({ host, port }: Target, lookupFor: LookupFor) => dialDirect(host, port, lookupFor(port));

async function tunnel({ url }: IncomingMessage, client: Duplex, lookupFor: LookupFor): Promise<void> {
  const target = targetOf(new URL(`https://${url}`));
  const proxy = proxyFor(target);
  const server = await (proxy ? openTunnel(proxy, target) : direct(target, lookupFor));
  if (client.destroyed) return void server.destroy();
  client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
  server.on('error', () => client.destroy());
  client.on('close', () => server.destroy());
  client.pipe(server).pipe(client);
}

async function forward(asked: IncomingMessage, response: ServerResponse, lookupFor: LookupFor): Promise<void> {
  // The answer to TRACE repeats the request, with the proxy's login.
  if (asked.method === 'TRACE') throw new Error('TRACE is not forwarded');
  const url = new URL(asked.url!);
  const [target, proxy] = [targetOf(url), proxyForUrl(url)];
  // Most proxies allow tunnels only to port 443, so a plain request is handed over whole.
  const handedTo = url.protocol === 'http:' && proxy?.kind !== 'socks' ? proxy : undefined;
  let socket: Socket = await (handedTo
    ? connectToProxy(handedTo)
    : proxy
      ? openTunnel(proxy, target)
      : direct(target, lookupFor));
  if (url.protocol === 'https:')
    socket = connectTls({ socket, host: target.host, servername: isIP(target.host) ? undefined : target.host });

  const { 'transfer-encoding': chunked } = asked.headers;
  const sent = request({
    createConnection: () => socket,
    method: asked.method,
    path: handedTo ? asked.url : asked.url!.replace(/^\w+:\/\/[^/]*/, ''),
    headers: {
      ...stripHopByHop(asked.headers),
      ...(chunked && { 'transfer-encoding': chunked }),
      ...(handedTo && loginHeader(handedTo)),
    },
  });
  response.on('close', () => socket.destroy());
  const answer = await new Promise<IncomingMessage>((resolve, reject) =>
    asked.pipe(sent.on('response', resolve).on('error', reject)),
  );
  // Squid's error pages quote the request's headers, logins included.
  if (handedTo && (answer.statusCode === 407 || 'x-squid-error' in answer.headers))
    throw declined(handedTo, target, answer.statusCode!);
  await pipeline(answer, response.writeHead(answer.statusCode!, stripHopByHop(answer.headers)));
}

/** `folder` must be out of commands' reach. The library tells a command only that it failed, so `onFailure` hears why. */
export async function openRelay(
  folder: string,
  lookupFor: LookupFor,
  onFailure: (why: string) => void,
): Promise<Relay> {
  const token = randomUUID();
  const accepted = [`Bearer ${token}`, `Basic ${btoa(`relay:${token}`)}`];
  const isOurs = ({ headers }: IncomingMessage) => accepted.includes(headers['proxy-authorization'] ?? '');
  const report = (error: unknown) => {
    const why = oneLine(messageOf(error), 300);
    onFailure(why);
    return why;
  };

  const server = createServer({ requestTimeout: 0 }, (asked, response) => {
    if (!isOurs(asked)) return void response.writeHead(407).end();
    forward(asked, response, lookupFor).catch((error: unknown) =>
      response.headersSent ? response.destroy() : response.writeHead(502).end(`${report(error)}\n`),
    );
  }).on('connect', (asked: IncomingMessage, client: Duplex) => {
    client.on('error', () => client.destroy());
    if (!isOurs(asked)) return void client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    tunnel(asked, client, lookupFor).catch((error: unknown) =>
      client.end(`HTTP/1.1 502 ${report(error).replace(/[^ -~]/g, '?')}\r\n\r\n`),
    );
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const [url, tokenFile] = [`http://relay:${token}@${address}`, join(folder, 'relay-token')];
  writeFileSync(tokenFile, token, { mode: 0o600 });
  return {
    proxy: { http: url, https: url, noProxy: '' },
    tunnel: { url: new URL(`http://${address}`), tokenFile },
    close: () => server.close().closeAllConnections(),
  };
}
