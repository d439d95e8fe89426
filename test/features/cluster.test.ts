/**
 * The parts as a cluster runs them: each by itself, stopped and started in turn. They reach Temporal through a proxy and
 * a front that checks their certificate and key.
 */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { readIfThere } from '../../runtime/files.js';
import { Agent, TOKEN } from '../support/agent.js';
import { certificate } from '../support/certificate.js';
import { Gate, scratch } from '../support/files.js';
import { bash, report, tool } from '../support/model.js';
import type { Process, Variables } from '../support/processes.js';
import { behindProxy, startProxy } from '../support/proxy.js';
import { EVERYWHERE } from '../support/settings.js';
import { FakeSlack } from '../support/slack.js';
import type { Task } from '../support/task.js';
import { asCloud, startFront } from '../support/temporal-front.js';
import { until } from '../support/wait.js';

const KEY = 'the-key-to-temporal';
const MCP_SERVER = fileURLToPath(new URL('../support/mcp-server.js', import.meta.url));

const [proxy, slack] = await Promise.all([startProxy(), FakeSlack.start()]);
const authority = await certificate({ authority: 'Ours' });
const [server, client] = await Promise.all([certificate({ signer: authority }), certificate({ signer: authority })]);
const agent = new Agent({
  env: slack.env,
  settings: { people: EVERYWHERE, mcp: [{ name: 'local', command: process.execPath, args: [MCP_SERVER] }] },
});

let front: Awaited<ReturnType<typeof startFront>>;
let secured: Variables;
const started: Process[] = [];
let api: Process, worker: Process, daemon: Process;

function run(args: string[], env: Variables = {}): Process {
  started.push(agent.spawn(args, { ...secured, ...env }));
  return started.at(-1)!;
}

const runDaemon = () => run(['daemon', '--local', '--sandbox', 'off']);

async function startWorker(env?: Variables): Promise<void> {
  worker = run(['worker'], env);
  await worker.printed('The Temporal worker is running');
}

function terminate(part: Process): Promise<void> {
  part.child.kill('SIGTERM');
  return part.printed('Draining');
}

beforeAll(async () => {
  await agent.prepare();
  front = await startFront(agent.env.TEMPORAL_ADDRESS!, {
    tls: { ...server, ca: authority.cert, requestCert: true, rejectUnauthorized: true },
    refusal: asCloud(KEY, agent.namespace),
  });
  secured = {
    TEMPORAL_ADDRESS: behindProxy('temporal', front.address),
    TEMPORAL_API_KEY: KEY,
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: authority.certFile,
    TEMPORAL_TLS_CLIENT_CERT_PATH: client.certFile,
    TEMPORAL_TLS_CLIENT_KEY_DATA: client.key,
    HTTPS_PROXY: proxy.url,
    // A part that waits when it should not would outlast the test.
    SUPER_AGENT_DRAIN_SECONDS: '3600',
  };
  if (!agent.env.DATABASE_URL) run(['database']);
  [api, daemon] = [run(['api', '--config', agent.settingsFile]), runDaemon()];
  await Promise.all([api.printed('The API is listening'), daemon.printed('is online'), startWorker()]);
});

afterAll(async () => {
  await Promise.all(started.map((part) => part.stop('SIGKILL')));
  front.close();
  await agent.close();
});

test('a whole task passes through the front, and nothing shows the key', async () => {
  const task = await agent.task('show the environment');
  const environment = await task.run('env');
  expect(environment).toContain('TERM=dumb');
  expect(environment).not.toContain('TEMPORAL');
  expect(await task.finish(`The key is ${KEY}.`)).toEqual(['The key is [TEMPORAL_API_KEY].']);
  expect(proxy.asked).toContain('CONNECT temporal.example.test');
  expect(worker.output).toMatch(/Could not register search attributes.*tcld namespace search-attributes add/);
  for (const { output } of started) expect(output).not.toMatch(`${KEY}|PRIVATE KEY`);
});

test('with a wrong key a part ends, doctor says why, and the Watchdog says so and stays to raise the alarm', async () => {
  const env = { ...secured, TEMPORAL_API_KEY: 'another-key' };
  const why = 'refuses the key in TEMPORAL_API_KEY';
  expect(await agent.cli(['worker'], { env })).toEqual({ code: 1, output: expect.stringContaining(why) });
  const watchdog = run(['watchdog'], env);
  await watchdog.printed(why);
  expect(await watchdog.stop('SIGTERM')).toBe(0);
  // On a busy machine, doctor's few seconds may be over before Temporal has answered.
  await until('doctor to say why', async () => (await agent.cli(['doctor'], { env })).output.includes(why));
});

