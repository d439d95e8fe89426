import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { readIfThere } from '../../runtime/files.js';
import { TOKEN, useAgent } from '../support/agent.js';
import { isAlive } from '../support/files.js';
import { MODEL_KEY } from '../support/model.js';
import { pool } from '../support/pool.js';
import { until } from '../support/wait.js';

const agent = useAgent();

test('each Ticket gets a machine of its own, which is torn down afterwards', async () => {
  const { folder, settings } = pool();
  await agent.configure(settings);
  const [one, two] = [await agent.task('one', {}, { machine: 'box' }), await agent.task('two', {}, { machine: 'box' })];
  const [first, second] = [String((await one.view()).machine), String((await two.view()).machine)];
  expect(await one.run('pwd')).toContain(join(folder, first));
  expect(await two.run('pwd')).toContain(join(folder, second));
  expect(first).not.toBe(second);
  const read = (name: string) => readIfThere(join(folder, name)) ?? '';
  for (const secret of [TOKEN, MODEL_KEY]) expect(read(`${first}/env`)).not.toContain(secret);

  await one.finish();
  await until('the teardown', () => !isAlive(Number(read(`${first}/pid`))));
  await until('the stop command', () => read('stopped'));
  expect(read('stopped')).toBe(`${first}\n`);
  expect(await two.run('echo alive')).toBe('Exit code 0.\nalive\n');
  await two.say('stop');
  await until('the other teardown', () => !isAlive(Number(read(`${second}/pid`))));
});

test.each([
  ['fails', { start: 'exit 7' }, 'its start command failed (7)'],
  ['never joins', { start: 'exec sleep 600', startTimeout: '1s' }, 'it did not join within 1 s'],
])('a machine that %s fails its Ticket, with the reason', async (name, more, reason) => {
  await agent.configure(pool(more).settings);
  const task = await agent.task(name, {}, { machine: 'box' });
  await task.becomes('failed');
  expect(await agent.allSaid(task.thread)).toEqual([expect.stringContaining(reason)]);
});
