/** One backup of a busy embedded instance, restored into PostgreSQL and into another embedded home. */
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { DateTime } from 'luxon';
import { branchOf } from '../../domain/forge/forge.js';
import { Organisation } from '../features/spaces/organisation.js';
import { Agent, PEOPLE, TOKEN, useAgents } from '../support/agent.js';
import { Gate, git, PIXEL, repository, scratch } from '../support/files.js';
import { addHistory, withSql } from '../support/history.js';
import { type Ask, bash, report } from '../support/model.js';
import { startPostgres } from '../support/postgres.js';
import { Task } from '../support/task.js';
import { until } from '../support/wait.js';
import { testStatesOfSpaces } from './backup/spaces.js';

const newAgent = useAgents();
const repo = repository({ 'a.txt': 'broken' });
const api = repository({ 'api.txt': 'red' });
const file = join(scratch(), 'all.backup.gz');
const [gate, lateGate] = [new Gate(), new Gate()];
let postgres: Awaited<ReturnType<typeof startPostgres>>;
let old: Agent;
let restored: Agent;
let tasks: Record<'working' | 'asking' | 'ended' | 'late', Task>;
let reminder: { id: string; thread: string };
let routine: string;
let inLegal: { task: Task; routine: string };

const settings = {
  people: [...PEOPLE, { name: 'Cyril', role: 'owner' }],
  spaces: [
    { name: 'shop', people: ['Ada', 'Bo'] },
    { name: 'legal', people: ['Cyril'] },
  ],
};
const AS_CYRIL = { space: 'legal', author: 'Cyril' };

async function schedule(text: string, decision: object, more: object = {}) {
  old.model.decide(text, { action: 'schedule', ...decision });
  const { trigger, thread } = await old.say(text, more);
  return { id: /rtn_\w+/.exec(await old.recorded(trigger, 'scheduled'))![0], thread };
}

async function untilUnknown(task: Task): Promise<Ask> {
  let ask = await task.next();
  while (!JSON.stringify(ask.body.messages.slice(1)).includes('outcome is unknown')) ask = await task.step('Waiting.');
  return ask;
}

const hasSchedule = ({ temporal }: Agent, id: string) =>
  until('the Schedule', () =>
    temporal.schedule
      .getHandle(id)
      .describe()
      .then(Boolean, () => false),
  );

async function finishesTheLease(agent: Agent): Promise<void> {
  const { id, thread, trigger } = inLegal.task;
  const task = new Task(agent, id, thread, trigger);
  expect(JSON.stringify((await task.next()).body)).toContain('read the lease');
  expect(await task.finish('It runs until May.')).toEqual([expect.stringContaining('It runs until May.')]);
}

const rowsIn = (backup: string) =>
  gunzipSync(readFileSync(backup))
    .toString()
    .split('\n')
    .filter((line) => line.startsWith('{"kind":"rows"'))
    .map((line) => JSON.parse(line) as { table: string; rows: string[][] })
    .flatMap(({ table, rows }) => rows.map((row) => JSON.stringify([table, row])));

