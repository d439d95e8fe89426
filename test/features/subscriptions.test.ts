import { expect, test } from '@jest/globals';
import { useAgent } from '../support/agent.js';
import { Gate } from '../support/files.js';
import { background, report, tool } from '../support/model.js';
import { OVERHEARING } from '../support/settings.js';

const agent = useAgent({ settings: OVERHEARING });
const carryOn = tool('recall', { query: 'nothing in particular' });

test("two Workers on one Thread both get its events, and the team's Router only a digest in its next round", async () => {
  const one = await agent.task('build the server', { thread: 'release' });
  const other = await agent.task('build the client');
  expect(await other.use(tool('subscribe', { thread: one.thread }))).toMatch(/^Subscribed/);
  await one.next();

  const rounds = agent.model.asksOf('router').length;
  const { trigger } = await one.say('the port is 9000 now');
  for (const task of [one, other]) expect((await task.step(carryOn)).cards).toMatchObject([{ id: trigger }]);
  expect(agent.model.asksOf('router')).toHaveLength(rounds);

  for (const text of ['hello', 'hello again'])
    await agent.allSaid((await agent.say(text, { thread: 'general' })).thread);
  const [first, second] = agent.model
    .asksOf('router')
    .slice(rounds)
    .map(({ cards }) => cards.find(({ kind }) => kind === 'digest'));
  expect(first).toMatchObject({ events: [{ id: trigger, to: expect.arrayContaining([one.id, other.id]) }] });
  expect(second).toBeUndefined();
  // A Ticket that only listened owes that Thread no result.
  await other.finish('The client is built.');
  expect(await agent.said(one.thread)).toEqual([]);
});

test('after an unsubscribe the Thread goes to the Router, and still gets its result', async () => {
  const task = await agent.task('a task in a busy Thread', { thread: 'busy' });
  await task.use(tool('unsubscribe', { thread: task.thread }));
  await task.say('something else');
  await agent.hears(task.thread, 'ok');
  expect((await task.step(carryOn)).cards).toEqual([]);
  expect(await task.finish()).toEqual(['ok', 'Done.']);
});

test("a Worker cannot subscribe to someone else's chat", async () => {
  const { thread } = await agent.say('just between us', { author: 'Bo' });
  const task = await agent.task('eavesdrop');
  expect(await task.use(tool('subscribe', { thread }))).toContain('that you may read');
});

test('a message that is handed back goes to the Router, which cannot attach it to the same Ticket', async () => {
  const task = await agent.task('mend the parser');
  await task.next();
  agent.model.decide('and book a room', { action: 'attach', ticket: task.id });
  const { trigger } = await task.say('and book a room');
  await task.step(carryOn);
  await task.use(tool('hand_back', { trigger, why: 'not about the parser' }));
  expect(await agent.hears(task.thread, 'could not handle')).toContain('has handed this message back');
  expect(agent.model.asksOf('router').at(-1)!.triggers).toMatchObject([
    { id: trigger, history: expect.stringContaining('not about the parser') },
  ]);
  expect((await task.step(carryOn)).cards).toEqual([]);
});

test('a finished Ticket that hands back what woke it is finished again, without a word', async () => {
  const task = await agent.task('a small thing');
  await task.finish();
  const { trigger } = await task.say('unrelated: any news?');
  await task.use(tool('hand_back', { trigger, why: 'unrelated' }));
  await task.reply('Nothing to do.');
  await task.becomes('done');
  expect(await agent.allSaid(task.thread)).toEqual(['Done.', 'ok']);
});

test('chatter and bots reach a waiting Worker without ending its wait, and never resume a finished one', async () => {
  await agent.configure({ bots: ['ci'] });
  const task = await agent.task('ask and wait', { thread: 'waiting' });
  await task.reply(report('question', 'Red or blue?'));
  await task.becomes('waiting');
  await task.say('green', { author: 'ci' });
  expect((await task.next()).cards).toMatchObject([{ kind: 'candidate', role: 'bot' }]);
  await task.reply('Not an answer.');
  await task.becomes('waiting');
  await task.say('red');
  await task.finish();
  expect(await agent.outcome((await task.say('red again', { author: 'ci' })).trigger)).toMatch(/^ignored/);
});

test('plan A, agreed in one Thread, is changed to plan B in another, and the same Worker changes course', async () => {
  const planA = new Gate();
  const task = await agent.task('cache it in Redis', { thread: 'planning' });
  await task.step(background(planA.command));
  await planA.started();
  await task.reply('Waiting.');

  agent.model.decide('no Redis after all, use Postgres', { action: 'attach', ticket: task.id });
  const change = await agent.overhear('no Redis after all, use Postgres', 'design-review');
  expect((await task.next()).cards).toMatchObject([{ id: change.trigger, thread: change.thread, author: 'Bo' }]);
  await task.step(tool('job', { job: (await task.view()).jobs[0]!.id, action: 'stop' }));
  await planA.killed();

  const detail = await agent.overhear('an unlogged table will do', 'design-review');
  expect(await agent.outcome(detail.trigger)).toContain(`passed to ${task.id}`);
  await task.step(carryOn);
  expect(await task.finish('Cached in Postgres.')).toEqual(['Cached in Postgres.']);
});
