/** A task follows a request to its answer, or to its Ticket's end. */
import { expect, test } from '@jest/globals';
import { MAX_FILE_BYTES } from '../../../domain/messages/files.js';
import { report, tool } from '../../support/model.js';
import { brief, message, Peer, type WireTask } from '../../support/a2a-client.js';
import { until } from '../../support/wait.js';
import { agent } from './scene.js';

export function testTasks(): void {
  test('a question gets its answer once, however often it is sent, and a follow-up is a new task', async () => {
    const peer = await Peer.of(agent, 'asker');
    agent.model.decide('what do you do?', { action: 'reply', text: 'I fix things.' });
    const send = () => peer.ask('what do you do?', { messageId: 'once' });
    const [task, twin] = await Promise.all([send(), send()]);
    expect(brief(task.status)).toBe('completed: I fix things.');
    expect(task.artifacts).toMatchObject([{ name: 'result', parts: [{ text: 'I fix things.' }] }]);
    expect(task.history).toMatchObject([{ messageId: 'once', role: 'ROLE_USER' }, { role: 'ROLE_AGENT' }]);
    expect([twin, await send()]).toEqual([task, task]);

    await expect(peer.ask('and?', { taskId: task.id })).rejects.toThrow(/^-32004 .* has ended as completed/);
    const next = await peer.ask('and what else?', { contextId: task.contextId });
    expect(next).toMatchObject({ contextId: task.contextId, id: expect.not.stringMatching(task.id) });
    expect(await agent.said(task.contextId)).toEqual(['I fix things.', 'ok']);

    type Page = { tasks: WireTask[]; nextPageToken: string; totalSize: number };
    const list = (more: object) => peer.call<Page>('ListTasks', { contextId: task.contextId, pageSize: 1, ...more });
    const first = await list({});
    expect(first).toMatchObject({ tasks: [{ id: next.id }], totalSize: 2 });
    expect(await list({ pageToken: first.nextPageToken })).toMatchObject({
      tasks: [{ id: task.id }],
      nextPageToken: '',
    });
    expect(await list({ status: 'TASK_STATE_WORKING' })).toMatchObject({ tasks: [], totalSize: 0 });
  });

  test('work goes through a question and a kill -9 of the API to its result, with files both ways', async () => {
    const peer = await Peer.of(agent, 'home');
    const input = { raw: Buffer.from('7 apples\n').toString('base64'), filename: 'in.txt', mediaType: 'text/plain' };
    const task = await peer.task('count the fruit', {
      parts: [{ text: 'count the fruit' }],
      metadata: { hops: 2, chain: ['laptop', 'home'] },
    });
    const id = task.trigger;
    await task.next();
    const first = await peer.stream('SubscribeToTask', { id });
    await task.step(report('progress', 'Looking.'));
    await task.reply(report('question', 'Which fruit?'));
    expect((await first.events).filter((event) => event !== 'working')).toEqual([
      'task working',
      'working: Looking.',
      'input_required: Which fruit?',
    ]);

    const api = agent.pidOf('api');
    process.kill(api, 'SIGKILL');
    await until('another API', () => agent.pidsOf('api').some((pid) => pid !== api));
    const asking = await until('the task', () => peer.get(id).catch(() => undefined));
    expect(brief(asking.status)).toBe('input_required: Which fruit?');

    const rounds = agent.model.asksOf('router').length;
    const answer = message('', { taskId: id, parts: [{ text: 'These.' }, { data: { ripe: true } }, input] });
    const second = await peer.stream('SendStreamingMessage', { message: answer });
    const heard = await task.waitFor(({ text }) => String(text).startsWith('These.\n\n{"ripe":true}'));
    const path = /"([^"]*in\.txt)"/g.exec(JSON.stringify(heard.files))![1];
    expect(await task.run(`cp ${path} out.txt && head -c 25M /dev/zero > large.bin`)).toMatch(/^Exit code 0/);
    await task.reply(tool('report', { status: 'done', text: 'Seven.', files: ['out.txt', 'large.bin'] }));
    const events = await second.events;
    expect(events.at(-1)).toMatch(/^completed: Seven\./);
    expect(events.filter((event) => event.startsWith('artifact')).sort()).toEqual(
      ['large.bin', 'out.txt', 'result'].map((name) => `artifact ${name}`),
    );
    expect(agent.model.asksOf('router')).toHaveLength(rounds);

    const done = await peer.get(id);
    const [, small, large] = done.artifacts!.map(({ parts }) => parts[0]!);
    expect(small).toMatchObject({ filename: 'out.txt', raw: input.raw });
    const address = new URL(large!.url!).pathname;
    expect((await (await agent.request(address, {}, peer.token)).arrayBuffer()).byteLength).toBe(MAX_FILE_BYTES);
    expect((await agent.request(address, {}, (await Peer.of(agent, 'asker')).token)).status).toBe(404);
    expect(await agent.list('/audit')).toContainEqual(
      expect.objectContaining({
        actor: 'home (peer)',
        event: 'peer request received',
        details: expect.objectContaining({ task: id, hops: 2, chain: ['laptop', 'home'] }),
      }),
    );

    // The Ticket goes on for a follow-up, and the task that has ended stays as it was.
    agent.model.decide('pears too', { action: 'attach', ticket: task.id });
    const more = await peer.send('pears too', { contextId: done.contextId });
    await task.waitFor(({ text }) => text === 'pears too');
    expect(await peer.get(id)).toEqual(done);
    await task.reply(report('failed', 'There are none.'));
    await peer.sees(more.id, 'failed: There are none.');
    expect(await peer.get(id)).toEqual(done);
  });

  test('cancelling needs no model, before the Router has decided and after', async () => {
    const peer = await Peer.of(agent, 'home');
    const task = await peer.task('sleep on it');
    await task.next();
    agent.model.holdRouter = true;
    agent.model.decide('never mind this', { action: 'start' });
    const undecided = await peer.send('never mind this');
    const round = await agent.model.next('router');
    const { events } = await peer.stream('SubscribeToTask', { id: undecided.id });

    for (const id of [undecided.id, task.trigger, task.trigger])
      expect((await peer.call<WireTask>('CancelTask', { id })).status.state).toBe('TASK_STATE_CANCELED');
    expect(await events).toEqual(['task submitted', 'canceled']);
    expect((await task.view()).status).toBe('stopped');

    agent.model.holdRouter = false;
    agent.model.answerAsRouter(round);
    const later = await peer.ask('still there?');
    expect((await agent.tickets()).filter(({ mandate }) => mandate.trigger === undecided.id)).toEqual([]);
    await expect(peer.call('CancelTask', { id: later.id })).rejects.toThrow(/^-32002 /);
  });
}
