/** Guards that can be taken out, to show that the checker notices. Only a copy of the build is ever changed. */
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratch } from '../support/files.js';
import type { Property } from './check.js';
import type { Part } from './plan.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface Guard {
  /** What must be violated without it, when this part is killed. */
  keeps: Property;
  against: Part;
  file: string;
  find: string;
  put: string;
}

export const GUARDS = {
  'durable-commit': {
    keeps: 'lost',
    against: 'database',
    file: 'cli/embedded/pglite.js',
    find: "'fsync=on', 'wal_sync_method=fsync'",
    put: "'synchronous_commit=off'",
  },
  'job-record': {
    keeps: 'twice',
    against: 'daemon',
    file: 'daemon/commands.js',
    find: 'new Job(bench.disk, call.ticket, call.id)',
    put: 'new Job(bench.disk, call.ticket, call.id + process.pid)',
  },
  'look-back': {
    keeps: 'doubled',
    against: 'worker',
    file: 'channels/slack/send.js',
    find: 'const again = await message.begin();',
    put: 'const again = (await message.begin()) && false;',
  },
  heartbeat: {
    keeps: 'unanswered',
    against: 'worker',
    file: 'workflow-bundle.js',
    find: "heartbeatTimeout: '6s',",
    put: '',
  },
} satisfies Record<string, Guard>;

export function patched({ file, find, put }: Guard): string {
  const pieces = readFileSync(join(ROOT, 'dist', file), 'utf8').split(find);
  if (pieces.length !== 2) {
    throw new Error(
      `dist/${file} holds "${find}" ${pieces.length - 1} times, not once. The guard has moved: bring test/chaos/guards.ts up to date.`,
    );
  }
  return pieces.join(put);
}

/** Returns the copy's command. Every run has one, since a part that restarts must not meet a build in progress. */
export function copyOfBuild(without?: Guard): string {
  const copy = scratch();
  for (const name of ['bin', 'dist', 'package.json']) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  if (without) writeFileSync(join(copy, 'dist', without.file), patched(without));
  return join(copy, 'bin/super-agent.js');
}
