/** The Routers of one space: apart in what they read, and together in their slots. */
import { expect, test } from '@jest/globals';
import { route } from '../../support/model.js';
import type { TicketView } from '../../support/views.js';
import { until } from '../../support/wait.js';
import type { Organisation } from './organisation.js';

export function testRouters(organisation: Organisation): void {
  const { agent } = organisation;
  const requestsWith = (words: string) =>
    agent.model.asks.map(({ body }) => JSON.stringify(body)).filter((body) => body.includes(words));

  test("no Router holds another context's private words, and one whose model stalls delays no other", async () => {
    agent.model.holdRouter = true;
    const stalled = await organisation.say('Bo', 'my salary is quince');
    const held = await agent.model.next('router');
    agent.model.holdRouter = false;
    expect(await agent.allSaid((await organisation.say('Di', 'my doctor said medlar')).thread)).toEqual(['ok']);
    held.reply(route({ trigger: stalled.trigger, action: 'reply', text: 'Noted, quince.' }));
    await agent.allSaid(stalled.thread);

    await agent.allSaid((await organisation.say('Bo', 'anything new, damson?', { thread: 'general' })).thread);
    await agent.allSaid((await organisation.say('Di', 'and for me?')).thread);
    await agent.allSaid((await organisation.say('Bo', 'what did I say?')).thread);
    expect(requestsWith('quince')).toEqual(Array(2).fill(expect.not.stringContaining('medlar')));
    expect(requestsWith('medlar')).toHaveLength(2);
    expect(requestsWith('damson')[0]).not.toMatch(/quince|medlar/);
  });

  test("a person's Router ends when it is idle, and goes on from its transcript", async () => {
    await agent.allSaid((await organisation.say('Cy', 'off to court')).thread);
    const router = agent.temporal.workflow.getHandle(`legal:${await agent.routerOf('Cy')}`);
    await until('the Router to end', async () => (await router.describe()).status.name === 'COMPLETED');
    await agent.allSaid((await organisation.say('Cy', 'back again')).thread);
    expect(requestsWith('back again')).toEqual([expect.stringContaining('off to court')]);
  });

  test("one person's many Tickets take turns with another's one", async () => {
    await agent.configure({ limits: { workers: 1 } });
    const goals = ['sort the shelves', 'count the till', 'order more bags'];
    const [first, second] = await agent.tasksFrom(goals, (text) => organisation.say('Bo', text));
    await first!.next();
    const other = await organisation.task('Di', 'print the labels');
    await first!.steer('pause');
    await other.next();
    expect((await agent.list<TicketView>('/tickets?status=queued')).map(({ goal }) => goal).sort()).toEqual(
      goals.slice(1).sort(),
    );
    await other.finish();
    await second!.next();
    const bos = agent.temporal.workflow.getHandle(await agent.routerOf('Bo'));
    await until('the grant to be recorded', async () => (await bos.query<string[]>('slots')).join() === second!.id);
  });
}
