/**
 * A daemon of version 0.1.0 that joined before the upgrade. Its requests and the answers that it relies on are spelled out,
 * and share no schema with the code: they must hold for as long as such a daemon may be joined.
 */
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { afterAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { stringify } from 'yaml';
import { daemonApp } from '../../api/gateway/app.js';
import { daemonRoutes } from '../../api/gateway/routes.js';
import { createInspector } from '../../api/inspections.js';
import { personNamed } from '../../domain/people/people.js';
import { migrate } from '../../store/migrate.js';
import { runSql } from '../support/sql.js';
import { createEmptyDatabase, openStore } from '../support/store.js';

const TERMS = { workspaces: [], labels: [], people: ['Cy'], guests: false, sandbox: 'off', version: '0.1.0' };
const BASH = { kind: 'bash', command: 'npm publish', timeLimitMs: 1000 };
const ACTION = {
  read: [],
  write: [],
  hosts: [],
  secrets: [],
  sockets: false,
  unsandboxed: false,
  command: BASH.command,
};

const ticketOf = (id: string, author: string) =>
  `('${id}', 'working', 'thr_team', '${author}', '{"trigger":"trg_1","author":"${author}","role":"member","origin":"requested"}',
    false, 'publish', 'laptop', '{"answers":[]}')`;

const FORMAT_8 = `
INSERT INTO settings (yaml, source) VALUES ('people: [{name: Ada, role: owner}, {name: Bo}, {name: Cy}]', 'the API');
INSERT INTO machines (name, owner, state, terms) VALUES
  ('laptop', 'Bo', 'online', '${JSON.stringify(TERMS)}'), ('desktop', 'Bo', 'invited', NULL);
INSERT INTO tokens (id, hash, kind, name) VALUES
  ('tok_1', encode(sha256('credential'), 'hex'), 'machine', 'laptop'), ('tok_2', encode(sha256('invitation'), 'hex'), 'join', 'desktop');
INSERT INTO threads (id, channel, key) VALUES ('thr_team', 'web', 'team');
INSERT INTO triggers (id, thread, channel, kind, event, author, role, text, images)
  VALUES ('trg_1', 'thr_team', 'web', 'request', 'message', 'Bo', 'member', 'publish', '{}');
INSERT INTO tickets (id, status, thread, author, mandate, speculative, goal, machine, loop)
  VALUES ${ticketOf('tkt_bo', 'Bo')}, ${ticketOf('tkt_cy', 'Cy')};
INSERT INTO calls (id, ticket, machine, kind, input) VALUES
  ('job_bo', 'tkt_bo', 'laptop', 'bash', '${JSON.stringify(BASH)}'), ('job_cy', 'tkt_cy', 'laptop', 'bash', '${JSON.stringify(BASH)}');`;

const database = await createEmptyDatabase();
const client = new pg.Client(database.url);
await client.connect();
await migrate(client, 8);
await client.query(FORMAT_8);
await client.end();

const db = await openStore(database.url);
const inspector = createInspector(db, (text) => text);
const routes = daemonRoutes(db, inspector);
const server = daemonApp(db.spaces, () => routes).listen(0, '127.0.0.1');
await once(server, 'listening');

// Both are renamed, and namesakes take their names. The daemon's credential and policy still say "Bo" and "Cy".
const before = await db.read.settings.current();
const [bo, cy] = ['Bo', 'Cy'].map((name) => personNamed(before, name).id) as [string, string];
const people = [
  { name: 'Ada', role: 'owner' },
  { id: bo, name: 'Bo Lind' },
  { id: cy, name: 'Cy Holm' },
  { name: 'Bo' },
  { name: 'Cy' },
];
await db.transaction((tx) => tx.settings.save(stringify({ people }), 'a test'));

afterAll(async () => {
  server.close();
  server.closeAllConnections();
  inspector.stop();
  await db.close();
  await database.remove();
});

async function send(method: string, path: string, body: object = {}, token = 'credential'): Promise<unknown> {
  const response = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`, {
    method,
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  expect([response.status, answer]).toEqual([200, answer]);
  return answer;
}

const claim = (id: string) => send('POST', `/calls/${id}/claim`, { disk: 'disk' });

test('it announces itself, and its policy keeps admitting the same people', async () => {
  for (const returning of [true, false]) {
    expect(await send('PUT', '/presence', { terms: TERMS, verdicts: [], returning })).toMatchObject({
      againInMs: 3000,
    });
  }
  expect(await db.read.machines.get('laptop')).toMatchObject({ state: 'online', owner: bo, people: [cy] });
  // The daemon compares names without regard to case.
  expect(await claim('job_cy')).toMatchObject({ call: { for: { person: expect.stringMatching(/^cy$/i) } } });
});

test("it takes its owner's command under the name that it knows, has it approved, and gives its result", async () => {
  const call = {
    id: 'job_bo',
    ticket: 'tkt_bo',
    for: { person: 'Bo', origin: 'requested' },
    workspace: null,
    input: BASH,
    cancelled: false,
    disk: 'disk',
  };
  expect(await claim('job_bo')).toMatchObject({ call: { ...call, approved: null } });

  const expiresAt = new Date(Date.now() + 3_600_000).toISOString();
  await send('PUT', '/calls/job_bo/result', { kind: 'approval', action: ACTION, where: 'server', expiresAt });
  await db.transaction(async (tx) => tx.approvals.decide((await tx.approvals.pending())[0]!, 'once', bo));
  expect(await claim('job_bo')).toMatchObject({ call: { ...call, approved: { verdict: 'once', by: 'Bo Lind' } } });

  const ended = { kind: 'ended', ending: { how: 'exited', code: 0 }, output: 'published' };
  await send('PUT', '/calls/job_bo/result', { kind: 'running', output: '' });
  await send('PUT', '/calls/job_bo/result', ended);
  expect([(await db.read.jobs.withId('job_bo'))?.result, await claim('job_bo')]).toEqual([ended, { call: null }]);
});

test('its request for a host does not offer to allow that for good, which it could not do', async () => {
  const expiresAt = new Date(Date.now() + 3_600_000).toISOString();
  const action = { ...ACTION, hosts: ['example.test'] };
  await send('PUT', '/calls/job_cy/result', { kind: 'approval', action, where: 'server', expiresAt });
  const [approval] = await db.read.approvals.pending();
  const said = await runSql(database.url, "SELECT text, buttons FROM outbox WHERE approval = 'apr_cy'");
  expect(JSON.stringify(said)).toContain('approve apr_cy always');
  expect(JSON.stringify(said)).not.toContain('apr_cy host');
  await expect(db.transaction((tx) => tx.approvals.decide(approval!, 'host', bo))).rejects.toThrow('does not offer');
});

test('it is asked for a diff, and answers', async () => {
  const asked = inspector.ask(await db.read.tickets.get('tkt_bo'), { kind: 'diff' });
  const { looks } = (await send('POST', '/looks/next')) as { looks: { id: string }[] };
  expect(looks).toMatchObject([
    { ticket: 'tkt_bo', for: { person: 'Bo', origin: 'requested' }, question: { kind: 'diff' } },
  ]);
  const sight = { patch: '+line', truncated: false };
  await send('PUT', `/looks/${looks[0]!.id}`, { sight });
  expect(await asked).toEqual(sight);
});

test("it names a branch by the Ticket's id whatever it is offered, and the Ticket keeps that name", async () => {
  await db.transaction((tx) => tx.settings.save(stringify({ people, git: { readableBranches: true } }), 'a test'));
  const old = await db.read.tickets.get('tkt_cy');
  expect(await db.transaction((tx) => tx.branches.offer(old))).toEqual(['super-agent/cy']);

  await runSql(database.url, "UPDATE tickets SET branch_name = NULL WHERE id = 'tkt_cy'");
  const names = await db.transaction((tx) => tx.branches.offer(old));
  const settle = async (branch: string) => {
    const place = { type: 'clone', folder: '/work', system: 'Linux', sandbox: 'off', branch } as const;
    await db.transaction((tx) => tx.branches.settle(old, { kind: 'prepare', names }, place));
    return db.read.branches.nameOf(old);
  };
  expect(await settle('main')).toMatch(/^super-agent\/publish-/);
  expect(await settle('super-agent/cy')).toBe('super-agent/cy');
});

test('an invitation from before the upgrade still joins it', async () => {
  expect(await send('POST', '/join', {}, 'invitation')).toMatchObject({
    name: 'desktop',
    owner: 'Bo',
    token: expect.any(String),
  });
  expect(await db.read.machines.get('desktop')).toMatchObject({ owner: bo });
});
