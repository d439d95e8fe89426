import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { BIN, Process } from './processes.js';
import { until } from './wait.js';

/** Puts an empty embedded database in a home. Creating one takes seconds, so each run does that once and then copies it. */
export async function copyEmptyDatabase(home: string): Promise<void> {
  const root = process.env.TEST_ROOT!;
  const original = join(root, 'database');
  await until('an empty embedded database', async () => {
    if (existsSync(original)) return true;
    const command = [process.execPath, '--liftoff-only', BIN, 'database', '--create'];
    const creation = new Process(command, { cwd: root, env: { SUPER_AGENT_HOME: root } });
    if ((await creation.exited) === 0) return true;
    // Another suite may be creating it at this moment.
    if (!creation.output.includes('Another process has the database')) throw new Error(creation.output);
    return existsSync(original);
  });
  cpSync(original, join(home, 'database'), { recursive: true });
}

export const embeddedUrl = (home: string): string => `postgres://postgres@/postgres?host=${join(home, 'run')}`;
