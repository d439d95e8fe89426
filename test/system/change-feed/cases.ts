/** What must hold on the embedded database and on PostgreSQL alike. */
import { expect, jest, test } from '@jest/globals';
import express from 'express';
import { changeEvents } from '../../../api/events.js';
import { watchLiveness } from '../../../api/gateway/liveness.js';
import { daemonApp } from '../../../api/gateway/app.js';
import { daemonRoutes } from '../../../api/gateway/routes.js';
import { createInspector } from '../../../api/inspections.js';
import { FEED_TOPICS } from '../../../domain/changes.js';
import { Refusal } from '../../../domain/errors.js';
import { NO_TERMS, type Presence } from '../../../domain/machines/machines.js';
import type { Ticket } from '../../../domain/tickets/tickets.js';
import type { Database, Slice, Spaces } from '../../../store/database.js';
import { until } from '../../support/wait.js';
import { record, type TestDatabase } from './database.js';

const asIs = (text: string) => text;

async function say(tx: Slice<'threads' | 'triggers'>, text: string) {
  const { id: thread } = await tx.threads.named('web', 'dev');
  return tx.triggers.add({ thread, kind: 'request', event: 'message', author: 'Bo', role: 'member', text });
}

let versions = 0;
export const changeSettings = (db: Database, yaml = `name: Kim${++versions}`) =>
  db.transaction((tx) => tx.settings.save(yaml, 'a test'));

/** Makes the local machine online, and returns a function that sends its presence to a gateway. */
export async function presenceAt(database: TestDatabase, db: Database & { spaces: Spaces }) {
  const inspector = createInspector(db, asIs);
  database.atEnd(inspector.stop);
  const url = await database.serve(daemonApp(db.spaces, () => daemonRoutes(db, inspector)));
  await db.transaction((tx) => tx.fleet.addLocal('sam_local'));

  async function announce(presence: Partial<Presence> = {}): Promise<void> {
    const body = JSON.stringify({ terms: NO_TERMS, verdicts: [], ...presence });
    const response = await fetch(`${url}/presence`, {
      method: 'PUT',
      headers: { authorization: 'Bearer sam_local' },
      body,
    });
    expect(await response.json()).toEqual({ againInMs: expect.any(Number) });
  }

  await announce();
  return announce;
}

