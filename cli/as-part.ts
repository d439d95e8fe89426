import { type Environment, loadEnvironment } from '../runtime/environment.js';
import type { Part } from '../runtime/part.js';

export async function partEnvironment(): Promise<Environment> {
  const env = loadEnvironment();
  (await import('../runtime/log.js')).log.level = env.SUPER_AGENT_LOG;
  return env;
}

export async function runAsPart(start: (env: Environment) => Promise<Part>): Promise<void> {
  const env = await partEnvironment();
  await (await import('../runtime/part.js')).runPart(() => start(env), env.SUPER_AGENT_DRAIN_SECONDS);
}
