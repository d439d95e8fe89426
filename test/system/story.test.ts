import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { useAgent } from '../support/agent.js';
import { Gate, git, repository } from '../support/files.js';
import { bash, report, tool } from '../support/model.js';
import { jobIn } from '../support/task.js';
import { until } from '../support/wait.js';

const shop = repository({
  'AGENTS.md': 'Run node check.js before you commit.\n',
  'date.js': 'exports.month = (date) => date.getUTCMonth();\n',
  'check.js': `require('assert').equal(require('./date.js').month(new Date('2024-03-09')), 3);\n`,
});
const agent = useAgent({ workspaces: [shop] });

test('a request in chat ends as a fix on a branch, and the checkout stays as it was', async () => {
  writeFileSync(join(shop, 'notes.txt'), 'not committed');
  const head = git(shop, 'rev-parse', 'HEAD');
  const task = await agent.task(
    'the date test fails, please fix it',
    {},
    { goal: 'Fix the date test', text: 'On it.' },
  );

  expect((await task.next()).cards).toMatchObject([
    { kind: 'workspace', type: 'clone', source: shop, instructions: 'Run node check.js before you commit.\n' },
    { kind: 'mandate', author: 'Ada', role: 'owner', origin: 'requested', goal: 'Fix the date test' },
    { kind: 'request', id: task.trigger, text: 'the date test fails, please fix it' },
  ]);
  expect(await task.run('node check.js')).toMatch(/^Exit code 1\.[^]*2 == 3/);
  await task.use(tool('edit', { path: 'date.js', edits: [{ old: 'Month()', new: 'Month() + 1' }] }));
  expect(await task.run('node check.js && git add -A && git commit -m "Count months from one"')).toMatch(
    /^Exit code 0/,
  );
  const said = await task.finish('Months were counted from zero.');

  const { branch, usage } = await task.view();
  expect(said).toEqual(['On it.', `Months were counted from zero.\n\nBranch: \`${branch}\``]);
  expect(git(shop, 'diff', '--name-only', `main..${branch}`)).toBe('date.js');
  expect(git(shop, 'show', `${branch}:date.js`)).toContain('getUTCMonth() + 1');
  expect(git(shop, 'rev-parse', 'HEAD')).toBe(head);
  expect(git(shop, 'status', '--short', '--branch')).toBe('## main\n?? notes.txt');
  expect(readFileSync(join(shop, 'date.js'), 'utf8')).not.toContain('+ 1');
  expect(usage).toMatchObject({ cached: 40 * agent.model.asksOf(task.id).length });
});

test('a follow-up reaches the Worker in the middle of a command, with no Router call', async () => {
  const gate = new Gate();
  const task = await agent.task('run the long build');
  await task.reply(bash(gate.command));
  await gate.started();
  const routerCalls = agent.model.asksOf('router').length;

  await task.say('use the release profile');
  const interrupted = await task.next();
  expect(interrupted.results).toEqual([expect.stringMatching(/^Job job_\w+ started/)]);
  expect(interrupted.cards).toMatchObject([{ kind: 'request', author: 'Ada', text: 'use the release profile' }]);
  expect(agent.model.asksOf('router')).toHaveLength(routerCalls);

  interrupted.reply('I will wait for the build.');
  gate.open();
  expect((await task.next()).cards).toMatchObject([
    { id: jobIn(interrupted.results[0]), result: 'Exit code 0.\npassed\n' },
  ]);
  expect(await task.finish('Built.')).toEqual(['Built.']);
  expect(gate.starts).toHaveLength(1);
});

test('a Worker answers "how is it going?" and carries on', async () => {
  const task = await agent.task('tidy the imports');
  await task.next();
  await task.say('how is it going?');
  expect((await task.step(bash('true'))).cards).toMatchObject([{ text: 'how is it going?' }]);
  expect(await task.use(report('answer', 'Half way.'))).toContain('Carry on');
  await agent.hears(task.thread, 'Half way.');
  expect(await task.finish('Tidied.')).toEqual(['Half way.', 'Tidied.']);
});