async function lastHeartbeatOf({ id }: Task): Promise<number> {
  const { raw } = await agent.temporal.workflow.getHandle(`ticket-${id}`).describe();
  return Number(raw.pendingActivities?.[0]?.lastHeartbeatTime?.seconds ?? 0);
}

test('on SIGTERM a Temporal worker finishes its model call, its send and its Job, and takes nothing new', async () => {
  const [thinking, calling] = await Promise.all([agent.task('think'), agent.task('call a tool')]);
  const ask = await thinking.next();
  const file = join(scratch(), 'record');
  await calling.reply(tool('mcp__local__slow', { file }));
  await until('the call to begin', () => readIfThere(file));
  let letPost!: () => void;
  const held = new Promise<void>((resolve) => (letPost = resolve));
  slack.intercept = ({ method }) => method === 'chat.postMessage' && held;
  const posts = () => slack.calls.filter(({ method }) => method === 'chat.postMessage');
  await slack.say('UADA', 'DADA', 'hello', { channel_type: 'im' });
  await until('the send to begin', () => posts().length > 0);

  await terminate(worker);
  // Without heartbeats, Temporal would give the step to another worker.
  const before = await lastHeartbeatOf(thinking);
  await until('a heartbeat', async () => (await lastHeartbeatOf(thinking)) > before);
  const late = await agent.say('too late for this worker');
  ask.reply(report('done', 'Thought.'));
  writeFileSync(`${file}.open`, '');
  letPost();
  // The Job may have been slow enough for its Worker to be asked in the meantime.
  for (const each of agent.model.asksOf(calling.id).filter(({ open }) => open)) each.reply('Waiting.');
  expect(await worker.exited).toBe(0);
  expect(await agent.said(late.thread)).toEqual([]);

  await startWorker({ SUPER_AGENT_DRAIN_SECONDS: '1' });
  await agent.hears(thinking.thread, 'Thought.');
  await agent.hears(late.thread, 'ok');
  expect(agent.model.asksOf(thinking.id)).toHaveLength(1);
  expect(JSON.stringify((await calling.next()).body)).toContain('at last');
  expect(readIfThere(file)).toBe('started\nfinished\n');
  expect([posts().length, slack.posts.filter(({ text }) => text === 'ok').length]).toEqual([1, 1]);
  await calling.finish();
});

test('a model call does not hold a worker beyond its time to drain, a second signal or Ctrl-C', async () => {
  const task = await agent.task('think for ever');
  await task.next();
  expect(await worker.stop('SIGTERM')).toBe(0);
  expect(worker.output).toContain('The time for draining is up');
  // The step was handed back, and did not have to time out.
  const { raw } = await agent.temporal.workflow.getHandle(`ticket-${task.id}`).describe();
  expect(raw.pendingActivities?.[0]?.lastFailure?.message).toBe('WORKER_SHUTDOWN');

  await startWorker();
  await task.next();
  expect(await worker.stop('SIGINT')).toBe(0);

  await startWorker();
  await task.next();
  await terminate(worker);
  expect(await worker.stop('SIGTERM')).toBe(0);

  await startWorker();
  expect(await task.finish()).toEqual(['Done.']);
});

test('a daemon does not wait for a Job, which the next one takes up', async () => {
  const [task, gate] = [await agent.task('wait'), new Gate()];
  await task.reply(bash(`${gate.command}; echo through`));
  await gate.started();
  expect(await daemon.stop('SIGTERM')).toBe(0);
  gate.open();
  daemon = runDaemon();
  expect(await task.outcome()).toContain('through');
  expect(gate.starts).toHaveLength(1);
  await task.finish();
});

test('on SIGTERM the API takes nothing new, ends its streams, and answers the request under way', async () => {
  const events = (await agent.request('/v1/events')).text();
  const headers = { authorization: `Bearer ${TOKEN}`, expect: '100-continue' };
  const slow = request(`http://127.0.0.1:${agent.port}/v1/messages`, { method: 'POST', headers });
  await once(slow, 'continue');

  await terminate(api);
  await events;
  await expect(agent.request('/readyz')).rejects.toThrow('fetch failed');
  const [response] = (await once(slow.end('{"text":"just in time"}'), 'response')) as [IncomingMessage];
  expect([response.resume().statusCode, response.headers.connection]).toEqual([202, 'close']);
  expect(await api.exited).toBe(0);
  await until('the Router to hear of it', () =>
    agent.model.asksOf('router').some(({ triggers }) => triggers.some(({ text }) => text === 'just in time')),
  );
});
