import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { type Accepted, PEOPLE, TOKEN, useAgent } from '../support/agent.js';
import { withSql } from '../support/history.js';
import { MODEL_KEY, report, tool } from '../support/model.js';
import { sessionFrom, signInLink, tradeLink } from '../support/session.js';
import { until } from '../support/wait.js';

const agent = useAgent();
const statusOf = async (token: string, method: string, path: string, body?: object) =>
  (await agent.request(`/v1${path}`, { method, body: JSON.stringify(body) }, token)).status;

test("a person's token is stored hashed, speaks as them, and can be revoked", async () => {
  const { output } = await agent.cli(['token', 'add', 'bo']);
  const [id, token] = [/tok_\w+/.exec(output)![0], /sat_\S+/.exec(output)![0]];
  expect(JSON.stringify(await withSql(agent, 'SELECT * FROM tokens, audit'))).not.toContain(token.slice(4));

  const { trigger } = await agent.api<Accepted>('POST', '/messages', { text: 'hi' }, token);
  expect(await agent.api('GET', `/triggers/${trigger}`, undefined, token)).toMatchObject({
    author: 'Bo',
    role: 'member',
  });
  expect(JSON.parse((await agent.cli(['token', 'revoke', '--json', id])).output)).toMatchObject({ id, name: 'Bo' });
  expect(await statusOf(token, 'GET', '/tickets')).toBe(401);

  const another = JSON.parse((await agent.cli(['token', 'add', '--json', 'bo'])).output) as { token: string };
  expect(await statusOf(another.token, 'GET', '/tickets')).toBe(200);
  const log = JSON.parse((await agent.cli(['audit', '--json'])).output) as object[];
  expect(log.length).toBeGreaterThan(1);
  expect(log).toEqual(await agent.list('/audit'));
});

test("a member's token opens neither other people's chats nor an owner's routes", async () => {
  const token = await agent.tokenFor('Bo');
  const { id, thread, trigger } = await agent.task('a private matter');
  for (const path of [
    `/tickets/${id}`,
    `/tickets/${id}/transcript`,
    `/threads/${thread}/messages`,
    `/triggers/${trigger}`,
  ]) {
    expect([path, await statusOf(token, 'GET', path)]).toEqual([path, 404]);
  }
  expect(await statusOf(token, 'POST', `/tickets/${id}/stop`)).toBe(404);
  expect(await statusOf(token, 'POST', '/messages', { text: 'hi', thread })).toBe(400);
  expect(await statusOf(token, 'POST', '/messages', { text: 'hi', author: 'Ada' })).toBe(400);
  expect(await statusOf(token, 'PUT', '/settings', { yaml: '' })).toBe(403);
  expect(await statusOf(token, 'GET', '/audit')).toBe(403);
  expect(await statusOf(token, 'POST', '/tokens', { name: 'Bo' })).toBe(403);
  expect(await statusOf(token, 'POST', '/machines', { name: 'hers', owner: 'Ada' })).toBe(403);

  await agent.configure({ people: [PEOPLE[0], { name: 'Bo', role: 'guest' }] });
  expect(await statusOf(token, 'GET', '/tickets')).toBe(403);
  // It does not come back for the next person of that name.
  await agent.configure({ people: PEOPLE.slice(0, 1) });
  await agent.configure();
  expect(await statusOf(token, 'GET', '/tickets')).toBe(401);
  expect(await agent.list('/audit?limit=1')).toMatchObject([{ actor: 'Ada', event: 'settings changed' }]);
});

test("a bridge's token relays messages, and nothing else", async () => {
  const token = await agent.tokenFor('irc', true);
  expect(await statusOf(token, 'POST', '/messages', { text: 'hi', author: 'Bo' })).toBe(202);
  expect(await statusOf(token, 'POST', '/messages', { text: 'hi' })).toBe(400);
  expect(await statusOf(token, 'GET', '/tickets')).toBe(403);
});

