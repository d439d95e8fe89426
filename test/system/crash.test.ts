import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { type Agent, useAgents } from '../support/agent.js';
import { Gate, git, isAlive, repository } from '../support/files.js';
import { type Ask, bash } from '../support/model.js';
import { descendants, killTogether } from '../support/processes.js';
import type { Task } from '../support/task.js';
import { until } from '../support/wait.js';

const newAgent = useAgents({ embedded: true });

/** `start`, Temporal, the database, the API, the Temporal worker and the daemon. */
function serverProcesses({ serverPids }: Agent): number[] {
  expect(serverPids).toHaveLength(6);
  return serverPids;
}

/** Plays a Worker that waits, until its transcript holds the end of a Job. */
async function untilJobEnds(task: Task): Promise<Ask> {
  let ask = await task.next();
  while (!/Exit code|outcome is unknown/.test(JSON.stringify(ask.body.messages.slice(1))))
    ask = await task.step('Waiting.');
  return ask;
}

const occurrences = ({ body }: Ask, text: string) => JSON.stringify(body.messages.slice(1)).split(text).length - 1;

test('kill -9 of every process in mid-command, with a follow-up pending, loses and repeats nothing', async () => {
  const repo = repository({ 'a.txt': 'a' });
  const agent = await (await newAgent({ workspaces: [repo] })).start();
  const gate = new Gate();
  const task = await agent.task('survive');
  await task.reply(bash(`${gate.command}; git commit --allow-empty -qm Survived`));
  await gate.started();
  const pids = serverProcesses(agent);
  process.kill(agent.pidOf('worker'), 'SIGSTOP');
  await task.say('and mention the crash', { id: 'follow-up' });
  await killTogether(pids);

  gate.open();
  await agent.start();
  await task.say('and mention the crash', { id: 'follow-up' });
  const ask = await untilJobEnds(task);
  expect(occurrences(ask, 'and mention the crash')).toBe(1);
  expect(occurrences(ask, 'Exit code 0')).toBe(1);
  expect(await task.finish('Survived.')).toEqual([expect.stringMatching(/^Survived\./)]);
  expect(gate.starts).toHaveLength(1);
  expect(git(repo, 'log', '--format=%s', (await task.view()).branch!)).toBe('Survived\nBegin');
});

test('when the command dies too, as in a reboot, its outcome is "unknown" and it is not run again', async () => {
  const agent = await (await newAgent()).start();
  const gate = new Gate();
  const task = await agent.task('reboot');
  await task.reply(bash(gate.command));
  await gate.started();
  const start = agent.process.child.pid!;
  await killTogether([start, ...descendants(start).map(({ pid }) => pid)]);

  await agent.start();
  expect(occurrences(await untilJobEnds(task), 'outcome is unknown')).toBe(1);
  expect(gate.starts).toHaveLength(1);
});

test('a message whose signal died with Temporal is handled after the restart', async () => {
  const agent = await (await newAgent()).start();
  const pids = serverProcesses(agent);
  process.kill(agent.pidOf('temporal'), 'SIGSTOP');
  const { thread } = await agent.say('into the void');
  await killTogether(pids);
  await agent.start();
  expect(await agent.allSaid(thread)).toEqual(['ok']);
});

test('kill -9 of start alone leaves no part behind', async () => {
  const agent = await (await newAgent()).start();
  const pids = serverProcesses(agent);
  await agent.process.stop('SIGKILL');
  await until('the parts to end', () => !pids.some(isAlive));
});

test('each part that dies is restarted, while one command runs through it all', async () => {
  const agent = await (await newAgent()).start();
  const gate = new Gate();
  const task = await agent.task('persist');
  await task.reply(bash(gate.command));
  await gate.started();
  for (const part of ['daemon', 'worker', 'api', 'database', 'temporal']) {
    await killTogether([agent.pidOf(part)]);
    await agent.process.printed(`The ${part} part stopped (SIGKILL)`);
    await until('readiness', () =>
      agent.request('/readyz').then(
        ({ ok }) => ok,
        () => false,
      ),
    );
  }
  gate.open();
  expect(occurrences(await untilJobEnds(task), 'Exit code 0')).toBe(1);
  expect(await task.finish()).toEqual(['Done.']);
  expect(gate.starts).toHaveLength(1);
});

test('a machine that was away gets its stop, never starts a stopped command, and remakes a half-made clone', async () => {
  const agent = await (await newAgent({ workspaces: [repository({ 'a.txt': 'whole' })] })).start();
  const [begun, unbegun] = [new Gate(), new Gate()];
  const [early, late] = [await agent.task('early'), await agent.task('late')];
  await early.reply(bash(begun.command));
  await begun.started();
  await late.next();

  const daemon = agent.pidOf('daemon');
  process.kill(daemon, 'SIGSTOP');
  await late.reply(bash(unbegun.command));
  await until('the Job to be stored', async () => (await late.view()).jobs.length);
  await agent.say('stop all');
  const fresh = await agent.task('fresh');
  mkdirSync(join(agent.home, 'tickets', fresh.id, 'work', '.git'), { recursive: true });
  writeFileSync(join(agent.home, 'tickets', fresh.id, 'work', 'a.txt'), 'half');
  process.kill(daemon, 'SIGCONT');

  await begun.killed();
  await agent.temporal.workflow.getHandle(`ticket-${late.id}`).result();
  expect(unbegun.starts).toEqual([]);
  expect(await fresh.run('cat a.txt')).toBe('Exit code 0.\nwhole');
});
