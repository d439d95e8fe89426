/** Two instances: Cy's own asks the team's, which is the one that the other parts use. docs/peers.md tells this story. */
import { expect, test } from '@jest/globals';
import { useAgents } from '../../support/agent.js';
import { Gate, git } from '../../support/files.js';
import { bash, report, tool } from '../../support/model.js';
import { killTogether } from '../../support/processes.js';
import { jobIn, Task } from '../../support/task.js';
import { until } from '../../support/wait.js';
import { agent as team, OPEN_FOLDER } from './scene.js';

const REQUEST = 'The word in a.txt is wrong. Please fix it.';

export function testStory(): void {
  const newAgent = useAgents();

  test("a personal instance has the team's make a fix once, through a question and a kill -9 of both", async () => {
    const { token } = await team.api<{ token: string }>('POST', '/tokens', { name: 'partner', peer: true });
    const peers = [{ name: 'team', url: `http://127.0.0.1:${team.port}`, token: 'PEER_TEAM_TOKEN' }];
    const settings = { people: [{ name: 'Cy', role: 'owner' }], peers };
    const personal = await (await newAgent({ settings, env: { PEER_TEAM_TOKEN: token } })).start();

    team.model.decide(REQUEST, { action: 'start', goal: REQUEST });
    const mine = await personal.task('get the team to fix a.txt before my job interview');
    await mine.reply(tool('ask', { peer: 'team', text: REQUEST }));
    const fixes = async () => (await team.tickets()).filter(({ goal }) => goal === REQUEST);
    const { id, thread, mandate } = await until("the team's Ticket", async () => (await fixes())[0]);
    const theirs = new Task(team, id, thread, mandate.trigger!);

    await theirs.reply(report('question', 'Which word should it be?'));
    const [question] = (await mine.next()).results;
    expect(question).toMatch(/^team asks a question[^]*Which word should it be\?/);
    await mine.reply(report('question', 'The team asks which word it should be.'));
    await personal.hears(mine.thread, 'which word');
    await mine.say('two');
    await mine.reply(tool('ask', { peer: 'team', text: 'It should be "two".', after: jobIn(question) }));

    const gate = new Gate();
    const answered = await theirs.askedWith(({ text }) => text === 'It should be "two".');
    answered.reply(bash(`${gate.command}; echo two > a.txt; git commit -qam 'Say two'`));
    await gate.started();
    await until('the wait for the team', async () => (await mine.view()).waitsFor === 'peer');
    const calls = personal.model.asksOf(mine.id).length;
    await killTogether([...personal.serverPids, ...team.serverPids]);
    gate.open();
    await Promise.all([personal.start(), team.start()]);

    expect(await theirs.outcome()).toMatch(/^Exit code 0/);
    await theirs.finish('It says two now.');
    const { branch } = await theirs.view();
    expect((await mine.next()).results).toEqual([expect.stringMatching(/^team answered[^]*It says two now\./)]);
    expect(personal.model.asksOf(mine.id)).toHaveLength(calls + 1);
    expect((await mine.finish('The team has fixed it.')).at(-1)).toBe('The team has fixed it.');

    expect(await fixes()).toHaveLength(1);
    expect(gate.starts).toHaveLength(1);
    expect(git(OPEN_FOLDER, 'log', '--format=%s', branch!)).toBe('Say two\nBegin');
    expect(JSON.stringify(team.model.asks.map(({ body }) => body))).not.toMatch(/interview|\bCy\b/);
  });
}
