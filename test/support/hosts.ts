import { once } from 'node:events';
import { createServer as createPlainServer, type RequestListener } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll } from '@jest/globals';

/** An outside service, on loopback. It notes all that it is sent, and echoes the credential that it was shown. */
export async function startHost(tls?: { cert: string; key: string }, files: Record<string, Buffer> = {}) {
  const heard: string[] = [];
  const answer: RequestListener = (request, response) =>
    void text(request).then((body) => {
      heard.push([request.url, ...request.rawHeaders, body].join('\n'));
      response.end(files[request.url!] ?? `you are ${request.headers.authorization ?? 'nobody'}\n`);
    });
  const server = tls ? createServer(tls, answer) : createPlainServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { heard, port, host: `127.0.0.1:${port}`, url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}` };
}
