import { expect, test } from '@jest/globals';
import { SQLITE_DAMAGE } from '../../cli/embedded/temporal-file.js';
import { type PartHooks, Supervisor } from '../../cli/supervisor.js';
import { scratch } from '../support/files.js';
import { until } from '../support/wait.js';

function supervise(script: string, usesIpc: boolean, beforeStart: PartHooks['beforeStart']) {
  const supervisor = new Supervisor(
    scratch(),
    () => {},
    () => Promise.resolve(),
  );
  supervisor.setHooks('part', { beforeStart, isBroken: (output) => SQLITE_DAMAGE.test(output), advice: 'Try this.' });
  const started = supervisor.start([{ name: 'part', command: ['sh', '-c', script], env: process.env, usesIpc }]);
  return { supervisor, started };
}

test('a part that says it is broken is checked and started again', async () => {
  const script = `mkdir first && echo 'database disk image is malformed (11)' >&2; exec cat`;
  let checks = 0;
  const { supervisor, started } = supervise(script, false, () => Promise.resolve(void checks++));
  await started;
  await until('the second start', () => checks === 2);
  await supervisor.stop('part');
  expect(checks).toBe(2);
});

test.each(['database is locked (5)', 'database or disk is full (13)', 'disk I/O error (10)'])(
  '"%s" is no damage',
  (line) => {
    expect(line).not.toMatch(SQLITE_DAMAGE);
  },
);

test('a part that cannot be made ready ends the start with the cause and the advice', async () => {
  const { started } = supervise('exec cat', true, () => Promise.reject(new Error('no way')));
  await expect(started).rejects.toThrow(/keeps failing to start \(no way\).* Try this\.$/);
});
