import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { type Accepted, PEOPLE, TOKEN, useAgent } from '../support/agent.js';
import { withSql } from '../support/history.js';
import { MODEL_KEY } from '../support/model.js';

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
  await agent.cli(['token', 'revoke', id]);
  expect(await statusOf(token, 'GET', '/tickets')).toBe(401);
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

  await agent.configure({ people: PEOPLE.slice(0, 1) });
  expect(await statusOf(token, 'GET', '/tickets')).toBe(403);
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
