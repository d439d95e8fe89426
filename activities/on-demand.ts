/** Machines on demand: a command from settings starts a daemon for one Ticket, and it is torn down afterwards. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { execa } from 'execa';
import { messageOf } from '../domain/errors.js';
import type { Pool, Settings } from '../domain/settings/settings.js';
import { parseStoredSettings } from '../domain/settings/stored.js';
import { type Environment, inHome } from '../runtime/environment.js';
import { privateFolder } from '../runtime/files.js';
import { log } from '../runtime/log.js';
import { endMarked } from '../runtime/marked-processes.js';
import type { Database } from '../store/database.js';

type Db = Database<'fleet' | 'settings' | 'ownSettings'>;

const NAME_VARIABLE = 'SUPER_AGENT_MACHINE';
const ACTOR = 'on demand';
const POLL_MS = 250;
const STOP_TIMEOUT_MS = 120_000;

const logOf = (env: Environment, name: string) => join(privateFolder(inHome(env, 'logs')), `machine-${name}.log`);

/** The operator's own variables, such as DOCKER_HOST, and none of the server's. */
function variablesFor(env: Environment, name: string): NodeJS.ProcessEnv {
  const others = Object.entries(process.env).filter(
    ([variable]) => !(variable in env) && !variable.startsWith('SUPER_AGENT_'),
  );
  return { ...Object.fromEntries(others), [NAME_VARIABLE]: name };
}

/** Runs the start command detached, since `docker run` may last as long as the machine. Resolves only if it fails. */
async function launch(env: Environment, name: string, { start }: Pool, token: string): Promise<string> {
  const output = openSync(logOf(env, name), 'a', 0o600);
  const child = spawn('sh', ['-c', start], {
    env: { ...variablesFor(env, name), SUPER_AGENT_JOIN: token },
    stdio: ['ignore', output, output],
    detached: true,
  });
  closeSync(output);
  child.unref();
  const how = await once(child, 'exit').then(([code, signal]) => String(signal ?? code), messageOf);
  return how === '0'
    ? new Promise<never>(() => {})
    : `its start command failed (${how}); see ${logOf(env, name)} on the server`;
}

/** Starts the machine and waits for it to join. Returns the reason if it does not. */
async function start(db: Db, env: Environment, name: string, pool: Pool): Promise<string | undefined> {
  let failure: string | undefined;
  const token = await db.transaction((tx) => tx.fleet.beginStart(name, pool.startTimeout));
  if (token)
    void launch(env, name, pool, token).then(
      (why) => (failure = why),
      (error: unknown) => (failure = messageOf(error)),
    );
  for (; !failure; await Context.current().sleep(POLL_MS)) {
    const [machine] = await db.read.fleet.onDemand(name);
    if (machine?.due !== 'join') return undefined;
    if (Date.now() - Number(machine.startedAt) > pool.startTimeout) {
      return `it did not join within ${pool.startTimeout / 1000} s; see ${logOf(env, name)} on the server`;
    }
  }
  return failure;
}

async function runStop(env: Environment, name: string, stop: string): Promise<void> {
  const result = await execa('sh', ['-c', stop], {
    env: variablesFor(env, name),
    extendEnv: false,
    stdin: 'ignore',
    timeout: STOP_TIMEOUT_MS,
    reject: false,
  });
  if (result.failed)
    log.error({ machine: name, problem: result.message }, 'A stop command failed; remove the machine by hand');
}

export async function tendMachine(db: Db, env: Environment, name: string): Promise<void> {
  const [before] = await db.read.fleet.onDemand(name);
  if (!before) return;
  const poolIn = ({ machines }: Settings) => machines.onDemand.find((each) => each.name === before.pool);
  const pool = poolIn(await db.read.settings.current());
  const failure =
    before.due === 'teardown'
      ? undefined
      : pool
        ? await start(db, env, name, pool)
        : `settings no longer name "${before.pool}"`;

  // The machine is looked up again in the transaction that revokes it, because its Ticket may have resumed meanwhile.
  const ended = await db.transaction(async (tx) => {
    const [machine] = await tx.fleet.onDemand(name);
    if (machine?.due !== 'teardown' && !(machine && failure)) return undefined;
    await tx.fleet.revoke(
      name,
      ACTOR,
      failure ? `the machine could not be started: ${failure}` : 'the machine is gone',
    );
    return machine;
  });
  if (!ended) return;
  // A closed space has no kinds of machine any more, but those that it has started must still be stopped.
  const { stop } = pool ?? poolIn(parseStoredSettings(await db.read.ownSettings.text())) ?? {};
  if (ended.startedAt && stop) await runStop(env, name, stop);
  await endMarked(`${NAME_VARIABLE}=${name}`);
  if (!failure) rmSync(logOf(env, name), { force: true });
  await db.transaction((tx) => tx.fleet.markTornDown(name));
}
