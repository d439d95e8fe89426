import { describe, expect, test } from '@jest/globals';
import { useAgent, useAgents } from '../support/agent.js';
import { Gate } from '../support/files.js';
import { bash, tool } from '../support/model.js';
import { OVERHEARING } from '../support/settings.js';
import { until } from '../support/wait.js';
import { COUNTED_TOKENS_PER_CALL as CALL } from '../support/wire.js';

const look = tool('recall', { list: 'memories' });
const questions = (said: string[]) => said.filter((text) => text.includes('Shall I go on?'));

describe("a Ticket's budget", () => {
  const agent = useAgent({ settings: { ...OVERHEARING, limits: { ticketTokens: 2 * CALL } } });

  async function heldTask(text: string, more: object = {}) {
    const task = await agent.task(text, more);
    await task.step(look);
    await task.reply(look);
    await agent.hears(task.thread, "This task's budget of 148 tokens is used up");
    return task;
  }

  test('at the limit it waits and asks once, keeps what it is told, and goes on when an owner says so', async () => {
    const task = await heldTask('expensive', { author: 'Bo' });
    expect(await task.view()).toMatchObject({ status: 'waiting', waitsFor: 'budget', usage: { tokens: 2 * CALL } });
    const routerCalls = agent.model.asksOf('router').length;

    await task.say('use the new API', { author: 'Bo' });
    await task.say('continue', { author: 'Bo' });
    await agent.hears(task.thread, `Only an owner can extend a budget. Ask one to say \`continue ${task.id}\``);
    await task.say('status', { author: 'Bo' });
    await agent.hears(task.thread, `expensive (${task.id}): waiting for the budget`);
    expect(agent.model.asksOf(task.id)).toHaveLength(2);

    await agent.say(`continue ${task.id}`);
    const ask = await task.next();
    expect(ask.results).toEqual(['Nothing was found.']);
    expect(ask.cards.map(({ text }) => text)).toEqual(['use the new API']);
    expect(agent.model.asksOf('router')).toHaveLength(routerCalls);
    expect((await task.finish()).filter((text) => text.includes('is used up'))).toEqual([
      expect.stringContaining('I have asked the owners'),
    ]);
  });

  test('"continue" allows as much again, and no more', async () => {
    const task = await heldTask('insatiable');
    await task.say('continue');
    await task.step(look);
    await task.reply(look);
    await task.becomes('waiting');
    expect(questions(await agent.allSaid(task.thread))).toHaveLength(2);
    expect(agent.model.asksOf(task.id)).toHaveLength(4);
  });

  test('with no budget used up, "continue" is an ordinary message', async () => {
    const task = await agent.task('ordinary');
    const first = await task.next();
    await task.say('continue');
    first.reply(look);
    expect((await task.next()).cards).toMatchObject([{ text: 'continue' }]);
  });

  test('with several waiting, a bare "continue" asks which', async () => {
    const tasks = [await heldTask('first'), await heldTask('second')];
    await agent.hears((await agent.say('continue')).thread, 'Which one?');
    await agent.say('continue all');
    for (const task of tasks) await task.becomes('working');
  });

  test('a higher limit in settings releases it', async () => {
    const task = await heldTask('underfunded');
    await agent.configure({ limits: { ticketTokens: 10 * CALL } });
    expect((await task.finish()).at(-1)).toBe('Done.');
  });

  test('its Jobs run on while it waits, and stop ends them', async () => {
    const gate = new Gate();
    const task = await agent.task('held with a Job');
    await task.step(bash(gate.command));
    await task.reply(look);
    await task.becomes('waiting');
    expect((await task.view()).jobs).toMatchObject([{ state: 'running' }]);
    await task.say('stop');
    await gate.killed();
  });

  test('a limit in money goes by the prices of the model', async () => {
    // 60 fresh tokens of input, 40 cached and 10 of output come to 0.60 + 0.08 + 0.50.
    const price = { input: 10_000, cached: 2000, output: 50_000 };
    await agent.configure({ limits: { ticketCost: 1 }, models: { profiles: [{ name: 'scripted', price }] } });
    const task = await agent.task('costly');
    await task.reply(look);
    await agent.hears(task.thread, 'budget of 1.00 in model costs is used up');
    expect(await task.view()).toMatchObject({ usage: { calls: 1, cost: expect.closeTo(1.18) } });
  });

  test("subagents spend their Ticket's budget, and go on with it", async () => {
    await agent.configure({ limits: { ticketTokens: 3 * CALL } });
    const task = await agent.task('delegating');
    const sub = await task.subagent('look around');
    await sub.next();
    await task.reply('Waiting.');
    await until('both calls to be counted', async () => ((await task.view()).usage as { calls: number }).calls === 2);
    await sub.reply(look);
    await agent.hears(task.thread, 'Shall I go on?');
    expect(agent.model.asksOf(sub.id)).toHaveLength(1);
    await task.say('continue');
    expect((await sub.next()).results).toEqual(['Nothing was found.']);
  });

  test('speculation has a budget of its own, and at its limit is dropped in silence', async () => {
    await agent.configure({ limits: {}, speculation: { ticketTokens: CALL } });
    agent.model.decide('the export is broken', { action: 'start', goal: 'Fix the export' });
    const task = await agent.taskOf(await agent.overhear('the export is broken', 'export'));
    await task.reply(look);
    expect((await task.becomes('dropped')).result).toContain('budget for speculation of 74 tokens');
    expect(await agent.allSaid(task.thread)).toEqual([]);
  });

  test("once the day's budget for speculation is used up, candidates cost nothing and requests go on", async () => {
    await agent.recorded((await agent.overhear('some chatter', 'chatter')).trigger, 'ignored');
    await agent.configure({ speculation: { dailyTokens: CALL } });
    const calls = agent.model.asks.length;
    await agent.recorded((await agent.overhear('more chatter', 'chatter')).trigger, 'budget for speculation');
    expect(agent.model.asks).toHaveLength(calls);
    await agent.hears((await agent.say('hello')).thread, 'ok');
  });
});

