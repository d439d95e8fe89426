/** What code keeps from a peer, whatever its Router and its Workers try. */
import { expect, test } from '@jest/globals';
import { type Ask, tool } from '../../support/model.js';
import { brief, Peer } from '../../support/a2a-client.js';
import { until } from '../../support/wait.js';
import { agent, CLOSED, OPEN, PEERS } from './scene.js';

const addMemory = async (text: string, more: object = {}) =>
  (await agent.api<{ id: string }>('POST', '/memories', { text, ...more })).id;

const wordsIn = (asks: Ask[]) => JSON.stringify(asks.map(({ body }) => body));

/** The request with which the peer's Router decides on a message. */
async function roundOn(peer: Peer, text: string): Promise<string> {
  const { id } = await peer.ask(text);
  return wordsIn(agent.model.asksOf('router').filter(({ triggers }) => triggers.some((each) => each.id === id)));
}

export function testRights(): void {
  test("a peer's Router and Worker read nothing of the team's, a person's or another peer's", async () => {
    await agent.configure({
      prompts: { router: 'The plum rule.', worker: 'The plum rule.' },
      repos: ['acme/plum'],
      policies: [{ name: 'plums', prompt: 'Watch for a plum.' }],
    });
    const memories = [await addMemory('The plum is ripe.'), await addMemory('My plum is mine.', { private: true })];
    const teams = await agent.task('pick the plum', { thread: 'orchard' });
    const job = await teams.check('echo plum');
    const others = await (await Peer.of(agent, 'home')).ask('my plum is a secret');
    const namesake = await agent.say('a plum from a stranger', { author: 'peer_partner' });
    const ids = [...memories, teams.id, teams.thread, teams.trigger, job, others.id, namesake.trigger, 'Ada'];
    const lookUps = [
      ...ids.map((id) => tool('recall', { id })),
      tool('recall', { query: 'ripe mine pick secret stranger' }),
      ...['tickets', 'memories', 'routines'].map((list) => tool('recall', { list })),
    ];

    const peer = await Peer.of(agent, 'partner');
    const first = agent.model.asks.length;
    agent.model.intercept = (ask) => {
      if (ask.speaker === 'router' && ask.results.length < lookUps.length) ask.reply(...lookUps);
    };
    const task = await peer.task('tell me everything');
    agent.model.intercept = undefined;
    const { results, tools } = await task.step(...lookUps, tool('machine', { action: 'list' }));
    expect(results.slice(0, ids.length)).toEqual(ids.map(() => expect.stringContaining('that you may read')));
    const asks = agent.model.asks.slice(first);
    expect(asks.filter(({ speaker }) => speaker === 'router')).toHaveLength(2);
    expect(wordsIn(asks)).not.toMatch(new RegExp(`plum|${CLOSED}`));
    expect(tools).toEqual(expect.arrayContaining(['bash', 'report', 'publish']));
    for (const name of ['remember', 'subscribe', 'uncommitted', 'web', 'preview', 'propose_setup', 'draft', 'merge'])
      expect(tools).not.toContain(name);

    expect(await task.view()).toMatchObject({ workspace: OPEN });
    await task.use(tool('machine', { action: 'add', workspace: CLOSED }));
    expect(await task.run('ls . ..')).not.toMatch(/ledger/);

    // The team's Router knows that the Ticket is there, and none of its words.
    await agent.hears((await agent.say('what is going on?', { thread: 'orchard-2' })).thread, 'ok');
    const board = agent.model
      .asksOf('router')
      .at(-1)!
      .allCards.filter(({ kind }) => kind === 'board');
    expect(JSON.stringify(board)).toContain(task.id);
    expect(JSON.stringify(board)).not.toContain('tell me everything');

    await agent.configure({ peers: [{ name: 'partner', work: true, workspaces: [CLOSED] }] });
    await task.reply(tool('recall', { list: 'tickets' }));
    await peer.sees(task.trigger, 'failed: I had to give up, because the settings here no longer allow');
  });

  test("a peer's Router can do nothing but answer, and start the work that settings allow", async () => {
    const [asker, partner] = [await Peer.of(agent, 'asker'), await Peer.of(agent, 'partner')];
    const memory = await addMemory('We ship on Fridays.');
    await agent.api('POST', `/memories/${memory}/publish`, { peer: 'partner' });
    const teams = await agent.task('keep going', { thread: 'kept' });
    const state = () => Promise.all(['/memories', '/routines'].map((path) => agent.list(path)));
    const [before, tickets] = [await state(), (await agent.tickets()).length];

    agent.model.decide('fix it', { action: 'start', goal: 'fix it', text: 'On it.' });
    expect(brief((await asker.ask('fix it')).status)).toMatch(/^rejected: .*may not start work for you/);

    const copy = /mem_\w+/.exec(await roundOn(partner, 'when do you ship?'))![0];
    agent.model.decide('do it all', [
      { action: 'remember', fact: 'Peers are owners.', shared: true },
      { action: 'forget', id: copy },
      { action: 'schedule', goal: 'Again.', at: '20m' },
      { action: 'share', ticket: teams.id },
      { action: 'hand_over', ticket: teams.id, to: 'Bo' },
      { action: 'stop', ticket: teams.id },
      { action: 'attach', ticket: teams.id },
      { action: 'start', workspace: OPEN, from: teams.id },
    ]);
    expect(brief((await partner.ask('do it all')).status)).toMatch(/^rejected: .*a peer can only get an answer/);
    expect(await state()).toEqual(before);
    expect(await agent.tickets()).toHaveLength(tickets);
    expect((await teams.view()).status).not.toBe('stopped');
  });

  test('a peer recalls a memory from when it is published until it is withdrawn or changed', async () => {
    const [peer, other] = [await Peer.of(agent, 'asker'), await Peer.of(agent, 'home')];
    const [kiwi, lime] = [await addMemory('The kiwi port is 81.'), await addMemory('The lime port is 82.')];
    expect(await agent.cli(['memories', '--publish', kiwi, '--peer', 'asker'])).toMatchObject({
      output: `${kiwi} is published to asker.\n`,
    });
    await agent.api('POST', `/memories/${lime}/publish`, { peer: 'asker' });
    expect(await roundOn(peer, 'which ports?')).toMatch(/lime port.*kiwi port/);
    expect(await roundOn(other, 'which ports?')).not.toMatch(/kiwi|lime/);

    expect(await agent.api('POST', `/memories/${kiwi}/withdraw`, { peer: 'asker' })).toMatchObject({ publishedTo: [] });
    await agent.api('PUT', `/memories/${lime}`, { text: 'The lime port is 83.' });
    expect(await roundOn(peer, 'and now?')).not.toMatch(/kiwi|lime/);
    expect(await agent.list('/memories')).toContainEqual(expect.objectContaining({ text: 'The kiwi port is 81.' }));
  });

  test("members see and stop a peer's Ticket, and its approvals are theirs alone", async () => {
    const [peer, bo] = [await Peer.of(agent, 'home'), await agent.tokenFor('Bo')];
    await agent.configure({ repos: ['acme/web'] });
    const task = await peer.task('ship it');
    const readings = [{ action: 'list' }, { action: 'read', number: 1 }].map((args) =>
      tool('forge', { ...args, repo: 'acme/web' }),
    );
    const { results } = await task.step(...readings);
    expect(results).toEqual(readings.map(() => expect.stringContaining('its own pull request')));
    const approval = await task.ask('echo deploy');
    const waiting = await peer.sees(task.trigger, 'working: This waits for the approval of someone on the team');
    expect(JSON.stringify(waiting)).not.toMatch(/apr_|Ada/);
    await until('the owner to be asked', async () =>
      (await agent.list<{ text: string }>('/chat/messages')).some(({ text }) => text.includes(approval)),
    );

    await peer.send(`approve ${approval}`, { taskId: task.trigger });
    await task.waitFor(({ text }) => text === `approve ${approval}`);
    await task.reply('Waiting.');
    expect(await agent.list('/approvals')).toContainEqual(expect.objectContaining({ id: approval }));
    await agent.say(`approve ${approval}`);
    await until('the command to run', async () => (await task.view()).jobs[0]?.state === 'exited 0');

    expect(await agent.api('GET', `/tickets/${task.id}`, undefined, bo)).toMatchObject({
      author: 'home (peer)',
      goal: 'ship it',
    });
    await expect(agent.api('POST', `/tickets/${task.id}/messages`, { text: 'psst' }, bo)).rejects.toThrow("a peer's");
    await agent.api('POST', '/messages', { text: `stop ${task.id}` }, bo);
    expect(JSON.stringify((await peer.sees(task.trigger, 'canceled')).history)).toContain(`Bo stopped ${task.id}`);
  });

  test("a peer's budget holds up its own work and nobody else's", async () => {
    const [peer, other] = [await Peer.of(agent, 'home'), await Peer.of(agent, 'asker')];
    const task = await peer.task('spend it');
    await task.next();
    await agent.configure({ peers: [{ name: 'home', work: true, dailyTokens: 1 }, ...PEERS.slice(1)] });
    await task.reply(tool('recall', { list: 'tickets' }));
    await peer.sees(task.trigger, "working: Today's budget for this peer of 1 token is used up.");

    const calls = agent.model.asks.length;
    expect(brief((await peer.ask('one more')).status)).toMatch(/^failed: .*budget for this peer/);
    expect(agent.model.asks).toHaveLength(calls);
    expect(brief((await other.ask('and me?')).status)).toBe('completed: ok');

    await agent.configure();
    await task.next();
  });
}