test('a known secret that is pasted or reported reaches neither a model, the store, a log nor a reply', async () => {
  const secrets = [MODEL_KEY, TOKEN, `ghp_${'a1'.repeat(18)}`];
  const pasted = await agent.say(`my keys: ${secrets.join(' ')}`);
  await agent.allSaid(pasted.thread);
  const task = await agent.task('say too much');
  expect(await task.run(`printf %s%s ${MODEL_KEY.slice(0, 5)} ${MODEL_KEY.slice(5)}`)).toBe(
    'Exit code 0.\n[OPENAI_API_KEY]',
  );
  expect(await task.finish(secrets.join(' '))).toEqual(['[OPENAI_API_KEY] [SUPER_AGENT_TOKEN] [redacted]']);

  const logs = readdirSync(join(agent.home, 'logs')).map((name) =>
    readFileSync(join(agent.home, 'logs', name), 'utf8'),
  );
  const stored = await withSql(
    agent,
    "SELECT text FROM triggers UNION ALL SELECT text FROM outbox UNION ALL SELECT entry::text FROM entries WHERE entry ->> 'role' <> 'assistant' UNION ALL SELECT result FROM tickets",
  );
  const everything = JSON.stringify([logs, stored, agent.model.asks.map(({ body }) => body)]);
  expect(secrets.filter((secret) => everything.includes(secret))).toEqual([]);
});

