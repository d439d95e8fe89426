import { basename } from 'node:path';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { Refusal } from '../../domain/errors.js';
import { LOCAL_MACHINE } from '../../domain/machines/machines.js';
import type { Environment } from '../../runtime/environment.js';
import { createClient, POLL_MS } from '../client/api.js';
import { send } from '../client/send.js';
import { whyNotReady } from '../client/survey.js';
import { ownCommand } from '../parts.js';

/** A first start may have to fetch Temporal. */
const PATIENCE_MS = 600_000;
const LIVE_PATIENCE_MS = 60_000;
const ANSWER_MS = 5000;

async function requireReady(env: Environment, folder: string | undefined): Promise<void> {
  const why = await whyNotReady(env, ANSWER_MS);
  if (why) throw new Refusal(why);
  const local = (await createClient(env).machines()).items.find(({ name }) => name === LOCAL_MACHINE);
  const offers = !folder || local?.workspaces.some((name) => [folder, basename(folder)].includes(name));
  if (local?.state !== 'online' || !offers)
    throw new Refusal('The local machine is not ready; run "super-agent doctor".');
}

/** Starts the instance in this terminal if it is not running, and then stays until that is stopped. */
export async function runFirstTask(
  env: Environment,
  task: string,
  { live, folder }: { live: boolean; folder?: string },
) {
  async function sendOnceReady(maxRetryTime: number): Promise<void> {
    await pRetry(() => requireReady(env, folder), { forever: true, minTimeout: POLL_MS, factor: 1, maxRetryTime });
    await send(createClient(env), [task], { wait: true });
  }
  if (live) return sendOnceReady(LIVE_PATIENCE_MS);

  const [program = '', ...args] = ownCommand('start');
  const instance = execa(program, args, { stdio: 'inherit', reject: false });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => instance.kill(signal));
  const ended = instance.then(({ exitCode = 1 }) => void (process.exitCode = exitCode));
  const answered = sendOnceReady(PATIENCE_MS).then(() => console.log('\nIt runs on until Ctrl-C.'));
  await Promise.race([ended, answered.then(() => ended)]);
}
