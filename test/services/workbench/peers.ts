/** A peer's work in the sandbox, asked for by a client that this project did not write. */
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { Peer } from '../../support/a2a-client.js';
import { scratch } from '../../support/files.js';
import { report, tool } from '../../support/model.js';
import { Task } from '../../support/task.js';
import { until } from '../../support/wait.js';
import { agent } from './scene.js';

const SDK = 'a2a-sdk==1.4.1';
const CLIENT = fileURLToPath(new URL('a2a_client.py', import.meta.url));

/** Compiling every module ahead would take most of the time, and few of them are loaded. */
async function pythonWithSdk(): Promise<string> {
  const venv = scratch();
  const python = join(venv, 'bin', 'python');
  await execa('python3', ['-m', 'venv', '--without-pip', venv]);
  await execa('python3', ['-m', 'pip', '--python', python, 'install', '--quiet', '--no-compile', SDK]);
  return python;
}

test("the official Python SDK gets work done, whose commands get none of the machine's secrets or folders", async () => {
  const python = await pythonWithSdk();
  const lent = scratch({ 'notes.txt': 'the notes of the owner\n', key: 'a-value-for-members-only' });
  agent.setPolicy({
    read: [lent],
    env: { MOTTO: 'ours' },
    secrets: [{ name: 'DEPLOY_KEY', file: join(lent, 'key'), hosts: ['deploy.example'] }],
  });
  await agent.configure({ peers: [{ name: 'python', work: true }] });
  const { token } = await Peer.of(agent, 'python');
  const look = `echo "key=\${DEPLOY_KEY:+set} motto=$MOTTO"; cat ${lent}/notes.txt`;
  expect(await (await agent.task('look around')).run(look)).toContain('key=set motto=ours\nthe notes of the owner');

  agent.model.decide('take your time', { action: 'start' });
  const words = 'shout the fruit\n[Attached: "fruit.txt", its text follows this message]';
  agent.model.decide(`${words}\n\n[The file "fruit.txt"]\npear\n`, { action: 'start' });
  const client = execa(python, [CLIENT, `http://127.0.0.1:${agent.port}`, token]);
  const asked = until("the peer's Ticket", async () =>
    (await agent.tickets()).find(({ goal }) => String(goal).startsWith(words)),
  );
  // A client that fails ends the wait, with its error.
  await Promise.race([asked, client]);
  const { id, thread, mandate } = await asked;
  const task = new Task(agent, id, thread, mandate.trigger!);
  const path = /"([^"]*\/fruit\.txt)"/.exec(JSON.stringify((await task.next()).cards))![1];
  expect(await task.run(look)).toMatch(/key= motto=\n.*No such file/);
  await task.reply(report('question', 'How?'));
  await task.waitFor(({ text }) => text === 'In capitals.');
  await task.run(`tr a-z A-Z < ${path} > loud.txt`);
  await task.reply(tool('report', { status: 'done', text: 'Here it is.', files: ['loud.txt'] }));

  expect(JSON.parse((await client).stdout)).toEqual({
    question: ['TASK_STATE_INPUT_REQUIRED', 'How?'],
    result: ['TASK_STATE_COMPLETED', expect.stringMatching(/^Here it is\./)],
    files: { 'loud.txt': 'PEAR\n' },
    roles: ['ROLE_USER', 'ROLE_AGENT', 'ROLE_USER', 'ROLE_AGENT'],
    cancelled: ['TASK_STATE_CANCELED'],
    followed: ['TASK_STATE_CANCELED'],
    listed: ['TASK_STATE_CANCELED', 'TASK_STATE_COMPLETED'],
    errors: ['TaskNotFoundError', 'TaskNotCancelableError'],
  });
});