beforeAll(async () => {
  [postgres, old] = await Promise.all([
    startPostgres(),
    new Agent({ embedded: true, workspaces: [repo, api], settings }).prepare(),
  ]);
  writeFileSync(join(old.home, 'token'), TOKEN);
  await old.start();
  await addHistory(old, 500);
  await old.request('/v1/images', { method: 'POST', body: PIXEL });
  tasks = {
    working: await old.task('fix a'),
    asking: await old.task('ask me', {}, { workspaces: [basename(repo), basename(api)] }),
    ended: await old.task('add b'),
    late: await old.task('deploy'),
  };
  await tasks.ended.run('echo b > b.txt; git add .; git commit -qm B');
  await tasks.ended.finish();
  await tasks.asking.run(`echo blue > ../${basename(api)}/api.txt`);
  await tasks.asking.reply(report('question', 'Red or blue? \u0000 "ünï\\" 🙂'));
  await tasks.asking.becomes('waiting');
  await tasks.working.run('echo half > a.txt; git commit -qam Half; echo "echo ran" > go; chmod +x go; ln -s go link');
  await tasks.working.reply(bash(gate.command));
  await gate.started();
  reminder = await schedule('remind me', { at: `${DateTime.now().year + 1}-07-01T15:00`, reminder: 'renew it' });
  routine = (await schedule('every year', { cron: '0 9 29 2 *', goal: 'leap' })).id;
  await until('Temporal to know', async () => (await withSql(old, 'SELECT FROM routines WHERE synced')).length === 2);
  inLegal = {
    task: await new Organisation(old).task('Ada', 'read the lease', AS_CYRIL),
    routine: (await schedule('every leap day', { cron: '0 9 29 2 *', goal: 'docket' }, AS_CYRIL)).id,
  };
  await inLegal.task.next();
  await until(
    'Temporal to know',
    async () => (await withSql(old, 'SELECT FROM space_legal.routines WHERE synced')).length,
  );

  // The backup has this command as not yet taken up, and the old instance then starts it.
  await tasks.late.next();
  process.kill(old.pidOf('daemon'), 'SIGSTOP');
  await tasks.late.reply(bash(lateGate.command));
  await until('its Job', async () => (await tasks.late.view()).jobs.length);
  const { code, output } = await old.cli(['backup', file, '--json']);
  process.kill(old.pidOf('daemon'), 'SIGCONT');
  await lateGate.started();
  expect([code, JSON.parse(output)]).toEqual([0, expect.objectContaining({ file, warnings: [] })]);
  restored = await new Agent({
    workspaces: [repo, api],
    settings,
    env: { DATABASE_URL: postgres.url, SUPER_AGENT_TOKEN: undefined },
  }).prepare();
}, 240_000);
afterAll(async () => {
  await Promise.all([old.close(), restored.close()]);
  await postgres.close();
});

test('a backup is private, and replaces no file', async () => {
  expect(statSync(file).mode & 0o077).toBe(0);
  expect(await old.cli(['backup', file])).toEqual({ code: 1, output: expect.stringContaining('exists already') });
});

test('a damaged file, a newer format and a running instance are refused, and nothing changes', async () => {
  const whole = readFileSync(file);
  const text = gunzipSync(whole).toString();
  const flipped = Buffer.from(whole);
  flipped[whole.length - 6]! ^= 1;
  const folder = scratch({
    cut: whole.subarray(0, whole.length >> 1),
    flipped,
    endless: gzipSync(text.replace('{"kind":"end"}\n', '')),
    empty: '',
    other: 'people: []',
    newer: gzipSync(text.replace(/"format":\d+/, '"format":999')),
  });
  const home = join(scratch(), 'home');
  const refuses = async (name: string) =>
    expect(await old.cli(['restore', join(folder, name)], { env: { SUPER_AGENT_HOME: home } })).toEqual({
      code: 1,
      output: expect.stringContaining(name === 'newer' ? 'format 999, from a newer' : `${name} is damaged`),
    });
  await Promise.all(readdirSync(folder).map(refuses));
  expect(existsSync(home)).toBe(false);
  expect(await old.cli(['restore', file])).toEqual({ code: 1, output: expect.stringContaining('already running') });
});

test('the export of a space opens as an instance of its own, in which its work goes on', async () => {
  const exported = join(scratch(), 'legal.backup.gz');
  expect((await old.cli(['space', 'export', 'legal', exported])).code).toBe(0);
  expect(gunzipSync(readFileSync(exported)).toString()).not.toMatch(
    /"Bo"|shop|fix a|PRIVATE KEY|"table":"tokens"|"path"/,
  );
  const alone = await newAgent();
  expect(await alone.cli(['restore', exported])).toEqual({ code: 0, output: expect.stringContaining('1 open Ticket') });
  alone.process = alone.spawn(['start', '--sandbox', 'off', '--no-watchdog']);
  await alone.process.printed('Super-agent is running');
  expect(await alone.list('/spaces')).toEqual([]);
  expect(await alone.api('GET', '/settings')).toMatchObject({ yaml: expect.stringContaining('Cyril') });
  await hasSchedule(alone, inLegal.routine);
  await finishesTheLease(alone);
});

