import { spawnSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { BIN } from './processes.js';
import { until } from './wait.js';

/** Puts an empty embedded database in a home. Creating one takes seconds, so each run does that once and then copies it. */
export async function copyEmptyDatabase(home: string): Promise<void> {
  const root = process.env.TEST_ROOT!;
  const original = join(root, 'database');
  await until('an empty embedded database', () => {
    if (existsSync(original)) return true;
    const command = ['--liftoff-only', BIN, 'database', '--create'];
    const { status, stderr } = spawnSync(process.execPath, command, { cwd: root, env: { SUPER_AGENT_HOME: root } });
    // Another suite may be creating it at this moment.
    if (status !== 0 && !stderr.includes('Another process has the database')) throw new Error(String(stderr));
    return status === 0;
  });
  cpSync(original, join(home, 'database'), { recursive: true });
}

export const embeddedUrl = (home: string): string => `postgres://postgres@/postgres?host=${join(home, 'run')}`;
