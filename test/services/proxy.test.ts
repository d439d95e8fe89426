/** One instance on a network where only the proxy knows any host, and in which only .env names that proxy. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { parseEnvironment } from '../../runtime/environment.js';
import { connectClient } from '../../runtime/temporal-client.js';
import { Agent } from '../support/agent.js';
import { certificate } from '../support/certificate.js';
import { FakeFeishu, MENTION } from '../support/feishu.js';
import { scratch } from '../support/files.js';
import { FakeGitHub, REPO } from '../support/github.js';
import { useLaptops } from '../support/laptop.js';
import { startMailServers } from '../support/mail.js';
import { tool } from '../support/model.js';
import { freePorts, Process } from '../support/processes.js';
import { behindProxy, PROXY_PASSWORD, startProxy } from '../support/proxy.js';
import { EVERYWHERE } from '../support/settings.js';
import { FakeSlack } from '../support/slack.js';
import { until } from '../support/wait.js';

const [proxy, slack, feishu, github, mail] = await Promise.all([
  startProxy(),
  FakeSlack.start(),
  FakeFeishu.start(),
  FakeGitHub.start(),
  startMailServers(),
]);
// The fakes also give out their addresses in their answers, such as that of a WebSocket.
Object.defineProperty(slack, 'url', { value: behindProxy('slack', slack.url) });
Object.defineProperty(github, 'url', { value: behindProxy('github', github.url) });
Object.defineProperty(feishu, 'env', {
  value: { ...feishu.env, FEISHU_DOMAIN: behindProxy('feishu', feishu.env.FEISHU_DOMAIN) },
});
await mail.calendar('MKCALENDAR', 'work/');

const tls = await certificate();
/** A password crosses the network only inside TLS, which the mail servers of the tests do not speak. */
async function withTls(port: number): Promise<number> {
  const server = createServer(tls, (near) => pipeline(near, connect(port, '127.0.0.1'), near, () => {}));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return (server.address() as AddressInfo).port;
}
const mailbox = {
  ...{ address: 'agent@example.test', trust: 'mx.example.test', password: 'MAILBOX_PASSWORD' },
  imap: `imaps://imap.example.test:${await withTls(mail.ports.imap)}`,
  smtp: `smtps://smtp.example.test:${await withTls(mail.ports.smtp)}`,
};

const temporalPort = await freePorts();
const mcpPort = temporalPort + 1;
const servers = [
  [process.env.TEST_TEMPORAL_CLI!, ...`server start-dev --headless --ip 127.0.0.1 --port ${temporalPort}`.split(' ')],
  [process.execPath, fileURLToPath(new URL('../support/mcp-server.js', import.meta.url)), String(mcpPort)],
].map((command) => new Process(command, { cwd: scratch(), env: { HOME: scratch(), KEY: 'key' } }));

const agent = new Agent({
  env: {
    ...{ ...slack.env, ...feishu.env, ...github.env, CALENDAR_PASSWORD: 'pw', MAILBOX_PASSWORD: 'pw' },
    NODE_EXTRA_CA_CERTS: tls.certFile,
    TEMPORAL_ADDRESS: `temporal.example.test:${temporalPort}`,
  },
  settings: {
    people: EVERYWHERE,
    repos: [{ name: REPO }],
    github: { poll: 'off' },
    mcp: [{ name: 'web', url: `http://mcp.example.test:${mcpPort}/mcp`, headers: { Authorization: 'Bearer key' } }],
    mailboxes: [mailbox],
    calendars: [
      {
        ...{ name: 'work', owner: 'Ada', user: 'ada', password: 'CALENDAR_PASSWORD', poll: '1s' },
        caldav: `http://calendar.example.test:${mail.ports.dav}/ada/work/`,
      },
    ],
  },
});
const newLaptop = useLaptops(agent);