test('restored into PostgreSQL under an empty Temporal, everything goes on and no command starts twice', async () => {
  await old.process.stop();
  rmSync(join(old.home, 'tickets'), { recursive: true });
  expect(await restored.cli(['restore', file])).toEqual({ code: 0, output: expect.stringContaining('4 open Tickets') });
  await withSql(
    restored,
    `UPDATE routines SET timing = '{"at":"2020-01-01T00:00:00Z","timezone":"UTC"}' WHERE id = '${reminder.id}'`,
  );
  await restored.start();
  const [working, asking, ended, late] = [tasks.working, tasks.asking, tasks.ended, tasks.late].map(
    ({ id, thread, trigger }) => new Task(restored, id, thread, trigger),
  ) as [Task, Task, Task, Task];

  await untilUnknown(late);
  const ask = await untilUnknown(working);
  expect(JSON.stringify(ask.body)).toContain(`Your folder is ${restored.home}/tickets/${working.id}/work.`);
  expect(await working.run('./link; git log --format=%s; rm go link; echo fixed > a.txt; git commit -qam Fix')).toMatch(
    /ran\nHalf\nBegin/,
  );
  await working.finish('Fixed.');
  expect(git(repo, 'show', `${(await working.view()).branch}:a.txt`)).toBe('fixed');
  expect([gate.starts.length, lateGate.starts.length]).toEqual([1, 1]);

  expect(JSON.stringify((await asking.view()).workspaces)).not.toContain(old.home);
  await asking.say('Blue.');
  expect(JSON.stringify((await asking.next()).body)).toMatch(/Red or blue.*Blue\./);
  await asking.run(`git -C ../${basename(api)} commit -qam Blue`);
  expect(await asking.finish('Blue it is.')).toEqual([
    expect.stringContaining('"ünï\\" 🙂'),
    expect.stringMatching(/^Blue it is\./),
  ]);
  expect(git(api, 'show', `${branchOf(asking.id)}:api.txt`)).toBe('blue');
  await ended.say('And what is in it?');
  expect(await ended.run('cat b.txt')).toMatch(/\nb$/m);
  await ended.finish();

  await restored.hears(reminder.thread, 'Reminder: renew it');
  await hasSchedule(restored, routine);
  await hasSchedule(restored, `legal:${inLegal.routine}`);
  await finishesTheLease(restored);
  expect(restored.model.violations).toEqual([]);
  await restored.process.stop();
  expect(await restored.cli(['restore', file])).toEqual({ code: 1, output: expect.stringContaining('holds data') });
});

test('from PostgreSQL back into an embedded home, and out of that while it is stopped, every row is the same', async () => {
  const [first, second] = [join(scratch(), 'first'), join(scratch(), 'second')];
  expect((await restored.cli(['backup', first, '--database-only'])).code).toBe(0);
  const env = { SUPER_AGENT_HOME: join(scratch(), 'home') };
  expect((await old.cli(['restore', first], { env })).code).toBe(0);
  expect((await old.cli(['backup', second], { env })).code).toBe(0);

  // A restore brings these two tables up to date, and each server writes times in its own zone.
  const comparable = (backup: string) =>
    rowsIn(backup)
      .filter((row) => !/^\["(tickets|routines)"/.test(row))
      .map((row) => row.replace(/\d{4}-\d\d-\d\d [\d:.]+[+-][\d:]+/g, (time) => String(Date.parse(time))))
      .sort();
  expect(comparable(first).length).toBeGreaterThan(1000);
  expect(comparable(second)).toEqual(comparable(first));
  expect(rowsIn(second).join()).toContain(PIXEL.toString('hex'));
});

testStatesOfSpaces();
