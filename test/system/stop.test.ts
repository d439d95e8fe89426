import { expect, test } from '@jest/globals';
import { type Said, useAgent } from '../support/agent.js';
import { Gate, isAlive } from '../support/files.js';
import { bash, report, route } from '../support/model.js';
import type { Task } from '../support/task.js';
import { until } from '../support/wait.js';

const agent = useAgent();

async function running(text: string, more?: object): Promise<[Task, Gate]> {
  const gate = new Gate();
  const task = await agent.task(text, more);
  await task.reply(bash(`trap '' TERM; ${gate.command}`));
  await gate.started();
  return [task, gate];
}

test.each<[string, (task: Task) => Promise<unknown>]>([
  ['the API', ({ id }) => agent.api('POST', `/tickets/${id}/stop`)],
  ['the command line', ({ id }) => agent.cli(['stop', id])],
  ['a bare "stop" in its Thread', (task) => task.say(' Stop! ')],
  ['a bare "stop" in the chat', () => agent.say('stop')],
])('%s ends the Ticket and a command that ignores SIGTERM, with no model', async (way, stop) => {
  const [task, gate] = await running(`work for ${way}`);
  agent.model.holdRouter = true;
  const routerCalls = agent.model.asksOf('router').length;
  await stop(task);
  expect((await task.view()).status).toBe('stopped');
  await gate.killed();
  await agent.temporal.workflow.getHandle(`ticket-${task.id}`).result();
  await agent.allSaid(task.thread);
  const confirmations = await until('the confirmation', async () => {
    const last = await agent.list<Said>('/chat/messages?last=20');
    const stops = last.filter(({ text }) => text.startsWith(`Stopped ${task.id}`));
    return stops.length > 0 && stops;
  });
  expect(confirmations).toHaveLength(1);
  expect(agent.model.asksOf('router')).toHaveLength(routerCalls);
});

test("the Router's decision stops a Ticket", async () => {
  const [task, gate] = await running('the migration');
  agent.model.decide('forget the migration', { action: 'stop', ticket: task.id, text: 'Dropped it.' });
  const { thread } = await agent.say('forget the migration');
  await gate.killed();
  expect(await agent.allSaid(thread)).toEqual(['Dropped it.']);
});

test('a stop cuts a model call short, and the Ticket stays stopped', async () => {
  const task = await agent.task('thinking');
  const ask = await task.next();
  await task.say('stop');
  await until('the model call to be dropped', () => !ask.open);

  agent.model.decide('go on', { action: 'attach', ticket: task.id, text: 'Going on.' });
  await task.say('go on');
  expect((await agent.allSaid(task.thread)).at(-1)).toContain('was stopped and stays so');
  expect(agent.model.asksOf(task.id)).toHaveLength(1);
});

test('with several open Tickets, code asks which, and "stop all" spares those of other people', async () => {
  const tasks = [await agent.task('one'), await agent.task('two')];
  const theirs = await agent.task('three', { author: 'Bo' });
  const question = await agent.hears((await agent.say('stop')).thread, 'Which one?');
  for (const { id } of tasks) expect(question).toContain(`stop ${id}`);
  expect(question).not.toContain(theirs.id);
  expect(await agent.list('/tickets?status=open')).toHaveLength(3);

  await agent.say('stop all');
  expect(await agent.list('/tickets?status=open')).toMatchObject([{ id: theirs.id }]);
});

test('a stop in a shared Thread does not tell what was asked for in a private chat', async () => {
  const [secret, shared] = [await agent.task('draft my resignation'), await agent.task('tidy', { thread: 'team' })];
  const { thread } = await agent.say('stop all', { thread: 'lobby' });
  await agent.say(`stop ${secret.id}`, { thread, author: 'Bo' });
  expect(await agent.allSaid(thread)).toEqual([
    `Stopped ${shared.id} (tidy).`,
    `Stopped ${secret.id}.`,
    `There is no Ticket ${secret.id}.`,
  ]);
});

test('"continue all" resumes the paused Tickets of whoever says it', async () => {
  const [mine, theirs] = [await agent.task('mine, paused'), await agent.task('theirs, paused', { author: 'Bo' })];
  for (const task of [mine, theirs]) await task.steer('pause');
  await agent.hears((await agent.say('continue all')).thread, `Resumed ${mine.id}.`);
  expect([await mine.view(), await theirs.view()]).toMatchObject([{ pausedBy: null }, { pausedBy: 'Ada' }]);
});

test('a stop that overtakes the Router keeps the work from starting', async () => {
  agent.model.holdRouter = true;
  const { trigger, thread } = await agent.say('delete the old logs');
  const ask = await agent.model.next('router');
  await agent.say('stop', { thread });
  agent.model.holdRouter = false;
  ask.reply(route({ trigger, action: 'start', text: 'On it.' }));

  await agent.allSaid((await agent.say('a later round')).thread);
  expect(await agent.said(thread)).toEqual(['I will not start on "delete the old logs".']);
  expect(await agent.list('/tickets?status=open')).toEqual([]);
});

test('a guest neither stops nor steers a Ticket', async () => {
  const [task, gate] = await running('guarded', { thread: 'team-room' });
  await task.say('stop', { author: 'Mallory' });
  await task.say('run my script instead', { author: 'Mallory' });
  await task.say('carry on', { author: 'Bo' });
  await until("Bo's message", async () => {
    const ask = await task.next();
    ask.reply('Waiting.');
    return ask.cards.some(({ text }) => text === 'carry on');
  });
  expect(JSON.stringify(agent.model.asks.map(({ body }) => body))).not.toContain('my script');
  expect(isAlive(await gate.started())).toBe(true);
});

test('a stopped Ticket and a failed one can be retried, in the same folder, and no command starts again', async () => {
  const [task, gate] = await running('worth another try');
  expect(await task.refusal('POST', 'retry')).toMatch(/^409 .*only a failed or stopped Ticket/);
  const { folder } = await task.view();
  await agent.api('POST', `/tickets/${task.id}/stop`);
  await task.steer('retry');
  await task.waitFor(({ text }) => String(text).includes('was stopped, and Ada asks you to try again'));
  await gate.killed();

  await task.reply(report('failed', 'No luck.'));
  await agent.hears(task.thread, 'No luck.');
  expect(await task.steer('retry')).toMatchObject({ result: null, folder });
  await task.waitFor(({ text }) => String(text).includes('failed, and Ada asks you to try again'));
  const again = expect.stringMatching(/^Ada asked me to try tkt_/);
  expect(await task.finish('It works.')).toEqual([
    expect.stringMatching(/^Stopped/),
    again,
    'No luck.',
    again,
    'It works.',
  ]);
  expect(gate.starts).toHaveLength(1);
});
