/** The tables of cases behind a peer's tasks and rights. test/features/peers shows each kind once through an instance. */
import { Message } from '@a2a-js/sdk';
import { ServerCallContext } from '@a2a-js/sdk/server';
import { expect, test } from '@jest/globals';
import { messageOf } from '../../domain/errors.js';
import { reposFor } from '../../domain/forge/forge.js';
import { type Machine, NO_TERMS } from '../../domain/machines/machines.js';
import { place } from '../../domain/machines/placement.js';
import type { Thread } from '../../domain/messages/triggers.js';
import { chainOf } from '../../domain/peers/chain.js';
import { isMcpOpenTo, machinesOpenTo } from '../../domain/peers/grants.js';
import { MAX_OPEN_TASKS, stateOf } from '../../domain/peers/tasks.js';
import { parseSettings } from '../../domain/settings/settings.js';
import type { Phase } from '../../domain/tickets/phase.js';
import { peerHandler } from '../../intake/peers/handler.js';
import { log } from '../../runtime/log.js';
import { message } from '../support/a2a-client.js';
import { useStore } from '../support/store.js';

const { db } = await useStore();
// Each of a hundred requests would print a line.
log.level = 'warn';

const settings = parseSettings(`
repos: [acme/web, acme/vault]
peers:
  - { name: Any, work: true }
  - { name: some, work: true, workspaces: [shop, Acme/Web], mcp: [docs] }
  - asker`);

const machine = (name: string, workspaces: string[], more: Partial<Machine> = {}): Machine => ({
  ...NO_TERMS,
  ...{ name, owner: null, knownNames: { people: {} }, pool: null, state: 'online', seenAt: null },
  abilities: ['peers', 'workspaces'],
  workspaces: workspaces.map((each) => ({ name: each, path: `/${each}` })),
  ...more,
});

const MACHINES = [
  machine('laptop', ['shop'], { owner: 'per_ada', people: 'everyone' }),
  machine('old', ['shop'], { abilities: [] }),
  machine('staff', ['shop'], { people: ['per_ada'] }),
  machine('books', ['ledger']),
  machine('build', ['ledger', 'shop']),
];

test.each<[string, object, string]>([
  ['peer_any', {}, 'books ledger'],
  ['peer_any', { machine: 'laptop' }, 'no machine "laptop" takes'],
  ['peer_any', { machine: 'old' }, 'no machine "old" takes'],
  ['peer_any', { machine: 'staff' }, 'no machine "staff" takes'],
  ['peer_some', {}, 'build shop'],
  ['peer_some', { workspace: 'web' }, 'build acme/web'],
  ['peer_some', { workspace: 'ledger' }, 'no workspace "ledger"; there are shop, acme/web'],
  ['peer_some', { workspace: 'acme/vault' }, 'no workspace "acme/vault"'],
  ['peer_some', { workspaces: ['shop', 'ledger'] }, 'no workspace "ledger"'],
  ['peer_some', { machine: 'books' }, 'no workspace'],
  ['peer_asker', {}, 'no machine takes'],
  ['peer_gone', {}, 'no machine takes'],
])('%s, asking for %j, gets: %s', (person, wanted, expected) => {
  const who = { person, name: person, origin: 'requested' } as const;
  const repos = reposFor(settings, who, { channel: 'a2a', key: '' } as Thread);
  let outcome: string;
  try {
    const placement = place(machinesOpenTo(settings, person, MACHINES), who, wanted, repos);
    outcome = `${placement.machine.name} ${placement.workspace}`;
  } catch (error) {
    outcome = messageOf(error);
  }
  expect(outcome).toContain(expected);
});

test('a peer has only the MCP servers that it is granted', () => {
  const open = (author: string) => ['docs', 'mail'].filter((server) => isMcpOpenTo(settings, author, server));
  expect(['per_ada', 'peer_some', 'peer_any', 'peer_gone'].map(open)).toEqual([['docs', 'mail'], ['docs'], [], []]);
});

test.each([
  ['peers: [{ name: x, token: sat_abc }]', 'starts with PEER_'],
  ['peers: [{ name: x, workspaces: [] }]', 'workspaces'],
  ['peers: [x, X]', 'the same name'],
])('%s is refused', (yaml, cause) => {
  expect(() => parseSettings(yaml)).toThrow(cause);
});

test.each<[Phase[], string]>([
  [[{ status: 'waiting', for: 'review' }], 'completed'],
  [[{ status: 'waiting', for: 'machine' }], 'working'],
  [[{ status: 'dropped' }], 'rejected'],
  [[{ status: 'working' }, { status: 'waiting', for: 'answer' }], 'input-required'],
  [[{ status: 'done' }, { status: 'queued' }], 'working'],
  [[{ status: 'done' }, { status: 'failed' }], 'failed'],
  [[{ status: 'done' }, { status: 'stopped' }], 'completed'],
])('a task with the Tickets %j is %s, once its last message is out', (phases, state) => {
  const progress = { phases, awaitsRouter: false, outcomes: [] };
  expect([true, false].map((isSending) => stateOf({ ...progress, isSending }))).toEqual(['working', state]);
});

test('without HTTP, a peer is taken up to its limit of open tasks, and its chain is kept', async () => {
  const [handler, context] = [peerHandler(db, 'Legal'), new ServerCallContext()];
  const configuration = { returnImmediately: true, acceptedOutputModes: [], taskPushNotificationConfig: undefined };
  const send = (more: object = {}) =>
    handler.sendMessage(
      { tenant: '', message: Message.fromJSON(message('hello', more)), configuration, metadata: undefined },
      context,
    ) as Promise<{ id: string }>;
  await expect(send()).rejects.toThrow('"Legal" is not among its peers');
  await db.transaction((tx) => tx.settings.save('peers: [legal]', 'test'));

  const first = { messageId: 'first', metadata: { hops: 2, chain: ['a', 'b'] } };
  const { id } = await send(first);
  expect(chainOf(await db.read.triggers.get(id))).toEqual(first.metadata);
  await Promise.all(Array.from({ length: MAX_OPEN_TASKS - 1 }, () => send()));
  await expect(send()).rejects.toThrow('100 open tasks, which is the limit');
  expect(await send(first)).toMatchObject({ id });
  await handler.cancelTask({ tenant: '', id, metadata: undefined }, context);
  await send();
});
