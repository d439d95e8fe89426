import { expect, test } from '@jest/globals';
import { report, route, tool } from '../../support/model.js';
import { until } from '../../support/wait.js';
import type { Team } from './team.js';

const LONG = 'The fault lay in the cache. '.repeat(30);

export function testResults(team: Team): void {
  const { agent } = team;

  test('a short result goes out while the Router is busy, and its next digest has it, once', async () => {
    const task = await agent.task('count the files');
    expect((await task.next()).cards.at(-1)).toMatchObject({
      channel: 'web',
      etiquette: expect.stringContaining('100 words'),
    });
    const release = await team.occupyRouter();
    await task.reply(report('done', 'There are 12.'));
    expect(await team.heard(task.thread, 'There are 12.')).toMatchObject({ ticket: task.id });
    agent.model.holdRouter = false;
    release();

    const digests = [await team.nextRound(), await team.nextRound()].map((cards) =>
      cards.find(({ kind }) => kind === 'digest'),
    );
    expect(digests[0]!.events).toContainEqual(
      expect.objectContaining({ kind: 'relayed', ticket: task.id, text: 'There are 12.' }),
    );
    expect(digests[1]).toBeUndefined();
    expect(await agent.said(task.thread)).toEqual(['There are 12.']);
  });

  test('a report that is too long for a chat is worded for whoever asked last, where they asked', async () => {
    const task = await agent.task('find the fault', { thread: 'bugs' }, { title: 'The cache fault' });
    await task.finish('Found.');
    agent.model.decide('explain that fault to me', { action: 'attach', ticket: task.id });
    const asked = await team.say('Bo', 'explain that fault to me');
    agent.model.decide(LONG, { action: 'reply', text: 'It was the cache.' });
    await task.reply(report('answer', LONG));
    await team.heardInChat('Bo', 'It was the cache.');
    expect(agent.model.asksOf('router').at(-1)!.triggers).toMatchObject([
      {
        thread: asked.thread,
        privateTo: 'Bo',
        title: 'The cache fault',
        readers: [{ person: 'Bo', channel: 'web' }],
        asked: { id: asked.trigger },
      },
    ]);
    expect(await agent.said(task.thread)).toEqual(['Found.']);
  });

  test('a question goes to where its person last wrote, and a result to where they wait', async () => {
    const task = await agent.task('pick a colour', { thread: 'design' });
    const steered = await team.steer('Ada', task, 'nothing too loud', { text: 'Noted.' });
    await agent.hears(steered.thread, 'Noted. Its result will come in its own Thread.');
    await task.reply(report('question', 'Grey or beige?'));
    await agent.hears(steered.thread, 'Grey or beige?');
    await agent.say('grey', { thread: steered.thread });
    expect(await task.finish('It is grey.')).toEqual(['It is grey.']);

    agent.model.decide('the colour, but lighter', { action: 'attach', ticket: task.id });
    const later = await agent.say('the colour, but lighter');
    await task.reply(report('done', 'It is light grey.'));
    await agent.hears(later.thread, 'light grey');
    expect(await agent.allSaid(later.thread)).toEqual(['It is light grey.']);
    expect(await agent.said(task.thread)).toEqual(['It is grey.']);
  });

  test('thanks for a result wake no Worker, and an answer about it does not take its place', async () => {
    const task = await agent.task('work out the tax');
    await task.finish('The rate is 18%.');
    expect(await agent.outcome((await task.say('Thanks!')).trigger)).toContain('answered by code');
    await task.say('where is that from?');
    await task.step(report('answer', 'From the tax office.'));
    await task.reply('Nothing else.');
    expect(await task.becomes('done')).toMatchObject({ result: 'The rate is 18%.' });
    expect(await agent.allSaid(task.thread)).toEqual(['The rate is 18%.', 'You are welcome.', 'From the tax office.']);
  });

  test('whoever has asked something of a Ticket hears that it was stopped', async () => {
    const task = await agent.task('a doomed effort', { thread: 'doomed' });
    await team.steer('Bo', task, 'add my part to that effort');
    await task.say('stop');
    await team.heardInChat('Bo', `Ada stopped ${task.id}`);
  });

  test('a question needs no Router beside work in the same Thread, and a result does', async () => {
    const [menu] = await team.severalTasks('cafe', 'the menu', 'the sign');
    await team.nextRound();
    const rounds = team.rounds;
    await menu.reply(report('question', 'With prices?'));
    await team.say('Ada', 'with prices', { replyTo: (await team.heard(menu.thread, 'With prices?')).id });
    expect(team.rounds).toBe(rounds);
    await menu.reply(report('done', 'The menu is printed.'));
    await team.heard(menu.thread, 'The menu is printed.');
    expect(team.rounds).toBe(rounds + 1);
  });

  const BOTH = 'Both are done.';
  test.each([
    [
      'covers',
      (one: string, other: string) => [
        { trigger: other, action: 'ignore' },
        { trigger: one, action: 'reply', text: BOTH, covers: [other] },
      ],
      [BOTH],
    ],
    ['the same text', (...ids: string[]) => ids.map((trigger) => ({ trigger, action: 'reply', text: BOTH })), [BOTH]],
    [
      'neither',
      (one: string, other: string) => [
        { trigger: one, action: 'reply', text: BOTH },
        { trigger: other, action: 'ignore' },
      ],
      [BOTH, 'Right is done.'],
    ],
  ])('one reply stands for two reports, with %s', async (name, decide, expected) => {
    const [left, right] = await team.severalTasks(name, `left of ${name}`, `right of ${name}`);
    const release = await team.occupyRouter('lobby');
    for (const [task, text] of [
      [left, 'Left is done.'],
      [right, 'Right is done.'],
    ] as const) {
      await task.reply(report('done', text));
      await task.becomes('done');
    }
    release();
    const round = await until('a round on both', () =>
      agent.model.asksOf('router').find((ask) => ask.open && ask.triggers.length === 2),
    );
    round.reply(route(...decide(round.triggers[0]!.id!, round.triggers[1]!.id!)));
    expect((await agent.allSaid(left.thread)).slice(2)).toEqual(expected);
  });

  test('a title is given by the Router or taken from the goal, and follows the task', async () => {
    const goal = 'Make the logout button clear the session cookie. It has been broken since the release of last week.';
    const task = await agent.task('logout is broken', {}, { goal });
    const titles = [(await task.view()).title];
    await team.steer('Ada', task, 'the login too', { title: 'Fix login and logout' });
    titles.push((await task.view()).title);
    await task.step(tool('report', { status: 'answer', text: 'It is the proxy.', title: 'Fix the\nproxy' }));
    titles.push((await task.view()).title);
    expect(titles).toEqual([
      'Make the logout button clear the session cookie',
      'Fix login and logout',
      'Fix the proxy',
    ]);
  });
}
