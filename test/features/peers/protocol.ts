/** The card, tokens, and what is refused at the door. */
import { expect, test } from '@jest/globals';
import { TOKEN } from '../../support/agent.js';
import { message, Peer, type WireAnswer } from '../../support/a2a-client.js';
import { agent, PEERS } from './scene.js';

export function testProtocol(): void {
  test('the card needs no token, and names the address on this server', async () => {
    expect(await (await agent.request('/.well-known/agent-card.json', { headers: {} })).json()).toMatchObject({
      name: 'super-agent',
      supportedInterfaces: [
        { url: `http://127.0.0.1:${agent.port}/a2a`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' },
      ],
      capabilities: { streaming: true },
    });
  });

  test("a peer's token opens its own tasks and nothing else, and ends when the peer leaves", async () => {
    const added = await agent.cli(['token', 'add', 'Asker', '--peer', '--json']);
    const peer = new Peer(agent, (JSON.parse(added.output) as { token: string }).token);
    const other = await Peer.of(agent, 'home');
    const theirs = await other.ask('hello', { messageId: 'same' });
    await expect(Peer.of(agent, 'Bo')).rejects.toThrow('Bo is not a peer');

    for (const method of ['GetTask', 'CancelTask', 'SubscribeToTask'])
      await expect(peer.call(method, { id: theirs.id })).rejects.toThrow(/^-32001 /);
    await expect(peer.send('more', { taskId: theirs.id })).rejects.toThrow(/^-32001 /);
    const own = await peer.ask('whose is this?', { messageId: 'same', contextId: theirs.contextId });
    expect(own.history).toHaveLength(2);
    expect(await agent.said(theirs.contextId)).toEqual(['ok']);
    expect(JSON.stringify(await peer.call('ListTasks', {}))).not.toContain(theirs.id);

    for (const path of ['/v1/tickets', `/v1/threads/${theirs.contextId}`, '/v1/session', '/metrics'])
      expect([path, (await agent.request(path, {}, peer.token)).status]).toEqual([path, 401]);
    expect((await new Peer(agent, TOKEN).request('ListTasks', {})).status).toBe(401);

    agent.model.holdRouter = true;
    const { events } = await peer.stream('SendStreamingMessage', { message: message('a last word') });
    await agent.configure({ peers: PEERS.filter(({ name }) => name !== 'asker') });
    expect(await events).toEqual(['task submitted', expect.stringContaining('not among its peers')]);
    await agent.configure();
    expect((await peer.request('ListTasks', {})).status).toBe(401);
    expect((await other.request('ListTasks', {})).status).toBe(200);
  });

  test('a faulty call is refused with its cause, and leaves no task', async () => {
    const peer = await Peer.of(agent, 'home');
    const count = async () => (await peer.call<{ totalSize: number }>('ListTasks', {})).totalSize;
    const before = await count();
    const send = (more: object) => peer.request('SendMessage', { message: message('hello', more) });
    const cases: [Promise<Response>, RegExp][] = [
      [peer.post('{'), /^-32700 The body is not JSON/],
      [peer.post('null'), /^-32602 /],
      [peer.post('{}', ''), /^-32009 .*Supported versions: 1\.0/],
      [peer.request('message/send', {}), /^-32601 /],
      [peer.request('SendMessage', {}), /^-32602 message: /],
      [send({ messageId: '' }), /^-32602 .*needs an id/],
      [send({ role: 'ROLE_AGENT' }), /^-32602 .*ROLE_USER/],
      [send({ parts: [{ text: ' ' }] }), /^-32602 .*needs a text/],
      [send({ parts: [null] }), /^-32602 params\.message\.parts\.0/],
      [send({ parts: [{ raw: 'not base64!' }] }), /^-32602 .*expected base64/],
      [send({ parts: [{ text: 'x'.repeat(100_001) }] }), /^-32602 .*at most 100000 characters/],
      [send({ parts: Array(21).fill({ raw: 'AA==' }) }), /^-32602 .*at most 20 files/],
      [send({ parts: [{ raw: Buffer.alloc(26_300_000).toString('base64') }] }), /^-32602 .*at most 25 MB/],
      [send({ metadata: { hops: 5 } }), /^-32004 .*more than 4 agents/],
      [send({ metadata: { chain: ['a\0'] } }), /^-32602 .*control characters/],
      [peer.request('ListTasks', { pageToken: 'x' }), /^-32602 pageToken/],
      [peer.request('CreateTaskPushNotificationConfig', {}), /^-32003 /],
    ];
    for (const [response, expected] of cases) {
      const { error } = (await (await response).json()) as WireAnswer;
      expect(`${error?.code} ${error?.message}`).toMatch(expected);
    }
    expect(await count()).toBe(before);
  });
}