export function feedCases(database: TestDatabase): void {
  test("a commit sends each of its topics once and no one's words, and what is undone sends nothing", async () => {
    const [db, listener] = [await database.open(), await database.connect()];
    const payloads: unknown[] = [];
    await listener.on('notification', ({ payload }) => payloads.push(payload)).query('LISTEN changes');

    const refuse = async (tx: Slice<'problems'>) => {
      await tx.problems.set('model', 'undone');
      throw new Refusal('refused');
    };
    await expect(db.transaction(refuse)).rejects.toThrow('refused');
    await db.transaction(async (tx) => {
      for (let n = 0; n < 50; n++) await tx.attempt(() => say(tx, 'private words'));
      await expect(tx.attempt(() => refuse(tx))).rejects.toThrow('refused');
    });
    await changeSettings(db);
    await until('the last notification', () => payloads.includes('settings'));
    expect(payloads).toEqual(['messages', 'settings']);
  });

  test('every process hears of a change, and a connection that does not listen hears nothing', async () => {
    const [db, bystander] = [await database.open(), await database.connect()];
    const feeds = [await record(db.feed), await record((await database.open()).feed)];
    const overheard = jest.fn();
    await bystander.on('notification', overheard).query("INSERT INTO problems VALUES ('test', 'A problem.')");
    await bystander.query('DELETE FROM problems');
    await changeSettings(db);
    for (const { hear } of feeds) expect(await hear('settings')).toEqual(['system', 'system', 'settings']);
    expect(overheard).not.toHaveBeenCalled();
  });

  test('a Thread that falls quiet without a word counts as a change', async () => {
    const db = await database.open();
    const trigger = await db.transaction(async (tx) => {
      const said = await say(tx, 'never mind');
      await tx.deliveries.add('router', said.id);
      return said;
    });
    const { hear } = await record(db.feed);
    await db.transaction((tx) => tx.deliveries.take('router', [trigger]));
    expect(await hear('messages')).toEqual(['messages']);
  });

  test('after a crash of the database everything counts as changed, and the feed goes on', async () => {
    const db = await database.open();
    const { heard, hear } = await record(db.feed);
    const events = changeEvents(db, () => Promise.resolve());
    const stream = await fetch(`${await database.serve(express().use(events.routes))}/events`);

    await database.server().crash();
    // The stream ends, so that pages show that they are reconnecting.
    expect(await stream.text()).toMatch(/^data: \["tickets","messages","settings","system"\]\n\n/);
    heard.topics.length = 0;
    await database.server().recover();
    await hear(...FEED_TOPICS);
    await changeSettings(db);
    await hear('settings');
  });

  test('an inspection and its answer pass between two APIs', async () => {
    const [near, far] = [await database.open(), await database.open()];
    await Promise.all([record(near.feed), record(far.feed)]);
    await presenceAt(database, near);
    const [asking, gateway] = [createInspector(near, asIs), createInspector(far, asIs)];
    database.atEnd(() => [asking.stop(), gateway.stop()]);

    const take = jest.spyOn(far.read.inspections, 'take');
    const longPoll = gateway.next('local', new AbortController().signal);
    expect(await take.mock.results[0]!.value).toEqual([]);
    const due = jest.spyOn(near.read.inspections, 'due');
    const ticket = { id: 'tkt_1', machine: 'local', author: 'Bo', mandate: {} } as Ticket;
    const diff = asking.ask(ticket, { kind: 'diff' });
    const [inspection] = await longPoll;
    await gateway.answer(inspection!.id, 'local', { sight: { patch: '+one', truncated: false } });
    expect(await diff).toEqual({ patch: '+one', truncated: false });
    // An answer is also collected when the time is up, so this checks that the feed brought it.
    expect(await Promise.all(due.mock.results.map(({ value }) => value))).toContainEqual([inspection!.id]);
  });

  test('a presence takes a transaction, and counts as a change, only if it has news', async () => {
    const db = await database.open();
    const announce = await presenceAt(database, db);
    const other = await database.open();
    const { hear } = await record(other.feed);
    const transaction = jest.spyOn(db, 'transaction');
    const machine = () => db.read.machines.get('local');

    const before = await machine();
    await announce();
    expect(Number((await machine()).seenAt)).toBeGreaterThan(Number(before.seenAt));
    await changeSettings(other);
    expect(await hear('settings')).toEqual(['settings']);
    expect(transaction).toHaveBeenCalledTimes(0);

    const terms = { ...NO_TERMS, labels: ['gpu'] };
    await announce({ terms });
    await announce({ terms });
    await hear('system');
    expect(transaction).toHaveBeenCalledTimes(1);
    await announce({ terms, returning: true });
    expect(transaction).toHaveBeenCalledTimes(2);
    await other.transaction((tx) => tx.fleet.markSilentOffline(0));
    await announce({ terms });
    expect(transaction).toHaveBeenCalledTimes(3);
    expect(await machine()).toMatchObject({ state: 'online', labels: ['gpu'] });
  });

  test('liveness waits for the next deadline, and silence from before it listened does not count', async () => {
    const [db, client] = [await database.open(), await database.connect()];
    await changeSettings(db, 'machines: { offlineAfter: 1h }');
    const announce = await presenceAt(database, db);
    await client.query("UPDATE machines SET seen_at = now() - interval '1 day'");
    const state = async () => (await db.read.machines.get('local')).state;
    const timers = jest.spyOn(globalThis, 'setTimeout');
    database.atEnd(() => timers.mockRestore());

    database.atEnd(watchLiveness(db));
    await until('a timer for an hour from now', () => timers.mock.calls.some(([, ms = 0]) => ms > 3_500_000));
    expect(await state()).toBe('online');
    await changeSettings(db, 'machines: { offlineAfter: 1s }');
    await until('it to be offline', async () => (await state()) === 'offline');
    // With no machine online there is no timer, so only the feed can bring the next deadline.
    await announce();
    await until('it to be offline again', async () => (await state()) === 'offline');
  });
}