test('a question waits without a slot or a model call, and its answer goes ahead of the queue', async () => {
  await agent.configure({ limits: { workers: 1 } });
  const asking = await agent.task('pick a date library');
  await asking.next();
  const second = await agent.task('second in line');
  const third = await agent.task('third in line');
  expect((await second.view()).status).toBe('queued');

  await asking.reply(report('question', 'Luxon or dayjs?'));
  await agent.hears(asking.thread, 'Luxon or dayjs?');
  await second.next();
  expect((await asking.view()).status).toBe('waiting');
  await asking.say('dayjs');
  await asking.becomes('queued');
  expect(agent.model.asksOf(asking.id)).toHaveLength(1);

  await second.finish();
  expect((await asking.next()).cards).toMatchObject([{ text: 'dayjs' }]);
  expect((await third.view()).status).toBe('queued');
  await asking.finish();
  await third.finish();
});

test('a top-level message goes to the Router with its neighbours and the board, and can be attached', async () => {
  const task = await agent.task('rename the helper');
  await task.next();
  agent.model.decide('call it pad2', { action: 'attach', ticket: task.id });
  const { trigger, thread } = await agent.say('call it pad2');
  expect(thread).not.toBe(task.thread);
  await until('it to be attached', async () => (await agent.outcome(trigger)).includes(`attached to ${task.id}`));

  const [board, card] = agent.model.asksOf('router').at(-1)!.cards;
  expect(board).toMatchObject({ kind: 'board', open: [{ id: task.id, status: 'working', goal: 'rename the helper' }] });
  expect(card?.before).toContainEqual(expect.objectContaining({ text: 'rename the helper' }));
  expect((await task.step(bash('true'))).cards).toMatchObject([{ id: trigger, text: 'call it pad2' }]);
  expect(await task.finish('Renamed.')).toEqual(['Renamed.']);
  expect(await agent.allSaid(thread)).toEqual([]);
});

test('writing on a finished Ticket resumes it with its context and its clone', async () => {
  const task = await agent.task('add a licence');
  await task.run('echo MIT > LICENCE && git add . && git commit -m Licence');
  await task.finish();
  await task.say('make it Apache');
  const resumed = await task.next();
  expect(resumed.allCards).toContainEqual(expect.objectContaining({ text: 'add a licence' }));
  expect(resumed.cards).toMatchObject([{ text: 'make it Apache' }]);

  await task.run('echo Apache > LICENCE && git commit -a --amend -m Licence');
  await task.finish();
  const { branch } = await task.view();
  expect(branch).toBe(`super-agent/${task.id.slice(4)}`);
  expect(git(shop, 'show', `${branch}:LICENCE`)).toBe('Apache');
});

test('a message that its Ticket ends without reading returns to the Router', async () => {
  const task = await agent.task('count the files');
  const ask = await task.next();
  agent.model.decide('and the folders', { action: 'reply', text: 'That one is finished; shall I start again?' });
  const { trigger } = await task.say('and the folders');
  ask.reply(report('done', 'Three files.'));

  await agent.hears(task.thread, 'shall I start again?');
  expect(await agent.allSaid(task.thread)).toContain('Three files.');
  expect(await agent.outcome(trigger)).toContain('returned to the Router');
});

test('histories hold ids, and nothing that was said or run', async () => {
  const task = await agent.task('private words');
  await task.run('echo private output');
  await task.finish('A private result.');
  for (const id of ['router', `ticket-${task.id}`]) {
    const { events } = await agent.temporal.workflow.getHandle(id).fetchHistory();
    const payloads = [...JSON.stringify(events).matchAll(/"data":"([^"]+)"/g)].map(([, data]) => atob(data!)).join();
    expect(payloads).toContain(id === 'router' ? 'next' : task.id);
    expect(payloads).not.toContain('private');
  }
});
