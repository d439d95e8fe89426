import { expect, test } from '@jest/globals';
import type { Card } from '../../../domain/models/transcript.js';
import type { Accepted } from '../../support/agent.js';
import { withSql } from '../../support/history.js';
import { type Ask, report, route } from '../../support/model.js';
import { until } from '../../support/wait.js';
import type { Team } from './team.js';

const IN_PRIVATE = 'I will answer you in a direct message.';
const SECRET = 'quince';

export function testPassing(team: Team): void {
  const { agent } = team;

  const roundOn = (text: string, isPrivate: boolean): Promise<Ask> =>
    until(`a round on ${text}`, () =>
      agent.model
        .asksOf('router')
        .find(
          ({ open, triggers: [first] }) =>
            open && first && String(first.text).startsWith(text) && 'privateTo' in first === isPrivate,
        ),
    );

  function decide(round: Ask, ...decisions: object[]): void {
    round.reply(route(...decisions.map((decision) => ({ trigger: round.triggers[0]!.id, ...decision }))));
  }

  /** Bo writes in a team's Thread, and the team's Router passes it on. His own Router's round is left open. */
  async function passed(text: string, more: object): Promise<Accepted & { teams: Ask; own: Ask }> {
    agent.model.holdRouter = true;
    const accepted = await team.say('Bo', text, more);
    const teams = await roundOn(text, false);
    decide(teams, { action: 'pass' });
    const own = await roundOn(text, true);
    agent.model.holdRouter = false;
    return { ...accepted, teams, own };
  }

  async function bosTask(text: string) {
    agent.model.decide(text, { action: 'start' });
    const task = await agent.taskOf(await team.say('Bo', text));
    await task.next();
    return task;
  }

  test('a task from a direct message is continued in a channel, is answered in private, and can be stopped there', async () => {
    const task = await bosTask(`price the ${SECRET} order`);
    await team.say('Ada', 'The rate is 18% now.', { thread: 'rates', addressed: false });
    const text = 'use that rate in my task';
    const { trigger, thread, teams, own } = await passed(text, { thread: 'rates' });

    expect(JSON.stringify(teams.body)).not.toContain(SECRET);
    const offersPass = ({ body, system }: Ask) => [
      JSON.stringify(body.tools).includes('"pass"'),
      system.includes('`pass`'),
    ];
    expect([offersPass(teams), offersPass(own)]).toEqual([
      [true, true],
      [false, false],
    ]);
    expect(own.triggers).toMatchObject([
      {
        author: 'Bo',
        role: 'member',
        privateTo: 'Bo',
        passedFrom: { id: thread, before: [{ text: 'The rate is 18% now.' }] },
      },
    ]);

    decide(own, { action: 'attach', ticket: task.id, text: `The ${SECRET} order gets 18%.` });
    await team.heardInChat('Bo', `The ${SECRET} order gets 18%.`);
    expect(await team.newsOf(task)).toMatchObject([{ author: 'Bo', text }]);
    expect(await agent.allSaid(thread)).toEqual([IN_PRIVATE]);
    expect(await agent.outcome(trigger)).toMatch(/sent to the Router; passed on to its author's own Router$/);

    await team.say('Cy', 'stop', { thread });
    await team.heard(thread, 'There is nothing to stop.');
    await team.say('Bo', 'stop', { thread });
    expect((await team.heard(thread, 'Stopped')).text).toBe(`Stopped ${task.id}.`);
  });

  test('a Ticket that is started for a passed message gets its files and what led up to it', async () => {
    await team.say('Ada', 'The import is slow.', { thread: 'imports', addressed: false });
    const { own } = await passed('try my idea on it', {
      thread: 'imports',
      files: [{ name: 'rows.csv', text: 'a,b' }],
    });
    decide(own, { action: 'start', goal: 'Try the idea' });
    const { id, thread } = own.triggers[0] as Card & { id: string; thread: string };
    const { cards } = await (await agent.taskOf({ trigger: id, thread })).next();
    expect(cards.at(-1)).toMatchObject({
      privateTo: 'Bo',
      files: [{ path: expect.stringContaining('rows.csv') }],
      before: [{ text: 'The import is slow.' }],
    });
  });

  test('"stop" where it was written withdraws a passed message that has not been started', async () => {
    const { thread, own } = await passed('do my thing again', { thread: 'hasty' });
    await team.say('Bo', 'stop', { thread });
    await team.heard(thread, 'I will not start on "do my thing again".');
    decide(own, { action: 'start' });
    await team.nextRound();
    expect((await agent.tickets()).map(({ mandate }) => mandate.trigger)).not.toContain(own.triggers[0]!.id);
  });

  test('a Router that always passes does so once, and the person is still answered', async () => {
    agent.model.decide('where is my thing?', [{ action: 'pass' }, { action: 'pass', why: 'to be sure' }]);
    const { trigger, thread } = await team.say('Bo', 'where is my thing?', { thread: 'loop' });
    await team.heardInChat('Bo', 'the message is in their own chat already');
    expect(await withSql(agent, `SELECT FROM triggers WHERE text = 'where is my thing?'`)).toHaveLength(2);
    expect(await agent.allSaid(thread)).toEqual([IN_PRIVATE]);
    expect((await agent.outcome(trigger)).match(/passed on/g)).toHaveLength(1);
  });

  test("a yes on someone's behalf approves nothing by being passed, and what was only overheard is not passed", async () => {
    const task = await agent.task('release the site');
    const approval = await task.ask('echo deploy');
    agent.model.decide('yes', { action: 'pass' });
    await agent.say('yes', { thread: 'bridge', author: 'Ada' });
    await team.heardInChat('Ada', 'the message is in their own chat already');
    expect(await agent.api('GET', `/approvals/${approval}`)).toMatchObject({ state: 'pending' });

    await agent.configure({ candidates: { quiet: '1s' }, rules: [{ scope: 'dev', admit: 'candidate' }] });
    agent.model.decide('my thing is slow', { action: 'pass' });
    const { trigger } = await agent.overhear('my thing is slow', 'grumbles');
    await agent.recorded(trigger, "only a member's request can be passed on");
  });

  test("a private Ticket that is asked something in a team's Thread answers in its person's chat", async () => {
    const task = await bosTask('draft the offer');
    agent.model.decide('which fruit is it for?', { action: 'attach', ticket: task.id });
    const { trigger, thread } = await team.say('Bo', 'which fruit is it for?', { thread: 'fruit' });
    await agent.recorded(trigger, 'attached');
    await team.newsOf(task);
    await task.step(report('answer', `For ${SECRET}.`));
    await team.heardInChat('Bo', `For ${SECRET}.`);

    await team.say('Bo', 'and how many?', { thread });
    await team.newsOf(task);
    await task.step(report('answer', `Ten crates of ${SECRET}.`));
    await team.heardInChat('Bo', 'Ten crates');
    await team.heard(thread, IN_PRIVATE);
    expect(await agent.said(thread)).toEqual([expect.stringContaining('will come in its own Thread'), IN_PRIVATE]);
  });

  test('a task from a channel is continued in a direct message, however many others have come since', async () => {
    agent.model.decide('rename the cart module', { action: 'start', text: 'Renaming it.' });
    const task = await agent.taskOf(await team.say('Cy', 'rename the cart module', { thread: 'cart module' }));
    await task.finish('It is called basket now.');
    // Rows stand in for five later Tickets, which would each cost a Worker.
    await withSql(
      agent,
      `INSERT INTO tickets (id, phase, thread, author, mandate, speculative, goal, loop, ended_at)
       SELECT 'tkt_crowd' || n, phase, thread, 'someone', '{"role": "member"}', false, 'Other work', loop, now()
       FROM tickets, generate_series(1, 5) n WHERE id = '${task.id}'`,
    );

    agent.model.holdRouter = true;
    await team.say('Cy', 'the docs too, please');
    const round = await roundOn('the docs too, please', true);
    agent.model.holdRouter = false;
    expect(round.cards.find(({ kind }) => kind === 'board')!.recentlyEnded).toContainEqual(
      expect.objectContaining({ id: task.id, for: 'Cy', lastReport: 'It is called basket now.' }),
    );
    expect(round.triggers[0]!.lastAskedIn).toMatchObject({
      before: [{ text: 'rename the cart module' }, { text: 'Renaming it.' }, { text: 'It is called basket now.' }],
      tickets: [{ id: task.id }],
    });
    await withSql(agent, `DELETE FROM tickets WHERE author = 'someone'`);
    decide(round, { action: 'attach', ticket: task.id });
    await task.askedWith(({ text }) => text === 'the docs too, please');
  });
}
