import { expect, test } from '@jest/globals';
import type { Card } from '../../../domain/models/transcript.js';
import { Gate } from '../../support/files.js';
import { withSql } from '../../support/history.js';
import { background, report } from '../../support/model.js';
import type { Team } from './team.js';

export function testCards(team: Team): void {
  const { agent } = team;
  const nextBoard = async () => (await team.nextRound()).find(({ kind }) => kind === 'board')!;

  /** With an empty transcript, no compaction comes between a test's rounds by chance. */
  async function forgetRounds(): Promise<void> {
    await team.nextRound();
    await withSql(agent, `DELETE FROM entries WHERE starts_with(conversation, 'router')`);
  }

  test.each([
    ["a person's", {}],
    ["the team's", { thread: 'greetings' }],
  ])('the prompt and tools of %s Router leave room for a greeting within 10 KB', async (_, where) => {
    await team.nextRound(where);
    const { body } = agent.model.asksOf('router').at(-1)!;
    expect(Buffer.byteLength(JSON.stringify({ ...body, messages: [body.messages[0]] }))).toBeLessThan(9500);
  });

  test('the board has what has changed: a Job that still runs behind a newer one, and an old Ticket that has just ended', async () => {
    await forgetRounds();
    const old = await agent.task('the oldest task');
    const idle = await agent.task('a task that stays as it is');
    await Promise.all([old.next(), idle.next()]);
    for (const number of [1, 2, 3, 4, 5]) await (await agent.task(`quick task ${number}`)).say('stop');
    await nextBoard();
    expect(await nextBoard()).toEqual({
      kind: 'board',
      now: expect.any(String),
      open: [],
      stillOpen: [idle.id, old.id],
      recentlyEnded: [],
    });

    const server = new Gate();
    await old.step(background(server.command));
    await server.started();
    await old.run('echo checked');
    expect(await nextBoard()).toMatchObject({
      open: [
        { id: old.id, lastJob: { command: 'echo checked', state: 'exited 0' }, alsoRunning: [{ state: 'running' }] },
      ],
      stillOpen: [idle.id],
    });

    await old.reply(report('done', 'At last.'));
    await old.becomes('done');
    expect(await nextBoard()).toMatchObject({
      open: [],
      stillOpen: [idle.id],
      recentlyEnded: [{ id: old.id, lastReport: 'At last.' }],
    });
  });

  test('after a compaction the board is whole again', async () => {
    const task = await agent.task('a task that outlasts the context');
    await task.next();
    await forgetRounds();
    for (const word of ['one ', 'two ', 'red ', 'old ', 'new '])
      await agent.allSaid((await agent.say(word.repeat(1000))).thread);
    await nextBoard();
    await agent.configure({ models: { window: 10_000 } });
    const summaryOf = (cards: Card[]) => JSON.stringify(cards.find(({ kind }) => kind === 'earlier'));
    const before = summaryOf(agent.model.asksOf('router').at(-1)!.allCards);
    const board = await nextBoard();
    expect(summaryOf(agent.model.asksOf('router').at(-1)!.allCards)).not.toBe(before);
    expect(board).toMatchObject({ open: [{ id: task.id }], machines: [{ name: 'local' }] });
  });

  test('the note of an attach reaches the Worker, and the Router is told of a field that had no effect', async () => {
    const task = await agent.task('style the button');
    const { card, trigger } = await team.steer('Ada', task, 'use that one', {
      note: 'They mean #0af.',
      goal: 'Use #0af',
    });
    expect(card).toMatchObject({ id: trigger, text: 'use that one', context: 'They mean #0af.' });
    await team.nextRound();
    const results = agent.model.asksOf('router').at(-1)!.results;
    expect(results).toEqual([
      `${trigger}: attached to ${task.id}; goal was ignored, since attach takes ticket, note, title, text`,
    ]);
  });

  test('a small attached file is on the card, and a large one is left for recall', async () => {
    const cardWith = async (text: string) => (await team.nextRound({ files: [{ name: 'error.log', text }] })).at(-1)!;
    const small = await cardWith('TypeError: cart is undefined\n'.repeat(20));
    expect(small.text).toContain('TypeError: cart is undefined');
    expect(small).not.toHaveProperty('more');
    const large = await cardWith('TypeError: cart is undefined\n'.repeat(2000));
    expect(large).toMatchObject({
      text: expect.not.stringContaining('TypeError'),
      more: expect.stringContaining('recall'),
    });
  });
}
