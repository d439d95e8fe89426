import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { messageOf, Refusal } from '../domain/errors.js';
import { type Environment, inHome } from '../runtime/environment.js';
import { privateFolder } from '../runtime/files.js';
import { isLocked, lock } from '../runtime/lock.js';
import { endMarked } from '../runtime/marked-processes.js';
import type { Plan } from './parts.js';

const MARK_VARIABLE = 'SUPER_AGENT_PART_OF';

/** Locks the home for this process, and ends any parts that a killed instance has left running. */
export async function takeHome(env: Environment): Promise<Plan['mark']> {
  const home = env.SUPER_AGENT_HOME;
  try {
    privateFolder(home);
  } catch (error) {
    throw new Refusal(
      `Cannot use ${home} (${messageOf(error)}); set SUPER_AGENT_HOME to a folder that you can write to.`,
    );
  }
  if (lock(inHome(env, 'start.lock')) === undefined) {
    throw new Refusal(
      `Super-agent is already running in ${home}; stop it, or give this one another SUPER_AGENT_HOME and SUPER_AGENT_PORT.`,
    );
  }
  const value = createHash('sha256').update(realpathSync(home)).digest('hex').slice(0, 16);
  await endMarked(`${MARK_VARIABLE}=${value}`);
  return { [MARK_VARIABLE]: value };
}

/** Whether `start` is running in the home. */
export function isRunning(env: Environment): boolean {
  return existsSync(inHome(env, 'start.lock')) && isLocked(inHome(env, 'start.lock'));
}
