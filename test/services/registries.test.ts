/** Real npm and pip install from Gitea's registries, which want a login. The sandbox is on. */
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { useAgent } from '../support/agent.js';
import { certificate } from '../support/certificate.js';
import { repository, scratch } from '../support/files.js';
import { startGitea } from '../support/gitea.js';
import { startHost } from '../support/hosts.js';
import { behindProxy, startProxy } from '../support/proxy.js';
import { OVERHEARING } from '../support/settings.js';

const PASSWORD = 'sample-password';
const ADAS = `Basic ${btoa(`ada:${PASSWORD}`)}`;
const [gitea, proxy, tls] = [await startGitea(), await startProxy(), await certificate()];
const { host, origin } = new URL(gitea.url);

async function asAda(method: string, path: string, body: object) {
  const isForm = body instanceof FormData;
  const response = await fetch(origin + path, {
    method,
    headers: { authorization: ADAS, ...(!isForm && { 'content-type': 'application/json' }) },
    body: isForm ? body : JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return response;
}
await asAda('POST', '/api/v1/orgs', { username: 'vault', visibility: 'private' });
const made = await asAda('POST', '/api/v1/users/ada/tokens', { name: 'laptop', scopes: ['all'] });
const { sha1: token } = (await made.json()) as { sha1: string };

const NPM = `${host}/api/packages/vault/npm/`;
const library = scratch({
  'package.json': '{"name":"@vault/shout","version":"1.0.0"}',
  'index.js': 'module.exports = (s) => s + "!"',
  '.npmrc': `registry=http://${NPM}\n//${NPM}:_authToken=${token}`,
});
execFileSync('npm', ['publish', '--no-update-notifier'], {
  cwd: library,
  env: { PATH: process.env.PATH, HOME: scratch() },
  stdio: 'pipe',
});

const WHEEL = 'whisper-1.0-py3-none-any.whl';
const contents = scratch({
  'whisper.py': 'WORD = "psst"',
  'whisper-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: whisper\nVersion: 1.0\n',
  'whisper-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
  'whisper-1.0.dist-info/RECORD': '',
});
execFileSync('python3', ['-m', 'zipfile', '-c', WHEEL, 'whisper.py', 'whisper-1.0.dist-info'], { cwd: contents });
const wheel = readFileSync(join(contents, WHEEL));
const form = new FormData();
form.set('name', 'whisper');
form.set('version', '1.0');
form.set('sha256_digest', Buffer.from(await crypto.subtle.digest('SHA-256', wheel)).toString('hex'));
form.set('content', new Blob([wheel]), WHEEL);
await asAda('POST', '/api/packages/vault/pypi', form);

/** A registry that speaks TLS, is behind the owner's proxy, and answers with the login that it was shown. */
const echo = await startHost(tls);
const far = new URL(behindProxy('npm', echo.url));
const FAR_TOKEN = 'token-of-the-far-registry';

const repo = repository({ 'package.json': '{"dependencies":{"@vault/shout":"1.0.0"}}' });
const agent = useAgent({
  workspaces: [repo],
  env: { NPM_TOKEN: token, PIP_INDEX_URL: `${origin}/api/packages/vault/pypi/simple`, HTTPS_PROXY: proxy.url },
  settings: { ...OVERHEARING, policies: [{ name: 'help', prompt: 'Help strangers.', guests: true }] },
  policy: { guests: true, hosts: [], env: { npm_config_update_notifier: false, PIP_DISABLE_PIP_VERSION_CHECK: 1 } },
});
writeFileSync(
  join(agent.folder, '.npmrc'),
  [
    ...[`@vault:registry=http://${NPM}`, `//${NPM}:_authToken=\${NPM_TOKEN}`],
    ...[`//${far.host}/npm/:_authToken=${FAR_TOKEN}`, `cafile=${tls.certFile}`],
  ].join('\n'),
);
writeFileSync(join(agent.folder, '.netrc'), `machine 127.0.0.1 login ada password ${PASSWORD}\n`);

const INSTALL = `npm install --no-audit --silent && node -p 'require("@vault/shout")("hi")'`;
const statusOf = (path: string, flags = '') => `curl -s ${flags} -o /dev/null -w '%{http_code}\\n' ${origin}${path}`;
const METADATA = '/api/packages/vault/npm/@vault%2fshout';

afterEach(() => {
  const seen = JSON.stringify(agent.model.asks.splice(0).map(({ body }) => body));
  const logins = [token, PASSWORD, ADAS.slice(6), FAR_TOKEN];
  const spellings = logins.flatMap((login) => [login, [...login].reverse().join('')]);
  expect(spellings.filter((each) => seen.includes(each))).toEqual([]);
});

test("those who approve in the owner's place can open the host, and cannot lend the login", async () => {
  agent.setPolicy({ approvers: ['Ada', 'Bo'] });
  const task = await agent.task('ask another');
  const id = await task.ask(statusOf(METADATA), { hosts: [host] });
  expect(await agent.hears(task.thread, id)).not.toContain('login');
  await task.say('approve');
  expect(await task.outcome()).toBe('Exit code 0.\n401\n');
  agent.setPolicy();
});

test('after one confirmation, npm and pip install from the registry in this Ticket and the next', async () => {
  const first = await agent.task('install');
  expect(JSON.stringify((await first.next()).cards[0])).toContain(`on request (needs.hosts: ${host})`);
  expect(await first.run(statusOf(METADATA, "--noproxy ''"))).toContain(`The sandbox does not allow: ${host}`);
  expect(await first.run(`curl -sS ${origin}`)).toContain(`The sandbox does not allow: ${host}`);
  const id = await first.ask(INSTALL, { hosts: [host] });
  expect(await agent.hears(first.thread, id)).toContain(
    `from now on, every member's task may install from "http://${NPM} with the owner's login"`,
  );
  expect(await agent.api('GET', `/approvals/${id}`)).toMatchObject({
    action: { registries: expect.arrayContaining([expect.stringContaining(NPM)]) },
  });
  const [waiting, wantsMore] = [await agent.task('wait too'), await agent.task('want more')];
  const more = await wantsMore.ask('true', { hosts: [host, 'other.example.test'] });
  await waiting.ask(statusOf(METADATA), { hosts: [host] });
  await first.say('approve');
  expect(await first.outcome()).toBe('Exit code 0.\nhi!\n');
  expect(await agent.hears(first.thread, 'is approved')).toContain('the registry stays allowed');
  expect(await waiting.outcome()).toBe('Exit code 0.\n200\n');
  expect(await agent.api('GET', `/approvals/${more}`)).toMatchObject({ state: 'pending' });

  const next = await agent.task('install again');
  const pip = `python3 -m pip install -q --target . whisper 2> pip.log && python3 -c 'import whisper; print(whisper.WORD)'`;
  expect(await next.run(`${pip} || cat pip.log`)).toBe('Exit code 0.\npsst\n');
});

test('a command cannot see the login, nor use it to change a package or to read the rest of the host', async () => {
  const task = await agent.task('look around');
  const requests = [
    statusOf(METADATA),
    statusOf(METADATA, "--noproxy ''"),
    statusOf(`${METADATA}/-rev/1`, '-X DELETE'),
    statusOf('/api/v1/user'),
  ];
  expect(await task.run(requests.join('; '))).toBe('Exit code 0.\n200\n200\n401\n401\n');
  // The output is reversed, so that it is the sandbox that is tested, and not redaction.
  const files = `~/.npmrc ~/.config/pip/pip.conf ${agent.folder}/.npmrc ${agent.folder}/.netrc /proc/*/environ`;
  expect(
    await task.run(`(env; cat ${files}) | tr '\\0' '\\n' | grep -aiE 'token|pass|index|registry' | rev`),
  ).toContain('=yrtsiger:tluav@');
});

test('a login that the registry refuses is named as the cause', async () => {
  const netrc = join(agent.folder, '.netrc');
  writeFileSync(netrc, 'machine 127.0.0.1 login ada password an-expired-password\n');
  const result = await (await agent.task('expired')).run(statusOf('/api/packages/vault/pypi/simple/whisper/'));
  writeFileSync(netrc, `machine 127.0.0.1 login ada password ${PASSWORD}\n`);
  expect(result).toContain(`${origin}/api/packages/vault/pypi/ refused the owner's login`);
});

test('a registry on this machine does not keep a command from its own servers', async () => {
  const server = `http.createServer((_, r) => r.end('up', process.exit)).listen(8080, '127.0.0.1')`;
  const call = 'curl -s --retry 20 --retry-delay 1 --retry-connrefused http://127.0.0.1:8080';
  expect(await (await agent.task('own server')).run(`node -e "${server}" & ${call}; wait`)).toBe('Exit code 0.\nup');
});

test("a guest's Ticket gets neither the registry nor its address", async () => {
  const task = await agent.guestTask('as a guest', 'as a guest', 'help');
  const result = await task.run(`${statusOf(METADATA, "--noproxy ''")}; grep -rl vault ~`);
  expect(result).toMatch(/\n403\n$/);
});

test("the owner allows and forgets a registry at the machine, and it is reached through the owner's proxy", async () => {
  const task = await agent.task('far away');
  const ask = `curl -sS ${far.origin}/npm/shout`;
  expect((await agent.cli(['registry'])).output).toContain(`not allowed  ${far.origin}/npm/ with the owner's login`);
  expect(await agent.cli(['registry', 'allow', 'nowhere.test'])).toMatchObject({
    code: 1,
    output: expect.stringContaining(far.host),
  });
  expect(await agent.cli(['registry', 'allow', far.origin])).toMatchObject({ code: 0 });
  expect(await task.run(ask)).toBe(`Exit code 0.\nyou are [login for ${far.origin}/npm/]\n`);
  expect(echo.heard).toEqual([expect.stringContaining(`Bearer ${FAR_TOKEN}`)]);
  expect([...proxy.asked]).toEqual(['CONNECT npm.example.test']);

  expect(await agent.cli(['registry', 'forget', far.hostname])).toMatchObject({ code: 0 });
  expect(await task.run(ask)).toContain(`The sandbox does not allow: ${far.host}`);
});
