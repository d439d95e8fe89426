import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { PEOPLE, type Said, useAgent, useAgents } from '../support/agent.js';
import { Gate } from '../support/files.js';
import { withSql } from '../support/history.js';
import { background, tool } from '../support/model.js';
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

  test('"continue" with the id of a Ticket that is at work, or of none, is answered without a model', async () => {
    const task = await agent.task('busy');
    await task.next();
    const calls = agent.model.asks.length;
    const answerTo = async (text: string) => agent.hears((await agent.say(text)).thread, /./);
    expect(await answerTo(`continue ${task.id}`)).toBe(`${task.id} is at work already.`);
    expect(await answerTo('continue tkt_0000')).toBe('There is no such Ticket.');
    expect(agent.model.asks).toHaveLength(calls);
  });

  test('"continue" in reply to one Ticket\'s question funds that one, of two in a Thread', async () => {
    const one = await heldTask('the cart', { thread: 'both' });
    const two = await agent.task('the docs', { thread: 'both', replyTo: (await one.say('status')).trigger });
    await two.step(look);
    await two.reply(look);
    const question = await until('its question', async () =>
      (await agent.list<Said & { ticket?: string }>(`/threads/${two.thread}/messages`)).find(
        ({ ticket, text }) => ticket === two.id && text.includes('Shall I go on?'),
      ),
    );
    await two.say('continue', { replyTo: question.id });
    await agent.hears(two.thread, `Going on, with a fresh budget for ${two.id}.`);
    await two.next();
    expect(await one.view()).toMatchObject({ waitsFor: 'budget' });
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
    await task.step(background(gate.command));
    await gate.started();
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

  describe('once Bo has used over four fifths of the day', () => {
    const BO = { author: 'Bo' };
    const RESERVED = 'is nearly used up, and you have had your share, so the rest is kept for your colleagues';
    beforeEach(() => agent.configure({ limits: {} }));
    afterEach(async () => void (await withSql(agent, `DELETE FROM usage WHERE conversation = 'spree'`)));

    async function heldForShare(text: string) {
      const task = await agent.task(text, { ...BO, thread: text });
      await task.next();
      await withSql(
        agent,
        `INSERT INTO usage SELECT 'spree', NULL, false, 'm', 0, 0, 0, 41000000, 0, false, 1, now(), id FROM people WHERE name = 'Bo'`,
      );
      await task.reply(look);
      await agent.hears(task.thread, RESERVED);
      return task;
    }

    test("his work waits and Ada's goes on, until she says so where he has asked", async () => {
      const bos = await heldForShare('one of fifty');
      const hello = await agent.say('hello', BO);
      await agent.hears(hello.thread, 'It waits for the budget');
      await agent.hears((await agent.say('status', BO)).thread, RESERVED);
      await agent.hears((await agent.say('continue', BO)).thread, 'Only an owner can extend a budget');

      const adas = await agent.task('her only one');
      await adas.step(look);
      await adas.say('continue');
      expect((await adas.step(look)).cards).toMatchObject([{ text: 'continue' }]);
      expect(await bos.view()).toMatchObject({ status: 'waiting', waitsFor: 'budget' });

      await bos.say('continue');
      await agent.hears(bos.thread, 'Going on, with a fresh budget for today.');
      await Promise.all([bos.next(), agent.hears(hello.thread, 'ok')]);
    });

    test('a new day releases it', async () => {
      const bos = await heldForShare('another of fifty');
      await withSql(agent, `UPDATE usage SET at = at - interval '2 days' WHERE conversation = 'spree'`);
      // Saving the settings runs the release that midnight runs.
      await agent.configure({ name: 'Lee' });
      await bos.next();
    });
  });

  describe('with Li, who writes Chinese, and Ada, who writes English', () => {
    const LI = { author: 'Li' };
    beforeEach(() =>
      agent.configure({ people: [...PEOPLE, { name: 'Li' }, { name: 'Mei', role: 'owner', language: 'zh' }] }),
    );

    const answerTo = async (text: string, more: object = {}) => agent.hears((await agent.say(text, more)).thread, /./);

    test("each hears of a budget in their own language, and Li's bare English commands do not change hers", async () => {
      const task = await agent.task('请修复购物车', LI);
      await task.step(look);
      await task.reply(look);
      await agent.hears(task.thread, '这个任务的预算（148 token）已用完。工作先暂停，不会丢失任何内容。我已询问管理员');
      const asked = async (token?: string) =>
        (await agent.api<{ items: Said[] }>('GET', '/chat/messages?last=1', undefined, token)).items[0]?.text;
      await until('Ada to be asked', async () =>
        (await asked())?.startsWith(`Li's private task ${task.id} has used up`),
      );
      const mei = await agent.tokenFor('Mei');
      await until('Mei to be asked', async () => (await asked(mei))?.startsWith(`Li 的私人任务 ${task.id} 已用完预算`));

      expect(await answerTo(`continue ${task.id}`, LI)).toMatch(/^只有管理员能追加预算/);
      expect(await answerTo(`continue ${task.id}`)).toBe(`Going on, with a fresh budget for ${task.id}.`);
      await agent.hears(task.thread, 'Ada 追加了预算，我接着做。');
      await task.next();
      expect(await answerTo(`继续 ${task.id}`, LI)).toBe(`${task.id} 已经在进行中了。`);

      await task.say('stop', LI);
      await agent.hears(task.thread, /^已停止/);
      expect(await answerTo('stop', LI)).toBe('没有可以停止的任务。');
      expect(await answerTo('stop')).toBe('There is nothing to stop.');
    });

    test('in one Thread, each gets their own reminder, its time and a refusal in their own language', async () => {
      const say = (text: string, decision: object, more: object = {}) => {
        agent.model.decide(text, decision);
        return agent.say(text, { thread: 'reminders', ...more });
      };
      const { thread } = await say('一会儿提醒我喝水', { action: 'schedule', at: '2s', reminder: '喝水' }, LI);
      await say('remind me to stretch soon', { action: 'schedule', at: '2s', reminder: 'stretch' });
      await agent.hears(thread, /^已安排：喝水\n时间：\d{4}年\d+月\d+日 星期. \d\d:\d\d（/);
      await agent.hears(thread, /^Scheduled: stretch\nSet for: \w+day /);
      await agent.hears(thread, '提醒：喝水');
      await agent.hears(thread, 'Reminder: stretch');

      await say('去年提醒我', { action: 'schedule', at: '2020-01-01T09:00', reminder: '喝水' }, LI);
      await agent.hears(thread, /^我没能处理这条消息.*那个时间已经过了.*请换个说法再试一次。$/);
    });

    test("a model's failure and a retry are told to Li in Chinese, with the provider's own words", async () => {
      const task = await agent.task('请整理文档', LI, { title: '整理文档' });
      (await task.next()).fail(400, { message: 'Invalid prompt' });
      await agent.hears(task.thread, /^我只好放弃了。模型服务没有接受这次请求。.*Invalid prompt/);
      await task.steer('retry', {}, await agent.tokenFor('Li'));
      await agent.hears(task.thread, `Li 让我重试 ${task.id}（整理文档）。`);
    });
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
