/** A later space does all that the first does, with its own machines, prompts, memories, routines and limits. */
import { expect, test } from '@jest/globals';
import pg from 'pg';
import { beginIn } from '../../../store/spaces/schemas.js';
import { hasSharedPostgres } from '../../support/shared.js';
import { repository } from '../../support/files.js';
import { useLaptops } from '../../support/laptop.js';
import { until } from '../../support/wait.js';
import { LEGAL, type Organisation, SHOP } from './organisation.js';

export function testWork(organisation: Organisation): void {
  const { agent } = organisation;
  const laptop = useLaptops(agent);
  const askedAbout = (trigger: string) =>
    until('the round', () => agent.model.asksOf('router').find(({ triggers }) => triggers[0]?.id === trigger));

  test("a Ticket works on its own space's machine, though the other has one of the same name", async () => {
    const machine = laptop();
    await machine.invite({ shared: true });
    const invited = await agent.api<{ token: string }>('POST', '/machines?space=legal', {
      name: machine.name,
      owner: 'Cy',
    });
    await machine.start('--join', invited.token, '--workspace', repository({ 'terms.txt': 'net 30' }));
    expect(await organisation.list('Cy', '/machines')).toMatchObject([{ name: machine.name, state: 'online' }]);
    expect(await organisation.list('Bo', '/machines')).toContainEqual(
      expect.objectContaining({ name: machine.name, state: 'invited' }),
    );
    await agent.api('DELETE', `/machines/${machine.name}`);

    const task = await organisation.task('Cy', 'read the terms');
    expect(await task.run('cat terms.txt; echo paid >> terms.txt')).toContain('net 30');
    expect((await task.diff()).patch).toContain('paid');
    const { parentExecution } = await agent.temporal.workflow.getHandle(`legal:ticket-${task.id}`).describe();
    expect(parentExecution?.workflowId).toBe(`legal:${await agent.routerOf('Cy')}`);
    expect(await task.finish('Net 30.')).toEqual([expect.stringContaining('Net 30.')]);
    await agent.api('DELETE', `/machines/${machine.name}?space=legal`);
  });

  test('prompts and memories stay in their space', async () => {
    await agent.configure({ prompts: { router: 'Sell.' }, spaces: [SHOP, { ...LEGAL, prompts: { router: 'Cite.' } }] });
    agent.model.decide('note the zebra rule', { action: 'remember', fact: 'Zebra clauses need two signatures.' });
    await agent.allSaid(
      (await organisation.say('Di', 'note the zebra rule', { space: 'legal', thread: 'rules' })).thread,
    );

    const ask = async (space: string) => {
      const { trigger } = await organisation.say('Di', 'what of zebra clauses?', { space });
      return JSON.stringify((await askedAbout(trigger)).body);
    };
    const [legal, shop] = [await ask('legal'), await ask('shop')];
    for (const words of ['Cite.', 'two signatures'])
      expect([legal.includes(words), shop.includes(words)]).toEqual([true, false]);
    expect([legal.includes('Sell.'), shop.includes('Sell.')]).toEqual([false, true]);
  });

  test("a reminder fires, and a routine has a Schedule, under the space's key", async () => {
    agent.model.decide('remind me', [
      { action: 'schedule', reminder: 'File the brief.', at: '1s' },
      { action: 'schedule', goal: 'Check the docket.', cron: '0 9 1 1 *' },
    ]);
    await agent.hears((await organisation.say('Cy', 'remind me')).thread, 'File the brief.');
    const routine = (await organisation.list<{ id: string; text: string }>('Cy', '/routines')).find(({ text }) =>
      text.includes('docket'),
    );
    const schedule = agent.temporal.schedule.getHandle(`legal:${routine!.id}`);
    const { action } = await until('its Schedule', () => schedule.describe().catch(() => undefined));
    expect(action.workflowId).toBe(`legal:occurrence-${routine!.id}`);
  });

  test("a space's slots and budget are its own", async () => {
    await agent.configure({ limits: { workers: 1 }, spaces: [SHOP, LEGAL] });
    const tasks = [await organisation.task('Bo', 'stock take'), await organisation.task('Cy', 'due diligence')];
    const [, inLegal] = await Promise.all(tasks.map((task) => task.next()));
    // Legal has no machine now, and gets none of the shop's.
    expect(JSON.stringify(inLegal!.cards)).toContain('You have no machine');
    expect(await tasks[1]!.run('ls')).toContain('you have no machine');
    for (const task of tasks) await task.finish();

    await agent.configure({ spaces: [SHOP, { ...LEGAL, limits: { dailyTokens: 1 } }] });
    const { thread } = await organisation.say('Cy', 'one more thing');
    await agent.hears(thread, 'budget');
    expect(await agent.allSaid((await organisation.say('Bo', 'and us?')).thread)).toEqual(['ok']);
    await agent.configure();
    await agent.hears(thread, /^ok$/);
  });

  // The embedded database has one session, which an open transaction would keep from everyone.
  (hasSharedPostgres ? test : test.skip)("one space's write lock holds up no other", async () => {
    const holder = new pg.Client(agent.databaseUrl);
    await holder.connect();
    await holder.query(beginIn(''));
    try {
      expect(await agent.allSaid((await organisation.say('Cy', 'still there?')).thread)).toEqual(['ok']);
    } finally {
      await holder.end();
    }
  });
}
