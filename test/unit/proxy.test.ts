import dns from 'node:dns';
import { once } from 'node:events';
import { createServer as createHttpServer, get, type ServerResponse } from 'node:http';
import { get as getSecurely } from 'node:https';
import { createRequire } from 'node:module';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { createServer as createTlsServer } from 'node:tls';
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { execa } from 'execa';
import { Agent, type Dispatcher, fetch, type RequestInit } from 'undici';
import { messageOf } from '../../domain/errors.js';
import { withBridge } from '../../runtime/bridge.js';
import { createDispatcher } from '../../runtime/dispatcher.js';
import { serviceAgent } from '../../runtime/http-agents.js';
import { adoptProxyVariables } from '../../runtime/network.js';
import { proxyFor, proxyPasswords, targetOfAddress } from '../../runtime/proxy.js';
import { connectTo } from '../../runtime/tunnel.js';
import { certificate } from '../support/certificate.js';
import { startHost } from '../support/hosts.js';
import { behindProxy, PROXY_PASSWORD, startProxy, toLoopback } from '../support/proxy.js';

const tls = await certificate();
const [proxy, plain, secure] = await Promise.all([startProxy(), startHost(), startHost(tls)]);
const NAME = (variable: string) => `the proxy ${proxy.address} (${variable})`;

