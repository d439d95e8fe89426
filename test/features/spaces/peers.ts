/** One space asks another as it would any agent. */
import { expect, test } from '@jest/globals';
import { report, route, tool } from '../../support/model.js';
import { jobIn, Task } from '../../support/task.js';
import { until } from '../../support/wait.js';
import { LEGAL, type Organisation, SHOP } from './organisation.js';

const ask = (text: string, more: object = {}) => tool('ask', { peer: 'legal', text, ...more });

export function testPeers(organisation: Organisation): void {
  const { agent } = organisation;
  const listing = (...peers: object[]) =>
    agent.configure({
      spaces: [
        { ...SHOP, peers: ['Legal', 'nowhere'] },
        { ...LEGAL, peers },
      ],
    });

  test('a space asks another that lists it, only the message crosses, and a stop ends the work there', async () => {
    await listing({ name: 'shop', url: `http://127.0.0.1:${agent.port}`, work: true });
    const task = await organisation.task('Bo', 'ask legal about the lease, before I resign');
    expect(await task.use(ask('Hello?', { peer: 'nowhere' }))).toMatch(/you may ask Legal$/);
    expect(await task.use(ask('Hello?'))).toContain('that space does not list shop among its peers');

    await listing({ name: 'shop', work: true });
    agent.model.holdRouter = true;
    const lease = tool('write', { path: 'lease.txt', content: 'Ten years.' });
    await task.reply(lease, ask('Is the lease sound?', { files: ['lease.txt'] }));
    const round = await agent.model.next('router');
    agent.model.holdRouter = false;
    round.reply(route({ trigger: round.triggers[0]!.id, action: 'start', goal: 'Check the lease.' }));
    const { id } = await until("legal's Ticket", async () =>
      (await organisation.list<{ id: string; status: string }>('Cy', '/tickets?status=open')).at(0),
    );
    const theirs = new Task(agent, id, '', '');
    const told = JSON.stringify((await theirs.next()).body);
    expect(told).toMatch(/shop \(peer\).*Is the lease sound\?.*lease\.txt/);
    expect(told).not.toMatch(/resign|\bBo\b/);
    expect(await organisation.status('Bo', 'GET', `/tickets/${id}`)).toBe(404);

    await theirs.reply(report('question', 'Which shop is it for?'));
    const [, question] = (await task.next()).results;
    expect(question).toMatch(/^Legal asks a question[^]*Which shop is it for\?/);
    await task.reply(ask('The one in Delft.', { after: jobIn(question) }));
    (await theirs.askedWith(({ text }) => text === 'The one in Delft.')).reply(report('done', 'It is sound.'));
    const [answer] = (await task.next()).results;
    expect(answer).toMatch(/^Legal answered[^]*It is sound\./);

    agent.model.decide('And the deposit?', { action: 'attach', ticket: id });
    await task.reply(ask('And the deposit?', { after: jobIn(answer) }));
    await theirs.askedWith(({ text }) => text === 'And the deposit?');
    await organisation.say('Bo', 'stop', { thread: task.thread });
    await theirs.becomes('stopped');
  });
}
