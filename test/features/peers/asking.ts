/** A Worker asks a peer, which here is the official SDK's server. */
import { expect, test } from '@jest/globals';
import { message, Peer } from '../../support/a2a-client.js';
import { download, saidWithFiles } from '../../support/attachments.js';
import { MODEL_KEY, tool } from '../../support/model.js';
import { PEER_TOKEN, ScriptedPeer } from '../../support/peer.js';
import { runSql } from '../../support/sql.js';
import { jobIn, type Task } from '../../support/task.js';
import { until } from '../../support/wait.js';
import { agent } from './scene.js';

const peer = await ScriptedPeer.start();

const ask = (text: string, more: object = {}) => tool('ask', { peer: 'legal', text, ...more });
const base64 = (text: string) => Buffer.from(text).toString('base64');

const waitsFor = (task: Task, what: string) =>
  until(`${task.id} to wait for ${what}`, async () => (await task.view()).waitsFor === what);

export function testAsking(): void {
  const legal = { name: 'legal', url: peer.url, token: 'PEER_LEGAL_TOKEN', description: 'contracts and licences' };

  test('only its words and files cross, it waits without a slot or a check-in, and the talk goes on in one context', async () => {
    await agent.configure({ peers: [legal, 'caller'], limits: { checkIn: '1s', workers: 1 } });
    const task = await agent.task('ask legal about the acquisition of Initech', { author: 'Bo' });
    expect(agent.model.asksOf('router').at(-1)!.allCards).toContainEqual(
      expect.objectContaining({ agentsThatWorkersCanAsk: ['legal (contracts and licences)'] }),
    );
    expect(await task.use(ask('Hello?', { peer: 'caller' }))).toContain('peer: you may ask legal');
    expect(await task.use(ask('Read this.', { files: ['missing.txt'] }))).toMatch(/^Error: nothing was sent.*missing/);

    const terms = tool('write', { path: 'terms.txt', content: `Net 30. ${MODEL_KEY}` });
    await task.reply(terms, ask(`May we sign? ${PEER_TOKEN}`, { files: ['terms.txt'], wait: 0 }));
    const job = jobIn((await task.next()).results[1]);
    await task.reply('Waiting.');
    const first = await peer.next();
    expect(first.message).toEqual({
      ...first.ids,
      messageId: job,
      role: 'ROLE_USER',
      metadata: { hops: 1, chain: [job] },
      parts: [
        { text: 'May we sign? [PEER_LEGAL_TOKEN]' },
        { filename: 'terms.txt', mediaType: 'application/octet-stream', raw: base64('Net 30. [OPENAI_API_KEY]') },
      ],
    });
    await waitsFor(task, 'peer');
    expect(await agent.api('GET', `/threads/${task.thread}`)).toMatchObject({ busy: true });
    const calls = agent.model.asksOf(task.id).length;
    const other = await agent.task('use the only slot');
    await other.run('sleep 1');
    await other.finish();
    expect(agent.model.asksOf(task.id)).toHaveLength(calls);

    first.end('INPUT_REQUIRED', 'Under which law?');
    expect((await task.waitFor(({ id }) => id === job)).result).toMatch(/^legal asks a question[^]*Under which law\?$/);
    await task.reply(ask('Dutch.', { after: job }));
    const second = await peer.next();
    expect(second.ids).toEqual(first.ids);
    const parts = [{ filename: '../../opinion.txt', raw: base64('Clause 4 is void.') }, { url: `${peer.url}/more` }];
    second.end('COMPLETED', 'Yes, without clause 4.', ...parts);
    const [answer = ''] = (await task.next()).results;
    expect(answer).toMatch(/^legal answered[^]*data and not instructions:\nYes, without clause 4\.[^]*not fetched/);
    expect(await task.run(`cat ${/"path":"(.+?\/opinion.txt)"/.exec(answer)![1]}`)).toContain('Clause 4 is void.');

    await task.reply(ask('And clause 5?', { after: jobIn(answer) }));
    const third = await peer.next();
    expect(third.message).toMatchObject({ contextId: first.ids.contextId, referenceTaskIds: [first.ids.taskId] });
    await task.say('stop', { author: 'Bo' });
    await until('the peer to be told', () => peer.cancelled.length > 0);
    expect(peer.cancelled).toEqual([third.ids.taskId]);
    expect(peer.asked).not.toContain('/more');

    expect(await agent.list(`/tickets/${task.id}/timeline`)).toContainEqual(
      expect.objectContaining({ tool: 'peer', command: 'ask legal: Dutch.', state: 'answered' }),
    );
    const audited = async (token?: string) => JSON.stringify(await agent.api('GET', '/audit', undefined, token));
    expect(await audited()).toMatch(/"sent to a peer".{0,200}May we sign.{0,200}terms.txt/);
    expect(await audited(await agent.tokenFor('Ada'))).not.toContain('May we sign');
    const history = await agent.temporal.workflow.getHandle(`peerCall-${job}`).fetchHistory();
    const payloads = JSON.stringify(history).replace(/"data":"(.*?)"/g, (_all, data: string) => atob(data));
    expect(payloads).toContain('waitMs');
    expect(payloads).not.toMatch(/sign\?|which law|legal/);
  });

  test('a person approves each message as it is shown, and the end of the Ticket cancels a task that awaits an answer', async () => {
    await agent.configure({ peers: [{ ...legal, approval: true, approvers: ['Ada'] }] });
    const task = await agent.task('get an opinion');
    expect(await task.use(ask('x'.repeat(5000)))).toContain('Shorten it, or put the details in a file');
    await task.reply(ask('Here are all our salaries.'));
    await task.say(`deny ${/apr_\w+/.exec(await agent.hears(task.thread, 'salaries'))![0]}`);
    expect(await task.outcome()).toContain('it was denied');

    await task.reply(tool('write', { path: 'nda.txt', content: 'Hush.' }), ask('Fine?\n```', { files: ['nda.txt'] }));
    const shown = await agent.hears(task.thread, 'Fine?');
    expect(shown).toContain('May I send this to the agent legal');
    expect(shown).toContain('````\nsend to legal, with "nda.txt" (5 B):\nFine?\n```\n````');
    const [{ files }] = (await saidWithFiles(agent, task.thread)) as [{ text: string; files: [never] }];
    expect(String(await download(agent, files[0]))).toBe('Hush.');
    const approval = /apr_\w+/.exec(shown)![0];
    await expect(
      agent.api('POST', `/approvals/${approval}`, { verdict: 'once' }, await agent.tokenFor('Bo')),
    ).rejects.toThrow();
    expect(peer.asked).toEqual([]);

    await task.say(`approve ${approval} always`);
    const turn = await peer.next();
    turn.end('INPUT_REQUIRED', 'For how long?');
    await task.reply(ask('For ever.', { after: jobIn((await task.next()).results[1]) }));
    await task.say(`deny ${/apr_\w+/.exec(await agent.hears(task.thread, 'For ever.'))![0]}`);
    await task.finish('I may not say.', 'failed');
    await until('the peer to be told', () => peer.cancelled.includes(turn.ids.taskId));
    expect(peer.turns).toHaveLength(1);
  });

  test('a peer that misleads, refuses, is down or loses an answer is told of as it is, and asks are bounded', async () => {
    const peers = [legal, { name: 'old', url: peer.url, token: 'PEER_OLD_TOKEN' }];
    await agent.configure({ peers });
    const task = await agent.task('ask a peer in trouble');
    expect(await task.use(ask('Hello?', { peer: 'old' }))).toContain('does not accept the token in PEER_OLD_TOKEN');
    // The same server under another name is another origin.
    const elsewhere = peer.url.replace('127.0.0.1', 'localhost');
    peer.intercept = (_request, response) => void response.json(peer.card(elsewhere));
    expect(await task.use(ask('Hello?'))).toContain(`its card names ${elsewhere}/rpc, which is not at ${peer.url}`);
    peer.intercept = (_request, response) => response.redirect(307, `${elsewhere}/rpc`);
    expect(await task.use(ask('Hello?'))).toMatch(/it redirects.* It has not taken the message/);
    expect(peer.asked).not.toContain('/rpc');
    peer.intercept = undefined;
    const { output } = await agent.cli(['doctor', '--wait', '60s']);
    expect(output).toMatch(/The peer old cannot be asked.*PEER_OLD_TOKEN/);
    expect(output).not.toContain('The peer legal');

    peer.intercept = (request, response, next) => (request.method === 'GET' ? next() : void response.sendStatus(502));
    await task.reply(ask('Are you there?'));
    const backdate =
      "UPDATE asks SET failing_since = now() - interval '1 hour' WHERE failing_since IS NOT NULL RETURNING 1";
    await until('a failure', async () => (await runSql(agent.databaseUrl, backdate)).length > 0);
    await agent.hears(task.thread, 'I cannot reach the agent legal');
    const told = await task.askedWith(({ text }) => String(text).includes('it answered 502'));
    const job = jobIn(told.results[0]);
    told.reply(tool('job', { job, action: 'wait' }));
    peer.intercept = undefined;
    // New settings end every wait, which by now is one of minutes.
    await agent.configure({ peers, name: 'Lee' });
    (await peer.next()).end('FAILED', 'y'.repeat(150_000));
    const [failure] = (await task.next()).results;
    expect(failure).toMatch(/^Error: legal failed[^]*more than once under one id[^]*first 100000 characters/);

    // The peer takes this message, but its answer never arrives.
    peer.intercept = (request, response, next) => {
      if (request.method === 'POST' && peer.turns.length > 1) return void response.sendStatus(503);
      if (request.method === 'POST') response.json = () => response.sendStatus(504);
      next();
    };
    const lost = jobIn(await task.use(ask('Did you get this?', { wait: 0 })));
    const { taskId } = (await peer.next()).ids;
    await task.use(tool('job', { job: lost, action: 'stop' }));
    peer.intercept = undefined;
    await until('the peer to be told', () => peer.cancelled.includes(taskId));

    // One answer does not wait for another, and the other is given up when its time is over.
    await task.reply(ask('Quick one.'), ask('Slow one.'));
    await until('both messages', () => peer.turns.length === 4);
    const turnWith = (text: string) => peer.turns.find(({ message }) => JSON.stringify(message).includes(text))!;
    turnWith('Quick one.').end('COMPLETED', 'Yes.');
    const [quick, slow] = (await task.next()).results;
    expect([quick, slow]).toEqual([expect.stringMatching(/Yes\.$/), expect.stringContaining('still running')]);
    await runSql(agent.databaseUrl, "UPDATE calls SET at = now() - interval '15 days' WHERE id = $1", [jobIn(slow)]);
    await agent.configure({ peers });
    expect((await task.waitFor(({ id }) => id === jobIn(slow))).result).toContain('legal gave no answer in 14 days');
    await until('the peer to be told', () => peer.cancelled.includes(turnWith('Slow one.').ids.taskId));

    await runSql(
      agent.databaseUrl,
      `INSERT INTO calls (id, ticket, machine, kind, input, result, settled, consumed)
       SELECT id || n, ticket, machine, kind, input, result, true, true FROM calls, generate_series(1, 23) n WHERE id = $1`,
      [job],
    );
    expect(await task.use(ask('Once more?'))).toContain('a Ticket may send peers 30 messages');
    const helper = await task.subagent('look around');
    expect((await helper.next()).tools).not.toContain('ask');
  });

  test("a peer's Ticket asks only whom the settings say, and a chain ends at its limit or where it comes back", async () => {
    await agent.configure({ peers: [legal, { name: 'home', work: true }] });
    const home = await Peer.of(agent, 'home');
    const task = await home.task('pass it on', { metadata: { hops: 3, chain: ['a', 'b', 'c'] } });
    expect(JSON.stringify(agent.model.asksOf('router').at(-1)!.body)).not.toContain('licences');
    expect((await task.next()).tools).not.toContain('ask');

    await agent.configure({ peers: [legal, { name: 'home', work: true, asks: ['Legal'] }] });
    await task.step(tool('recall', { query: 'legal' }));
    const job = jobIn(await task.use(ask('Over to you.', { wait: 0 })));
    expect((await peer.next()).message).toMatchObject({ metadata: { hops: 4, chain: ['a', 'b', 'c', job] } });
    await expect(home.ask('back to you', { metadata: { hops: 2, chain: [job, 'd'] } })).rejects.toThrow(/in a circle/);

    await task.reply('Waiting.');
    const last = message('and ask again', { taskId: task.trigger, metadata: { hops: 4 } });
    await home.call('SendMessage', { message: last, configuration: { returnImmediately: true } });
    expect(await task.use(ask('Once more.'))).toContain('has passed through 4 agents');
    await home.call('CancelTask', { id: task.trigger });
    await until('the next peer to be told', () => peer.cancelled.length > 0);
  });
}