beforeAll(async () => {
  await agent.prepare();
  writeFileSync(join(agent.folder, '.env'), `https_proxy='${proxy.url}'\nHTTP_PROXY='${proxy.url}'\n`);
  await agent.start({ OPENAI_BASE_URL: behindProxy('model', agent.model.url) });
});
afterEach(async () => {
  await agent.tidy();
  expect([...proxy.asked].filter((line) => !line.endsWith('.example.test'))).toEqual([]);
});
afterAll(async () => {
  await agent.close();
  await Promise.all(servers.map((server) => server.stop()));
});

test('a request from Slack is worked on with the model, Temporal, an MCP server and the forge, and answered', async () => {
  const task = await agent.taskFrom('look around', (text) => slack.say('UADA', 'DADA', text, { channel_type: 'im' }), {
    workspace: REPO,
  });
  expect(await task.complete(tool('mcp__web__echo', { text: 'hello' }))).toBe('hello');
  const output = await task.run('cat a.txt; echo "$HTTPS_PROXY"');
  expect(output).toContain('one\n');
  expect(output).toContain(proxy.address);
  expect(output).not.toContain(PROXY_PASSWORD);
  await task.finish('All there.');
  await slack.posted('All there.');
  expect([...proxy.asked]).toEqual(
    expect.arrayContaining(
      ['CONNECT slack', 'POST slack', 'POST model', 'CONNECT temporal', 'POST mcp', 'POST github'].map(
        (line) => `${line}.example.test`,
      ),
    ),
  );
});

test('Feishu is heard on its long connection, and answered', async () => {
  const event = await feishu.emit(feishu.event('ou_ada', { text: '@_user_1 hello' }, { mentions: MENTION }));
  await until('a reply', () => feishu.replies(event).length);
  expect(proxy.asked).toContain('CONNECT feishu.example.test');
});

test('mail is read and sent', async () => {
  await agent.listensTo(`email/${mailbox.address}`);
  const lines = [
    'Authentication-Results: mx.example.test; dmarc=pass header.from=example.test',
    ...['From: ada@example.test', `To: ${mailbox.address}`, 'Message-ID: <1@example.test>', 'Subject: By proxy'],
  ];
  await mail.append(mailbox.address, `${lines.join('\r\n')}\r\n\r\nHello.\r\n`);
  await until('a reply', async () => (await mail.sent('By proxy')).length);
});

test("a calendar is read, and a channel's problem names the proxy where that is the cause", async () => {
  await agent.listensTo('calendar/work');
  proxy.refused.add('CONNECT slack.example.test').add('CONNECT feishu.example.test');
  await slack.disconnect();
  feishu.sockets.clients.forEach((socket) => socket.terminate());
  for (const host of ['slack', 'feishu']) expect(await agent.problem(`${host}.example.test`)).toContain(proxy.address);
});

test('the command line reaches a server behind the proxy, and names the proxy if it cannot', async () => {
  const env = { SUPER_AGENT_URL: `http://agent.example.test:${agent.port}` };
  expect(await agent.cli(['machine', 'list'], { env })).toEqual({ code: 0, output: expect.stringContaining('local') });
  expect(await agent.cli(['status'], { env: { ...env, HTTP_PROXY: proxy.address } })).toEqual({
    code: 1,
    output: expect.stringContaining(`the proxy ${proxy.address} (HTTP_PROXY) wants a login`),
  });
});

test('a laptop joins and works through the proxy', async () => {
  const SUPER_AGENT_GATEWAY_URL = `https://gateway.example.test:${agent.port + 3}`;
  const laptop = await newLaptop({}, { HTTPS_PROXY: proxy.url, SUPER_AGENT_GATEWAY_URL }).join();
  expect(await (await laptop.task('from afar')).run('echo here')).toContain('here');
  expect(proxy.asked).toContain('CONNECT gateway.example.test');
});

test('Temporal on loopback is reached directly, though gRPC by itself would use https_proxy', async () => {
  process.env.https_proxy = `http://${proxy.address}`;
  try {
    const client = await connectClient(parseEnvironment({ TEMPORAL_ADDRESS: `127.0.0.1:${temporalPort}` }), 10_000);
    await client.connection.close();
  } finally {
    delete process.env.https_proxy;
  }
  expect(proxy.asked).not.toContain('CONNECT 127.0.0.1');
});