describe("the day's budget", () => {
  const newAgent = useAgents();

  test('holds all work, asks each person once, outlasts a restart, and loses nothing', async () => {
    const agent = await (await newAgent({ settings: { limits: { dailyTokens: 3 * CALL } } })).start();
    const [one, two] = [await agent.task('one'), await agent.task('two')];
    const asks = [await one.next(), await two.next()];
    for (const ask of asks) ask.reply(look);
    await Promise.all([one.becomes('waiting'), two.becomes('waiting')]);

    const again = await agent.say('and another thing');
    const bos = await agent.say('hello', { author: 'Bo' });
    expect(await agent.allSaid(again.thread)).toEqual([expect.stringContaining('It waits for the budget')]);
    await agent.hears(bos.thread, "Today's budget of 222 tokens is used up");
    await agent.process.stop();
    await agent.start();
    await agent.hears((await agent.say('status')).thread, /two.*waiting for the budget[^]*Used today: 296 tokens/);
    expect(agent.model.asks).toHaveLength(4);

    await agent.say('continue');
    await Promise.all([one.next(), two.next(), agent.hears(again.thread, 'ok')]);
    expect(await agent.allSaid(bos.thread)).toEqual([expect.stringContaining('I have asked the owners'), 'ok']);
    const toAda = await agent.list<{ text: string }>('/chat/messages');
    expect(questions(toAda.map(({ text }) => text))).toHaveLength(1);
  });

  test('an owner\'s bare "continue" points to another\'s Ticket, and a limit without a price is warned of', async () => {
    const profiles = [{ name: 'misspelt', price: { input: 1, output: 1 } }];
    const settings = { limits: { ticketTokens: CALL, dailyCost: 1 }, models: { profiles } };
    const agent = await (await newAgent({ settings })).start();
    const task = await agent.task('a private matter', { author: 'Bo' });
    await task.reply(look);
    await task.becomes('waiting');
    await agent.hears((await agent.say('continue')).thread, `\`continue ${task.id}\`: Bo's task`);
    expect(agent.process.output).toContain('do not hold for "scripted", which has no price');
  });
});
