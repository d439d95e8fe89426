/** A real proxy on loopback, which wants a login. It alone knows the hosts under example.test: all are this machine. */
import type { LookupFunction } from 'node:net';
import { afterAll, afterEach } from '@jest/globals';
import { RequestError, Server } from 'proxy-chain';

/** As people type one, with characters that a URL would need encoded. */
export const PROXY_PASSWORD = 'pr0xy#p@ss/w:rd%';

export const toLoopback: LookupFunction = (_host, { all }, done) =>
  process.nextTick(() => (all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4)));

export async function startProxy() {
  /** Such as "CONNECT mail.example.test". */
  const asked = new Set<string>();
  /** Hosts, or lines like those of `asked`. */
  const refused = new Set<string>();
  const server = new Server({
    host: '127.0.0.1',
    port: 0,
    prepareRequestFunction({ request, hostname, username, password }) {
      const line = `${request.method} ${hostname}`;
      asked.add(line);
      if (username !== 'ada' || password !== PROXY_PASSWORD) return { requestAuthentication: true };
      if (refused.has(hostname) || refused.has(line) || !hostname.endsWith('.example.test'))
        throw new RequestError('Not allowed', 403);
      return { dnsLookup: toLoopback as never };
    },
  });
  await server.listen();
  afterEach(() => refused.clear());
  afterAll(() => server.close(true));
  const address = `127.0.0.1:${server.port}`;
  return { asked, refused, address, port: server.port, url: `http://ada:${PROXY_PASSWORD}@${address}` };
}

/** The address of a server on loopback, under a name that only the proxy knows. */
export const behindProxy = (name: string, address: string): string =>
  address.replace('127.0.0.1', `${name}.example.test`);
