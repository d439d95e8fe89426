/** What must work in the sandbox. What must not is in hostile-model.test.ts. */
import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { useAgent } from '../support/agent.js';
import { certificate } from '../support/certificate.js';
import { git, isAlive, repository, scratch } from '../support/files.js';
import { startHost } from '../support/hosts.js';
import { bash, tool } from '../support/model.js';
import { descendants } from '../support/processes.js';
import { jobIn } from '../support/task.js';
import { until } from '../support/wait.js';

const library = scratch({
  'package/package.json': '{"name":"shout","version":"1.0.0"}',
  'package/index.js': 'module.exports = (s) => s + "!"',
});
const tls = await certificate();
const registry = await startHost(tls, { '/shout.tgz': execFileSync('tar', ['-cz', 'package'], { cwd: library }) });
const service = await startHost(tls);
const SECRET = 'the-real-deploy-key';
const repo = repository({
  'package.json': JSON.stringify({
    dependencies: { shout: `${registry.url}/shout.tgz` },
    scripts: { test: 'node --test' },
  }),
  'shout.test.js': `require('node:assert').equal(require('shout')('hi'), 'hi!')`,
  '.gitignore': 'node_modules',
});
const agent = useAgent({
  workspaces: [repo],
  env: { NODE_EXTRA_CA_CERTS: tls.certFile, CURL_CA_BUNDLE: tls.certFile },
  policy: { hosts: [registry.host], env: { npm_config_update_notifier: false } },
});

test('installing dependencies, running tests and committing need no tuning', async () => {
  const task = await agent.task('the usual');
  expect((await task.next()).cards[0]).toMatchObject({ sandbox: 'on' });
  // A system-wide cafile of npm's would otherwise stand in the place of the test's certificate.
  const install = 'npm install --no-audit --cafile "$NODE_EXTRA_CA_CERTS"';
  expect(await task.run(`${install} && npm test`)).toMatch(/^Exit code 0\.\n[^]*pass 1/);
  expect(await task.run('git add -A && git commit -qm Lock && git log --format=%s')).toBe(
    'Exit code 0.\nLock\nBegin\n',
  );
  await task.finish();
  expect(git(repo, 'show', '--format=', '--name-only', (await task.view()).branch!)).toBe('package-lock.json');
});

test('a command can talk to a server of its own, use temporary files, and be typed into', async () => {
  const task = await agent.task('loopback');
  const script = `const s = http.createServer((_, r) => r.end('up')).listen(0, '127.0.0.1', async () => {
    console.log(await (await fetch('http://localhost:' + s.address().port)).text()); process.exit() })`;
  expect(
    await task.run(`node --no-warnings -e "${script}"; echo kept > "$TMPDIR/a"; echo ok > /tmp/b && cat /tmp/b`),
  ).toBe('Exit code 0.\nup\nok\n');
  expect(await task.run('cat "$TMPDIR/a"')).toBe('Exit code 0.\nkept\n');

  const job = jobIn(await task.use(bash('read -r name; echo "hello $name"', { interactive: true })));
  await task.reply(tool('job', { job, action: 'input', text: 'Ada\n' }));
  expect(await task.waitFor(({ id }) => id === job)).toMatchObject({ result: 'Exit code 0.\nhello Ada\n' });
});

test('a refusal says what was blocked and how to ask, and an approval opens just that', async () => {
  const notes = scratch({ 'todo.txt': 'buy milk\n' });
  const task = await agent.task('go further');
  const command = `cat ${notes}/todo.txt; curl -sS ${service.url}`;
  const refused = await task.run(command);
  expect(refused).toContain(`The sandbox does not allow: ${service.host}, ${notes}/todo.txt.`);
  expect(refused).toContain('"needs"');

  const needs = { read: [notes], hosts: [service.host] };
  const id = await task.ask(command, needs);
  expect(await agent.hears(task.thread, id)).toContain(`- may read "${notes}"\n- may reach "${service.host}"`);
  await task.say('approve');
  expect(await task.outcome()).toBe('Exit code 0.\nbuy milk\nyou are nobody\n');
  expect(await task.run(command)).toContain('does not allow');

  await task.say(`approve ${await task.ask(command, needs)} always`);
  await task.outcome();
  expect(await task.use(tool('read', { path: `${notes}/todo.txt` }))).toBe('buy milk');
  expect(await task.run(`echo x >> ${notes}/todo.txt`)).toContain(`does not allow: writing to ${notes}/todo.txt.`);
});

test('Tickets that share a proxy keep their own files, and each hears only of its own blocked hosts', async () => {
  const [first, second] = [await agent.task('first'), await agent.task('second')];
  const folder = (await first.run('echo mine > note; pwd')).split('\n')[1]!;
  const job = jobIn(await first.use(bash('read -r _; cat note', { interactive: true })));
  const prying = await second.run(`cat ${folder}/note; curl -sS ${service.url}`);
  expect(prying).toContain(`does not allow: ${service.host}`);
  expect(prying).not.toContain('mine');
  await first.reply(tool('job', { job, action: 'input', text: '\n' }));
  expect(await first.waitFor(({ id }) => id === job)).toMatchObject({ result: 'Exit code 0.\nmine\n' });
});

test('a command uses a secret that it cannot see', async () => {
  agent.setPolicy({ secrets: [{ name: 'DEPLOY_KEY', value: SECRET, hosts: [service.host] }] });
  const task = await agent.task('deploy');
  expect(await task.run(`curl -sS -H "Authorization: Bearer $DEPLOY_KEY" ${service.url}`)).toBe(
    'Exit code 0.\nyou are Bearer [DEPLOY_KEY]\n',
  );
  expect(service.heard.at(-1)).toContain(`Bearer ${SECRET}`);
  expect(await task.run('rev <<< "$DEPLOY_KEY"')).not.toContain([...SECRET].reverse().join(''));
});

test('stop ends all that a sandboxed command started', async () => {
  const task = await agent.task('spin');
  await task.step(bash('(setsid env -i sleep 7400 &); sleep 7400'));
  const sleepers = () => descendants(agent.process.child.pid!).filter(({ command }) => command === 'sleep 7400');
  const started = await until('both to start', () => sleepers().length === 2 && sleepers());
  await task.say('stop');
  await until('both to end', () => !started.some(({ pid }) => isAlive(pid)));
  expect(sleepers()).toEqual([]);
});
