import { once } from 'node:events';
import { describe, expect, test } from '@jest/globals';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import express, { type RequestHandler } from 'express';
import { changeEvents } from '../../api/events.js';
import { createClient } from '../../cli/client/api.js';
import { type Changes, withChanges } from '../../cli/client/changes.js';
import { parseEnvironment } from '../../runtime/environment.js';
import { followChanges } from '../../runtime/follow-changes.js';
import { copyEmptyDatabase, embeddedUrl } from '../support/embedded.js';
import { scratch } from '../support/files.js';
import { BIN, Process } from '../support/processes.js';
import { until } from '../support/wait.js';
import { changeSettings, feedCases } from './change-feed/cases.js';
import { record, useDatabase } from './change-feed/database.js';

const database = useDatabase(async () => {
  const home = scratch();
  await copyEmptyDatabase(home);
  const options = { cwd: home, env: { SUPER_AGENT_HOME: home } };
  const spawn = () => new Process([process.execPath, '--liftoff-only', BIN, 'database'], options);
  let server = spawn();
  return {
    url: embeddedUrl(home),
    crash: () => server.stop('SIGKILL'),
    recover: () => Promise.resolve((server = spawn())),
    close: () => server.stop(),
  };
});

describe('on the embedded database', () => {
  feedCases(database);

  test('a listener that stops reading is disconnected, and holds up nobody', async () => {
    const [frozen, writer] = [await database.connect(), await database.connect()];
    await frozen.on('error', () => {}).query('LISTEN changes');
    frozen.connection.stream.pause();
    for (let n = 0; n < 8; n++)
      await writer.query("SELECT pg_notify('changes', repeat('x', 7000) || n) FROM generate_series(1, 50) n");
    const lost = once(frozen, 'error');
    frozen.connection.stream.resume();
    expect(String(await lost)).toContain('Connection terminated');
  });
});

test('a follower runs once more for all that changed during a run, and again after a failure', async () => {
  const db = await database.open();
  const { hear } = await record(db.feed);
  const runs: { resolve(): void; reject(error: Error): void }[] = [];
  const update = () => new Promise<void>((resolve, reject) => runs.push({ resolve, reject }));
  database.atEnd(
    followChanges(db.feed, { topics: ['settings'], failure: 'A failure that the test asked for', update }),
  );

  for (let n = 0; n < 3; n++) await changeSettings(db).then(() => hear('settings'));
  expect(runs).toHaveLength(1);
  runs[0]!.resolve();
  (await until('a second run', () => runs[1])).reject(new Error('not yet'));
  (await until('a third run', () => runs[2])).resolve();
  await db.transaction((tx) => tx.problems.set('test', 'Another topic.'));
  await hear('system');
  expect(runs).toHaveLength(3);
});

test('an event stream names every topic at first, then those that change, and never inspections', async () => {
  const [db, client] = [await database.open(), await database.connect()];
  await record(db.feed);
  const { routes } = changeEvents(db, () => Promise.resolve());
  const { body } = await fetch(`${await database.serve(express().use(routes))}/events`);
  const events = body!.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  const next = async (): Promise<unknown> => JSON.parse((await events.read()).value!.data);

  expect(await next()).toEqual(['tickets', 'messages', 'settings', 'system']);
  await client.query("NOTIFY changes, 'inspections'; NOTIFY changes, 'not a topic'");
  await client.query("NOTIFY changes, 'system'; NOTIFY changes, 'tickets'");
  expect(await next()).toEqual(['tickets', 'system']);
  await changeSettings(db);
  expect(await next()).toEqual(['settings']);
  await events.cancel();
});

describe('a command that follows events', () => {
  async function following(before: RequestHandler[], work: (changes: Changes) => Promise<void>) {
    const db = await database.open();
    await record(db.feed);
    const events = changeEvents(db, () => Promise.resolve());
    const url = await database.serve(express().use('/v1', ...before, events.routes));
    const client = createClient(parseEnvironment({ SUPER_AGENT_URL: url, SUPER_AGENT_TOKEN: 'a-token-for-the-test' }));
    await withChanges(client, ['settings'], work);
  }
  const fallsQuiet = (changes: Changes) => until('it to stop polling', async () => !(await changes.next(1)));

  test('waits for its own topics, and reads again when its stream has broken', async () => {
    const db = await database.open();
    const streams: express.Response[] = [];
    const note: RequestHandler = (_request, response, next) => {
      streams.push(response);
      next();
    };
    await following([note], async (changes) => {
      await fallsQuiet(changes);
      await db.transaction((tx) => tx.problems.set('test', 'Not a setting.'));
      expect(await changes.next(600)).toBe(false);
      await changeSettings(db);
      expect(await changes.next()).toBe(true);

      streams[0]!.destroy();
      expect(await changes.next()).toBe(true);
      await fallsQuiet(changes);
      expect(streams).toHaveLength(2);
    });
  });

  test.each<[string, RequestHandler]>([
    ['its token may not follow them', (_request, response) => void response.sendStatus(403)],
    ['too many streams are open', (_request, response) => void response.sendStatus(503)],
    ['a proxy holds them back', (_request, response) => response.flushHeaders()],
  ])('polls if %s', (_when, answer) =>
    following([answer], async (changes) => expect([await changes.next(), await changes.next()]).toEqual([true, true])),
  );
});
