/** Who gets into which space, and what a change of settings does to that. */
import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { SPACE_HEADER } from '../../../domain/api/spaces.js';
import type { TriggerView } from '../../support/views.js';
import { LEGAL, type Name, type Organisation, SETTINGS, SHOP } from './organisation.js';

export function testMembers(organisation: Organisation): void {
  const { agent, tokens } = organisation;
  const names = async (name: Name, path: string) =>
    (await organisation.list<{ name: string }>(name, path)).map((each) => each.name);
  const isIn = async (space: string, trigger: string) =>
    (await agent.list<TriggerView>(`/triggers?space=${space}`)).some(({ id }) => id === trigger);
  const save = async (spaces: object[]) =>
    (await agent.api<{ notices: string[] }>('PUT', '/settings', { yaml: stringify({ ...SETTINGS, spaces }) })).notices;

  test('a person sees their own spaces and colleagues, and no others', async () => {
    expect(await names('Cy', '/spaces')).toEqual(['legal']);
    expect(await names('Di', '/spaces')).toEqual(['shop', 'legal']);
    expect(await names('Bo', '/people')).toEqual(['Ada', 'Bo', 'Di']);
    expect(await names('Ed', '/spaces')).toEqual([]);
    expect(await organisation.status('Ed', 'POST', '/messages', { text: 'hello?' })).toBe(403);
    expect(await organisation.status('Ed', 'GET', '/session')).toBe(200);
  });

  test('a message goes to the space that it names, else to that of its Thread or scope, else to the first', async () => {
    await agent.configure({ spaces: [SHOP, { ...LEGAL, channels: ['contracts'] }] });
    const named = await organisation.say('Di', 'about the lease', { space: 'Legal', thread: 'lease' });
    const inLegal = [
      named,
      await organisation.say('Di', 'by id', { thread: named.thread }),
      await organisation.say('Di', 'by key', { thread: 'lease' }),
      await organisation.say('Di', 'by reply', { replyTo: named.trigger }),
      await organisation.say('Di', 'by scope', { thread: 'nda', scope: 'contracts' }),
      await organisation.say('Cy', 'by having no other'),
    ];
    for (const { trigger } of inLegal) expect(await agent.outcome(trigger)).toContain('a request');
    for (const { trigger } of inLegal.slice(0, -1)) expect(await isIn('legal', trigger)).toBe(true);
    expect(await agent.allSaid(inLegal.at(-1)!.thread)).toEqual(['ok']);

    // Bo cannot reach legal's Thread of that key, and gets one of his own space.
    const namesake = await organisation.say('Bo', 'the shop has one too', { thread: 'lease' });
    expect(namesake.thread).not.toBe(named.thread);
    expect(await isIn('shop', namesake.trigger)).toBe(true);
    expect(await isIn('shop', (await organisation.say('Di', 'unplaced', { thread: 'new' })).trigger)).toBe(true);
  });

  test("another's space is as one that does not exist, even to an owner", async () => {
    const { thread, trigger } = await organisation.say('Cy', 'our fees', { thread: 'fees' });
    for (const name of ['Ada', 'Bo'] as const) {
      for (const path of [`/threads/${thread}`, `/triggers/${trigger}`, '/tickets?space=legal', '/tickets?space=none'])
        expect([path, await organisation.status(name, 'GET', path)]).toEqual([path, 404]);
      expect(await organisation.status(name, 'POST', '/messages', { text: 'let me in', thread })).toBe(404);
      const headers = { authorization: `Bearer ${tokens[name]}`, [SPACE_HEADER]: 'legal' };
      expect(await (await agent.request('/v1/triggers', { headers })).json()).toMatchObject({
        detail: 'space: you are in no space called "legal"; yours are shop',
      });
    }
    const relayed = await agent.say('in as a guest', { thread, author: 'Bo' });
    expect(await agent.outcome(relayed.trigger)).toContain('its author is a guest');
  });

  test("a bridge's token that was made for one space opens no other", async () => {
    const { token } = await agent.api<{ token: string }>('POST', '/tokens?space=legal', { name: 'chat', bridge: true });
    const { thread } = await organisation.say('Bo', 'in the shop', { thread: 'floor' });
    expect((await agent.request(`/v1/threads/${thread}`, {}, token)).status).toBe(404);
    const sent = await agent.api<{ thread: string }>('POST', '/messages', { text: 'hi', author: 'Cy' }, token);
    expect(await agent.allSaid(sent.thread)).toEqual(['ok']);
  });

  test("a peer's token reaches the space that lists it, and no namesake's tasks in another", async () => {
    const peers = [{ name: 'auditor' }];
    await agent.configure({ peers, spaces: [SHOP, { ...LEGAL, peers }] });
    const call = async (space: string, method: string, params: object) => {
      const { token } = await agent.api<{ token: string }>('POST', `/tokens?space=${space}`, {
        name: 'auditor',
        peer: true,
      });
      const headers = { authorization: `Bearer ${token}`, 'A2A-Version': '1.0' };
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
      return (await (await agent.request('/a2a', { method: 'POST', headers, body })).json()) as {
        result: { task: { id: string } };
      };
    };
    const message = { messageId: 'm1', role: 'ROLE_USER', parts: [{ text: 'any open cases?' }] };
    const { id } = (await call('legal', 'SendMessage', { message })).result.task;
    const statusIn = async (space: string) => (await agent.request(`/v1/triggers/${id}?space=${space}`)).status;
    expect([await statusIn('legal'), await statusIn('shop')]).toEqual([200, 404]);
    expect(await call('legal', 'GetTask', { id })).toMatchObject({
      result: { status: { state: 'TASK_STATE_COMPLETED' } },
    });
    expect(await call('shop', 'GetTask', { id })).toMatchObject({
      error: { message: expect.stringContaining('no task') },
    });
  });

  test('a space keeps what it holds when it is closed or renamed, and the first cannot go to another team', async () => {
    const { thread } = await organisation.say('Cy', 'keep this', { thread: 'archive' });
    await agent.allSaid(thread);
    expect(await save([SHOP])).toContainEqual(expect.stringContaining('The space legal is closed'));
    expect(await organisation.status('Di', 'GET', `/threads/${thread}`)).toBe(404);

    await save([SHOP, { ...LEGAL, name: 'law', formerly: 'legal' }]);
    expect(await names('Cy', '/spaces')).toEqual(['law']);
    expect(await organisation.status('Cy', 'GET', `/threads/${thread}`)).toBe(200);
    await save([SHOP, { ...LEGAL, formerly: 'law' }]);

    await expect(save([LEGAL, SHOP])).rejects.toThrow('shop must stay first');
    await expect(save([{ ...SHOP, name: 'store' }, LEGAL])).rejects.toThrow('formerly: shop');
  });
}
