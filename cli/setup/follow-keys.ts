import { watchFile } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../domain/errors.js';
import { KEYS_FILE, OF_SERVICES } from '../../runtime/env-file.js';
import { inHome, loadEnvironment } from '../../runtime/environment.js';
import { partsOf, watchdogOf, type Plan } from '../parts.js';
import type { Supervisor } from '../supervisor.js';

const POLL_MS = 500;

/** Reads the variables of models and channels again, and returns the parts for which they have changed. */
export function replan(plan: Plan) {
  const parts = () => [...partsOf(plan), watchdogOf(plan)];
  const before = parts();
  const kept = Object.entries(plan.env).filter(([name]) => !OF_SERVICES.test(name));
  const fresh = Object.entries(loadEnvironment()).filter(([name]) => OF_SERVICES.test(name));
  plan.env = Object.fromEntries([...kept, ...fresh]) as Plan['env'];
  return parts().filter((part, index) => !isDeepStrictEqual(part, before[index]));
}

/** So that `init` in another terminal takes effect without a restart. Jobs run on meanwhile. */
export function followKeys(plan: Plan, supervisor: Supervisor, tell: (line: string) => void): void {
  const file = inHome(plan.env, KEYS_FILE);
  async function takeUp(): Promise<void> {
    const changed = replan(plan);
    if (changed.length === 0) return;
    await supervisor.renew(changed);
    tell(`${file} is applied.`);
  }
  watchFile(file, { interval: POLL_MS }, () => {
    takeUp().catch((error: unknown) => tell(`The variables are unchanged. ${messageOf(error)}`));
  });
}
