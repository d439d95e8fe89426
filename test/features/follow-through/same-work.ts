import { expect, test } from '@jest/globals';
import { withSql } from '../../support/history.js';
import { until } from '../../support/wait.js';
import type { Team } from './team.js';

const NOTICE = 'has asked for what looks like the same work';

export function testSameWork(team: Team): void {
  const { agent } = team;

  /** Every notice in the Thread. It is written with the Ticket, so none can be on its way. */
  async function noticesIn(thread: string): Promise<string[]> {
    const rows = await withSql<{ text: string }>(
      agent,
      `SELECT text FROM outbox WHERE thread = '${thread}' ORDER BY position`,
    );
    return rows.map(({ text }) => text).filter((text) => text.includes(NOTICE) || text.includes('同样的任务'));
  }

  test('two people in one batch are told of each other once, and one joins the other', async () => {
    const [adas, bos] = ['fix the failing date test', 'The date tests are broken, please fix'];
    for (const text of [adas, bos, 'fix the failing cart test']) agent.model.decide(text, { action: 'start' });
    const release = await team.occupyRouter('lobby');
    const asked = [
      await team.say('Ada', adas, { thread: 'dates' }),
      await team.say('Bo', bos, { thread: 'calendar' }),
      await team.say('Cy', 'fix the failing cart test', { thread: 'cart' }),
    ];
    agent.model.holdRouter = false;
    release();
    const [ada, bo, cy] = await Promise.all(asked.map((each) => agent.taskOf(each)));
    const batch = agent.model.asksOf('router').find(({ triggers }) => triggers.some(({ id }) => id === ada!.trigger))!;
    expect(batch.triggers.map(({ id }) => id)).toEqual(expect.arrayContaining([bo!.trigger, cy!.trigger]));

    expect(await noticesIn(ada!.thread)).toEqual([expect.stringContaining(`Bo ${NOTICE}: ${bo!.id} (${bos})`)]);
    expect(await noticesIn(bo!.thread)).toEqual([expect.stringContaining(`\`join ${ada!.id}\``)]);
    expect(await noticesIn(cy!.thread)).toEqual([]);

    const joined = await team.say('Bo', `join ${ada!.id}`, { thread: bo!.thread });
    await bo!.becomes('stopped');
    await team.say('Ada', `join ${bo!.id}`, { thread: ada!.thread });
    await team.heard(ada!.thread, 'has ended, so I have changed nothing');
    expect(await agent.outcome(joined.trigger)).toMatch(new RegExp(`\\); joined ${ada!.id}$`));
    await ada!.finish('The dates are right.');
    await team.heard(bo!.thread, 'The dates are right.');
  });

  test('two Routers that decide at once tell only those who may see the other Ticket, until it is shared', async () => {
    const text = '给订单列表加上分页';
    agent.model.decide(text, { action: 'start', title: '订单列表分页' });
    agent.model.holdRouter = true;
    const asked = [await team.say('Ada', text, { thread: 'orders' }), await team.say('Bo', text)];
    const rounds = await until('both Routers to be deciding', () => {
      const open = agent.model
        .asksOf('router')
        .filter((ask) => ask.open && ask.triggers.some((each) => each.text === text));
      return open.length === 2 && open;
    });
    agent.model.holdRouter = false;
    for (const round of rounds) agent.model.answerAsRouter(round);
    const [ada, bo] = await Promise.all(asked.map((each) => agent.taskOf(each)));
    expect(await noticesIn(bo!.thread)).toEqual([expect.stringContaining(`Ada 好像也提出了同样的任务：${ada!.id}`)]);
    expect(await noticesIn(ada!.thread)).toEqual([]);

    await team.say('Bo', `share ${bo!.id}`);
    expect(await noticesIn(ada!.thread)).toEqual([expect.stringContaining(`\`stop ${ada!.id}\` 就交给对方`)]);
    expect(await noticesIn(bo!.thread)).toHaveLength(1);

    // The team's Worker must not come to read the Thread in which Bo asked.
    await team.say('Bo', `加入 ${ada!.id}`, { thread: bo!.thread });
    await bo!.becomes('stopped');
    const subscribed = await withSql(agent, `SELECT thread FROM subscriptions WHERE ticket = '${ada!.id}'`);
    expect(subscribed).not.toContainEqual({ thread: bo!.thread });
    await ada!.finish('分页做好了。');
    await team.heardInChat('Bo', '分页做好了。');
  });

  test('of private Tickets nothing is told, and of a shared one only its title is compared', async () => {
    const start = async (name: 'Ada' | 'Bo' | 'Cy', text: string, title: string) => {
      agent.model.decide(text, { action: 'start', title });
      return agent.taskOf(await team.say(name, text));
    };
    const secret = 'work out the cost of closing the Lyon office';
    const bo = await start('Bo', secret, 'Tidy the spreadsheet');
    const guess = await start('Cy', secret, 'Lyon costs');
    await team.say('Bo', `share ${bo.id}`);
    await team.say('Cy', `share ${guess.id}`);
    expect([await noticesIn(bo.thread), await noticesIn(guess.thread)]).toEqual([[], []]);

    const ada = await start('Ada', 'please tidy the spreadsheet', 'Clean up');
    expect(await noticesIn(ada.thread)).toEqual([expect.stringContaining(`${bo.id} (Tidy the spreadsheet)`)]);
    expect(await noticesIn(bo.thread)).toEqual([]);
  });
}
