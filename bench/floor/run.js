// What Temporal alone takes, with activities that do nothing: `node run.js <address> <runs>` prints timings as JSON.
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';

const [address, runs] = [process.argv[2], Number(process.argv[3])];
const BETWEEN_SIGNALS_MS = 60;

Runtime.install({ logger: new DefaultLogger('ERROR') });
const marks = new EventEmitter();
const activities = { mark: async () => void marks.emit('mark', performance.now()), nothing: async () => {} };
const connection = await NativeConnection.connect({ address });
const workflowsPath = fileURLToPath(new URL('./workflow.js', import.meta.url));
const first = await Worker.create({ connection, taskQueue: 'floor', activities, workflowsPath });
const second = await Worker.create({ connection, taskQueue: 'floor-machine', activities });
const { workflow } = new Client({ connection: await Connection.connect({ address }) });
const options = (...args) => ({ taskQueue: 'floor', workflowId: crypto.randomUUID(), args });

async function steps(secondQueue) {
  const times = [];
  marks.on('mark', (at) => times.push(at));
  await workflow.execute('steps', options(runs + 1, secondQueue));
  marks.removeAllListeners();
  return times.slice(1).map((at, n) => at - times[n]);
}

async function signals() {
  const handle = await workflow.start('signals', options(runs));
  const millis = [];
  while (millis.length < runs) {
    await sleep(BETWEEN_SIGNALS_MS);
    const began = performance.now();
    const [[at]] = await Promise.all([once(marks, 'mark'), handle.signal('wake')]);
    millis.push(at - began);
  }
  return millis;
}

const timings = await second.runUntil(() =>
  first.runUntil(async () => {
    await steps('floor');
    return { oneQueue: await steps('floor'), twoQueues: await steps('floor-machine'), signals: await signals() };
  }),
);
process.stdout.write(JSON.stringify(timings), () => process.exit());