describe('signing in to the dashboard', () => {
  const signIn = async (name?: string, token?: string) => sessionFrom(agent, await signInLink(agent, name, token));
  const own = () => `http://127.0.0.1:${agent.port}`;

  test('the link that start prints buys one cookie, which scripts cannot read, and is no token itself', async () => {
    const [link] = /http\S+\/sign-in#\S+/.exec(agent.process.output)!;
    const secret = new URL(link).hash.slice(1);
    expect(await statusOf(secret, 'GET', '/tickets')).toBe(401);

    const cookie = (await tradeLink(agent, link)).headers.get('set-cookie')!;
    expect(cookie).toMatch(/; HttpOnly; SameSite=Strict$/);
    const session = /=([^;]+)/.exec(cookie)![1]!;
    expect(JSON.stringify(await withSql(agent, 'SELECT * FROM tokens, audit'))).not.toContain(session);
    expect(await statusOf(session, 'GET', '/tickets')).toBe(401);
    expect((await tradeLink(agent, link)).status).toBe(401);
  });

  test('a link expires', async () => {
    const link = await signInLink(agent);
    await withSql(agent, "UPDATE tokens SET ends_at = ends_at - interval '10 minutes' WHERE kind = 'link'");
    expect((await tradeLink(agent, link)).status).toBe(401);
  });

  test("open signs a member in with a member's rights, until they sign out", async () => {
    const [link] = /http\S+/.exec((await agent.cli(['open', 'bo'])).output)!;
    const bo = await sessionFrom(agent, link);
    const { id, thread } = await agent.task('a matter of her own');
    expect(await (await bo('GET', '/session')).json()).toMatchObject({ name: 'Bo', role: 'member' });
    for (const path of ['/board', '/board/working', '/needs', '/conversation', '/triggers?q=matter'])
      expect([path, await (await bo('GET', path)).text()]).toEqual([path, expect.not.stringContaining('of her own')]);
    for (const [method, path, status] of [
      ['GET', `/tickets/${id}/timeline`, 404],
      ['GET', `/conversation?thread=${thread}`, 404],
      ['POST', `/tickets/${id}/messages`, 404],
      ['POST', `/tickets/${id}/acceptance`, 404],
      ['GET', '/settings/document', 403],
      ['POST', '/settings/versions/1/undo', 403],
      ['POST', '/sign-in-links', 403],
    ] as const) {
      const body = method === 'POST' ? { text: 'hi' } : undefined;
      expect([path, (await bo(method, path, body)).status]).toEqual([path, status]);
    }
    expect((await bo('DELETE', '/session')).status).toBe(204);
    expect((await bo('GET', '/session')).status).toBe(401);
  });

  test("an owner who is signed in does not see into a member's chat", async () => {
    const { id } = await agent.task('a matter of his own', { author: 'Bo' });
    const ada = await signIn();
    expect((await ada('GET', `/tickets/${id}/timeline`)).status).toBe(404);
    expect(await (await ada('GET', `/tickets/${id}`)).json()).toMatchObject({ private: true, goal: 'A private task' });
  });

  test("a person's token makes links for them alone, and its sessions end with it", async () => {
    const { id, token } = await agent.api<{ id: string; token: string }>('POST', '/tokens', { name: 'Bo' });
    expect(await statusOf(token, 'POST', '/sign-in-links', { name: 'Ada' })).toBe(403);
    const bo = await signIn(undefined, token);
    expect((await bo('GET', '/needs')).status).toBe(200);
    await agent.api('DELETE', `/tokens/${id}`);
    expect((await bo('GET', '/needs')).status).toBe(401);
  });

  test('whoever signs in before anyone is named goes on as who they say they are, and no owner shuts themselves out', async () => {
    await agent.configure({ people: [] });
    const first = await signIn();
    const { trigger } = await agent.say('said before I had a name');
    const task = await agent.task('asked before I had a name');
    await first('PUT', '/people/operator', { name: 'Ada' });
    expect(await (await first('GET', '/session')).json()).toMatchObject({ name: 'Ada', role: 'owner' });
    expect(await task.use(tool('recall', { id: trigger }))).toContain('said before I had a name');

    const ada = await signIn('Ada');
    const refused = await ada('PATCH', '/settings', { op: 'remove', path: ['people', 0], was: PEOPLE[0] });
    expect(await refused.text()).toContain('would shut you out');
    expect((await ada('GET', '/settings')).status).toBe(200);
  });

  test('another site, or another port of this one, can neither use the cookie nor sign in or out', async () => {
    const ada = await signIn();
    const link = await signInLink(agent);
    const elsewhere: Record<string, string>[] = [
      { 'sec-fetch-site': 'cross-site' },
      { 'sec-fetch-site': 'same-site', origin: own() },
      { origin: `http://127.0.0.1:${agent.port + 2}` },
      { origin: 'null' },
    ];
    for (const headers of elsewhere) expect((await ada('GET', '/needs', undefined, headers)).status).toBe(403);
    for (const headers of [...elsewhere, {}]) {
      expect((await ada('POST', '/messages', { text: 'forged' }, headers)).status).toBe(403);
      expect((await ada('DELETE', '/session', undefined, headers)).status).toBe(403);
      expect((await tradeLink(agent, link, headers)).status).toBe(403);
    }
    expect(await agent.triggers('forged')).toEqual([]);
    expect((await ada('POST', '/messages', { text: 'meant' }, { origin: own() })).status).toBe(202);
  });

  test('pages load all their files from here, and cannot be framed', async () => {
    const page = await agent.request('/tickets/tkt_x', { headers: { accept: 'text/html' } });
    const html = await page.text();
    expect(html).toContain('<div id="root">');
    const files = [...html.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => path!);
    expect(files).toContainEqual(expect.stringMatching(/^\/assets\/.*\.js$/));
    for (const path of files) expect([path, (await agent.request(path)).status]).toEqual([path, 200]);
    expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none';.* frame-ancestors 'none'/);
  });

  test('events name what has changed, and hold none of it', async () => {
    const task = await agent.task('a quiet matter');
    const reader = (await (await signIn('Bo'))('GET', '/events'))
      .body!.pipeThrough(new TextDecoderStream())
      .getReader();
    expect((await reader.read()).value).toContain('"settings"');
    await task.reply(report('question', 'Which one?'));
    let heard = '';
    await until('an event', async () => (heard += (await reader.read()).value).includes('"tickets"'));
    expect(heard).toMatch(/^(data: \[("(tickets|messages|system)",?)*\]\n\n)+$/);
    await reader.cancel();
  });
});
