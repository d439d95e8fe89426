import { once } from 'node:events';
import { describe, expect, test } from '@jest/globals';
import { useAgent, useAgents } from '../support/agent.js';
import { ENCRYPT_KEY, envelopeOf, FakeFeishu, feishuWebhook, MENTION } from '../support/feishu.js';
import { PIXEL } from '../support/files.js';
import { withSql } from '../support/history.js';
import { route } from '../support/model.js';
import { EVERYWHERE } from '../support/settings.js';
import { until } from '../support/wait.js';

const feishu = await FakeFeishu.start();
const settings = { people: EVERYWHERE };

describe('on the long connection', () => {
  const agent = useAgent({ env: feishu.env, settings, policy: { sandbox: 'off', ask: ['deploy'] } });

  test('rich text with a mention and an image is a request, answered in its thread with no mass mention', async () => {
    feishu.resources.set('img_key', PIXEL);
    const content = [
      [
        { tag: 'at', user_id: '@_user_1' },
        { tag: 'text', text: ' 看看 ' },
        { tag: 'a', text: '这里', href: 'https://example.test' },
      ],
      [{ tag: 'code_block', language: 'GO', text: 'panic()\n' }],
      [
        { tag: 'img', image_key: 'img_key' },
        { tag: 'img', image_key: 'gone' },
      ],
    ];
    agent.model.intercept = (ask) =>
      ask.reply(route({ trigger: ask.triggers[0]!.id, action: 'reply', text: '好 <at user_id="all"></at>' }));
    const root = await feishu.emit(
      feishu.event('ou_bo', { title: '报错', content }, { message_type: 'post', mentions: MENTION }),
    );
    const { text, thread, author } = await agent.trigger('报错');
    expect([author, text]).toEqual([
      'Bo',
      expect.stringMatching(
        /^报错\n@super-agent 看看 \[这里\]\(https:\/\/example.test\)\n```go\npanic\(\)\n```\n+.*img_.*\n.*not read/,
      ),
    ]);
    await agent.allSaid(thread);
    expect(agent.model.asksOf('router').at(-1)!.images).toHaveLength(1);
    expect(feishu.replies(root)).toMatchObject([{ inThread: true, text: expect.not.stringMatching(/<\/?at/) }]);
    expect(feishu.reacted).toEqual([root.message.message_id]);
  });

  test('what mentions nobody or comes from a stranger is ignored, and a malformed message holds up nothing', async () => {
    await feishu.emit(feishu.event('ou_ada', {}, { content: '{not json' }));
    await feishu.emit(feishu.event('ou_ada', { text: 'just chatting' }));
    await feishu.emit(feishu.event('ou_eve', { text: '@_user_1 let me in' }, { mentions: MENTION }));
    expect(await agent.trigger('let me in')).toMatchObject({ kind: 'ignored', role: 'guest' });
    expect(await agent.trigger('just chatting')).toMatchObject({ kind: 'ignored', author: 'Ada' });
    expect(await agent.trigger('not JSON')).toMatchObject({ event: 'unreadable' });
  });

  test('an approver is sought out in a direct message, and answers there', async () => {
    await agent.configure({ people: [{ ...EVERYWHERE[0], chat: 'feishu' }, EVERYWHERE[1]] });
    const task = await agent.taskFrom('ship it', (text) =>
      feishu.emit(feishu.event('ou_bo', { text }, { chat_type: 'p2p', chat_id: 'oc_bo' })),
    );
    await task.ask('echo deploy');
    const { id } = await until('a direct message', () => feishu.sent.find(({ to }) => to === 'ou_ada'));
    await until(
      'its Thread to have its name',
      async () => (await withSql(agent, `SELECT FROM threads WHERE key = 'oc_direct/${id}'`)).length,
    );
    await feishu.emit(
      feishu.event('ou_ada', { text: '批准' }, { chat_type: 'p2p', chat_id: 'oc_direct', root_id: id }),
    );
    expect(await task.outcome()).toMatch(/^Exit code 0/);
  });

  test('a broken connection and a withdrawn token mend themselves', async () => {
    const [socket] = feishu.sockets.clients;
    socket!.terminate();
    await once(socket!, 'close');
    feishu.token = 'the-next-token';
    const root = await feishu.emit(feishu.event('ou_ada', { text: '@_user_1 still there?' }, { mentions: MENTION }));
    await until('an answer', () => feishu.replies(root).length === 1);
  });
});

describe('with webhooks', () => {
  const newAgent = useAgents();

  test('only what is encrypted, signed and fresh is taken, the challenge aside', async () => {
    const agent = await (await newAgent({ env: { ...feishu.env, FEISHU_ENCRYPT_KEY: ENCRYPT_KEY }, settings })).start();
    const post = (init: RequestInit) => agent.request('/webhooks/feishu', init);
    const challenge = feishuWebhook({ type: 'url_verification', challenge: 'abc' });
    expect(await (await post({ ...challenge, headers: {} })).json()).toEqual({ challenge: 'abc' });

    const forged = envelopeOf(feishu.event('ou_ada', { text: 'forged' }));
    const plain = { method: 'POST', body: JSON.stringify(forged), headers: {} };
    for (const init of [
      plain,
      { ...feishuWebhook(forged), headers: {} },
      feishuWebhook(forged, { key: 'another' }),
      feishuWebhook(forged, { ageS: 400 }),
    ]) {
      expect((await post(init)).status).toBe(401);
    }
    const root = feishu.event('ou_ada', { text: 'genuine' }, { chat_type: 'p2p' });
    expect((await post(feishuWebhook(envelopeOf(root)))).status).toBe(200);
    expect(await until('an answer', () => feishu.replies(root)[0])).toMatchObject({ text: 'ok', inThread: false });
    expect(await agent.triggers('forged')).toEqual([]);
  });

  test('a wrong secret is named', async () => {
    const agent = await (await newAgent({ env: { ...feishu.env, FEISHU_APP_SECRET: 'wrong' } })).start();
    expect(await agent.problem('Feishu refused the app')).toContain('FEISHU_APP_SECRET');
  });
});