const servers: Server[] = [];
const sockets: Socket[] = [];
async function listen(server: Server): Promise<number> {
  servers.push(server.on('connection', (socket) => sockets.push(socket.on('error', () => socket.destroy()))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Whether this machine, and not only the proxy, knows the hosts under example.test. No name is really looked up. */
let knowsNames = false;
const realLookup = dns.lookup as typeof toLoopback;
beforeEach(() => {
  knowsNames = false;
  proxy.asked.clear();
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];
  const lookup: typeof toLoopback = (host, options, done) => {
    if (host === '127.0.0.1') return realLookup(host, options, done);
    return knowsNames ? toLoopback(host, options, done) : process.nextTick(done, new Error(`ENOTFOUND ${host}`));
  };
  jest.spyOn(dns, 'lookup').mockImplementation(lookup as never);
});
afterEach(() => {
  jest.restoreAllMocks();
  for (const socket of sockets.splice(0)) socket.destroy();
  for (const server of servers.splice(0)) server.close();
});

/** Under jest, Node's own `fetch` would take the errors of this file's modules for no errors, and drop their causes. */
const outcomeOf = (url: string, init?: RequestInit) =>
  fetch(url, { ...init, dispatcher: createDispatcher() }).then((answer) => answer.text(), messageOf);

describe('the variables', () => {
  const isProxied = (address: string, NO_PROXY = '') =>
    proxyFor(targetOfAddress(address, 443), 'HTTPS_PROXY', { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY }) !== undefined;

  test.each([
    ...['localhost', 'LOCALHOST.', 'app.localhost', '127.0.0.1', '127.8.9.1:7401', '[::1]', '[::ffff:127.0.0.1]'],
    ...['0.0.0.0', 'temporal:7233', 'api:7403', 'host.docker.internal:11434'],
  ])('%s never goes to a proxy', (address) => expect(isProxied(address)).toBe(false));

  test.each([
    ['*', 'a.test', 'localhost'],
    ['corp.test', 'git.corp.test', 'notcorp.test'],
    ['.corp.test', 'corp.test', 'corp.test.other.test'],
    ['*.Corp.test.', 'GIT.corp.test.', 'test.other'],
    ['a.test, b.test c.test;d.test,,', 'd.test', 'e.test'],
    ['corp.test:8443', 'corp.test:8443', 'corp.test'],
    ['https://corp.test/', 'corp.test', 'other.test'],
    ['10.0.0.1', '10.0.0.1', '110.0.0.1'],
    ['10.0.0.0/8', '10.200.0.1:7403', '11.0.0.1'],
    ['192.168.*', '192.168.1.5', '192.169.1.5'],
    ['fd00::/8', '[fd12::1]', '[fe00::1]'],
    ['[fd00::1]:7233', '[fd00:0::1]:7233', '[fd00::1]:7234'],
    ['10.0.0.0/99,10.0.0.0/,.,0.1,a.test', 'a.test', '10.0.0.1'],
  ])('NO_PROXY=%s covers %s', (list, covered, other) => {
    expect([isProxied(covered, list), isProxied(other, list)]).toEqual([false, list !== '*']);
  });

  const target = { host: 'a.test', port: 443 };
  test.each([
    ['proxy.test:3128', { kind: 'http', host: 'proxy.test', port: 3128 }],
    [' HTTP://proxy.test/ ', { kind: 'http', port: 80 }],
    ['https://proxy.test:80', { kind: 'https', port: 80 }],
    ['socks5h://[fd00::1]', { kind: 'socks', host: 'fd00::1', port: 1080 }],
    ['http://CORP\\ada:p%40ss@proxy.test:1', { login: { username: 'CORP\\ada', password: 'p@ss' } }],
    ['ada@corp.test:a#b/c:100%@proxy.test:1', { login: { username: 'ada@corp.test', password: 'a#b/c:100%' } }],
    ['http://token@proxy.test:1', { login: { username: 'token', password: '' } }],
  ])('%s is read', (HTTPS_PROXY, read) => expect(proxyFor(target, 'HTTPS_PROXY', { HTTPS_PROXY })).toMatchObject(read));

  test.each(['ftp://ada:secret@proxy.test', 'http://ada:secret', 'http://wpad.test/proxy.pac', 'http://'])(
    '%s is refused without being quoted, and only where it is needed',
    (HTTPS_PROXY) => {
      const read = (host: string) => proxyFor({ host, port: 443 }, 'HTTPS_PROXY', { HTTPS_PROXY });
      expect(() => read('a.test')).toThrow(/^HTTPS_PROXY is not a proxy's address(?!.*secret)/);
      expect(read('localhost')).toBeUndefined();
    },
  );

  test.each([
    [{ https_proxy: 'a', HTTPS_PROXY: 'b' }, 'a'],
    [{ https_proxy: '', HTTPS_PROXY: 'b', all_proxy: 'c' }, 'b'],
    [{ ALL_PROXY: 'c' }, 'c'],
    [{ HTTP_PROXY: 'd' }, undefined],
  ])('of %j, HTTPS takes %s', (variables, host) => expect(proxyFor(target, 'HTTPS_PROXY', variables)?.host).toBe(host));

  test("the shell's win over those of .env in either case, and other programs get both cases", () => {
    const variables = { HTTPS_PROXY: 'shell' };
    const file = { https_proxy: 'file', HTTP_PROXY: 'file', no_proxy: 'a.test b.test', SUPER_AGENT_HOST: '10.0.0.5' };
    adoptProxyVariables(variables, { ...file, SUPER_AGENT_GATEWAY_HOST: '0.0.0.0' });
    const direct = 'a.test,b.test,localhost,127.0.0.1,::1,10.0.0.5';
    expect(variables).toEqual({
      ...{ HTTPS_PROXY: 'shell', HTTP_PROXY: 'file', NO_PROXY: direct },
      ...{ https_proxy: 'shell', http_proxy: 'file', no_proxy: direct },
    });
  });

  test('the password counts among the secrets', () => {
    expect(proxyPasswords({ HTTPS_PROXY: proxy.url, HTTP_PROXY: proxy.address })).toEqual({
      HTTPS_PROXY_PASSWORD: PROXY_PASSWORD,
    });
  });
});

describe('fetch', () => {
  const plainUrl = behindProxy('plain', plain.url);
  const secureUrl = behindProxy('secure', secure.url);

  /** In a process of its own, since only there can `fetch` be set up, or a certificate trusted. */
  async function inProcess(given: object, url: string): Promise<string> {
    const script = `
      import { installNetwork } from '${new URL('../../dist/cli/network.js', import.meta.url).href}';
      installNetwork(${JSON.stringify(given)});
      const answer = fetch('${url}', { headers: { authorization: 'Ada' } });
      console.log(await answer.then((each) => each.text(), (error) => error.cause.message));`;
    const options = { env: { NODE_EXTRA_CA_CERTS: tls.certFile }, extendEnv: false };
    return (await execa(process.execPath, ['--input-type=module', '--eval', script], options)).stdout.trim();
  }

  test('HTTPS goes through a tunnel, and the server never sees the login', async () => {
    expect(await inProcess({ HTTPS_PROXY: proxy.url }, secureUrl)).toBe('you are Ada');
    expect([...proxy.asked]).toEqual(['CONNECT secure.example.test']);
    expect(secure.heard.at(-1)).not.toMatch(/proxy-/i);
  });

  test("Node's own fetch takes plain HTTP by the proxy too, and hands on why it failed", async () => {
    expect(await inProcess({ HTTP_PROXY: proxy.url }, plainUrl)).toBe('you are Ada');
    expect(await inProcess({ HTTP_PROXY: proxy.address }, plainUrl)).toContain(`${NAME('HTTP_PROXY')} wants a login`);
  });

  test('the proxy itself may speak TLS', async () => {
    const port = await listen(createTlsServer(tls, (near) => near.pipe(connect(proxy.port, '127.0.0.1')).pipe(near)));
    const HTTPS_PROXY = `https://ada:${PROXY_PASSWORD}@127.0.0.1:${port}`;
    expect(await inProcess({ HTTPS_PROXY }, secureUrl)).toBe('you are Ada');
  });

  test('plain HTTP is handed over whole, since proxies seldom tunnel to its ports', async () => {
    process.env.http_proxy = proxy.url;
    const init = { method: 'POST', headers: { authorization: 'Ada' }, body: 'the body' };
    expect(await outcomeOf(`${plainUrl}/a?b=c`, init)).toBe('you are Ada\n');
    expect([...proxy.asked]).toEqual(['POST plain.example.test']);
    expect(plain.heard.at(-1)).toMatch(/^\/a\?b=c\n[^]*plain\.example\.test[^]*the body$/);
  });

  test('loopback and what NO_PROXY lists go directly', async () => {
    Object.assign(process.env, { HTTP_PROXY: proxy.url, NO_PROXY: 'plain.example.test' });
    knowsNames = true;
    for (const url of [plain.url, plainUrl]) expect(await outcomeOf(url)).toBe('you are nobody\n');
    expect([...proxy.asked]).toEqual([]);
  });

  test.each([
    ['HTTP_PROXY', plainUrl],
    ['HTTPS_PROXY', secureUrl],
  ])('errors name the proxy of %s, and never its password', async (variable, url) => {
    const failure = (value: string) => ((process.env[variable] = value), outcomeOf(url));
    expect(await failure(proxy.address)).toBe(`${NAME(variable)} wants a login, as user:password@host`);
    expect(await failure(`ada:wrong@${proxy.address}`)).toBe(`${NAME(variable)} refused the login`);
    expect(await failure(proxy.url.replace('http', 'https'))).toBe(
      `${NAME(variable)} is out of reach (it does not speak TLS, so begin its address with http://)`,
    );
    expect(await failure('ada:secret@gone.example.test:1')).toBe(
      `the proxy gone.example.test:1 (${variable}) is out of reach (ENOTFOUND gone.example.test)`,
    );
    expect(await failure('ftp://proxy.test')).toContain(`${variable} is not a proxy's address`);
  });

  test("the proxy's refusal is final, even where there is a direct way", async () => {
    process.env.HTTPS_PROXY = proxy.url;
    proxy.refused.add('secure.example.test');
    knowsNames = true;
    expect(await outcomeOf(secureUrl)).toBe(
      `${NAME('HTTPS_PROXY')} did not connect to secure.example.test:${secure.port} (403); to go directly, add the host to NO_PROXY`,
    );
  });

  test.each([
    [{ 'x-squid-error': 'ERR_DNS_FAIL 0' }, /did not connect to plain.example.test:\d+ \(503\)/],
    [{ 'proxy-status': 'corp; error=dns_error' }, /did not connect to/],
    [{ 'proxy-status': 'corp' }, /^overloaded$/],
  ])("a 503 with %j is the proxy's only if it says so", async (headers, outcome) => {
    const port = await listen(createHttpServer((_, response) => response.writeHead(503, headers).end('overloaded')));
    process.env.HTTP_PROXY = `127.0.0.1:${port}`;
    expect(await outcomeOf(plainUrl)).toMatch(outcome);
  });

  test('a proxy that hangs up is named, and is not asked over and over', async () => {
    process.env.HTTPS_PROXY = `127.0.0.1:${await listen(createServer((socket) => socket.resume().end()))}`;
    expect(await outcomeOf(secureUrl)).toMatch(/^the proxy .* did not connect to .*socket hang up/);
    expect(sockets).toHaveLength(1);
  });

  test('a certificate is checked inside the tunnel too', async () => {
    process.env.HTTPS_PROXY = proxy.url;
    const advice = /^TLS to secure.example.test failed through the proxy .*self.signed.*NODE_EXTRA_CA_CERTS/;
    expect(await outcomeOf(secureUrl)).toMatch(advice);
    const [error] = (await once(getSecurely(secureUrl, { agent: serviceAgent('https') }), 'error')) as [Error];
    expect(error.message).toMatch(advice);
  });

  test.each(['headers', 'body'])('the %s may take more than five minutes', async (awaited) => {
    // This is undici's own clock, by which it counts both limits.
    const clock = createRequire(import.meta.url)('undici/lib/util/timers.js') as { tick(ms: number): void };
    process.env.HTTP_PROXY = proxy.url;
    const server = createHttpServer();
    const url = `http://127.0.0.1:${await listen(server)}`;

    async function afterAnHour(dispatcher: Dispatcher, address: string): Promise<unknown> {
      const answer = fetch(address, { dispatcher });
      const outcome = answer.then((each) => each.text()).catch((error: Error) => error.cause);
      const [, response] = (await once(server, 'request')) as [unknown, ServerResponse];
      if (awaited === 'body') {
        response.write('quite ');
        await answer;
      }
      for (let hop = 0; hop < 3; hop++) clock.tick(1_200_000);
      response.end('late');
      return outcome;
    }
    expect(await afterAnHour(new Agent(), url)).toMatchObject({ code: expect.stringContaining('TIMEOUT') });
    expect(await afterAnHour(createDispatcher(), url)).toMatch(/late$/);
    expect(await afterAnHour(createDispatcher(), behindProxy('slow', url))).toMatch(/late$/);
  });
});

describe('other connections', () => {
  const greeter = async () => ({
    host: 'mail.example.test',
    port: await listen(createServer((socket) => socket.end('220 hello'))),
  });

  test("Node's own client goes through a tunnel", async () => {
    process.env.HTTP_PROXY = proxy.url;
    const request = get(behindProxy('plain', plain.url), { agent: serviceAgent('http') });
    const [answer] = (await once(request, 'response')) as [Socket];
    expect(await text(answer)).toBe('you are nobody\n');
  });

  test('they use the proxy, go directly where it declines, and name it where neither works', async () => {
    process.env.HTTPS_PROXY = proxy.url;
    const target = await greeter();
    expect(await text(await connectTo(target))).toBe('220 hello');

    proxy.refused.add(target.host);
    await expect(connectTo(target)).rejects.toThrow(
      `${NAME('HTTPS_PROXY')} did not connect to mail.example.test:${target.port} (403), and there is no direct way (ENOTFOUND mail.example.test)`,
    );
    knowsNames = true;
    expect(await text(await connectTo(target))).toBe('220 hello');

    process.env.HTTPS_PROXY = proxy.address;
    await expect(connectTo(target)).rejects.toThrow('wants a login');
  });

  test("a greeting that comes in one piece with the proxy's answer is kept", async () => {
    const eager = createServer((socket) => socket.once('data', () => socket.end('HTTP/1.0 200 OK\r\n\r\n220 hello')));
    process.env.HTTPS_PROXY = `127.0.0.1:${await listen(eager)}`;
    expect(await text(await connectTo({ host: 'mail.example.test', port: 25 }))).toBe('220 hello');
  });

  test('a SOCKS proxy gets the login and looks the name up', async () => {
    const heard: string[] = [];
    // By RFC 1928 and 1929: it chooses the login method, takes the login, and connects.
    const answers = [
      [5, 2],
      [1, 0],
      [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
    ];
    const socks = createServer((near) =>
      near.on('data', function step(bytes) {
        near.write(Buffer.from(answers[heard.push(bytes.toString()) - 1]!));
        if (heard.length === answers.length) near.off('data', step).pipe(connect(plain.port, '127.0.0.1')).pipe(near);
      }),
    );
    process.env.ALL_PROXY = `socks5://ada:secret@127.0.0.1:${await listen(socks)}`;
    expect(await outcomeOf(behindProxy('plain', plain.url))).toBe('you are nobody\n');
    expect(heard.slice(1)).toEqual([expect.stringContaining('secret'), expect.stringContaining('plain.example.test')]);
  });

  test('the bridge serves only the process that opened it', async () => {
    process.env.HTTPS_PROXY = proxy.url;
    const answer = await withBridge(await greeter(), (bridge) =>
      text(
        connect(targetOfAddress(bridge!.address, 0)).end('CONNECT mail.example.test:25 HTTP/1.1\r\nHost: a\r\n\r\n'),
      ),
    );
    expect(answer).toMatch(/^HTTP\/1.1 407/);
    expect([...proxy.asked]).toEqual([]);
  });
});
