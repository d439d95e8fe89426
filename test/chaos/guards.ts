/** Guards that can be taken out, to show that the checker notices. Only a copy of the build is ever changed. */
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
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
  find: string;
  put: string;
}

export const GUARDS = {
  'durable-commit': {
    keeps: 'lost',
    against: 'database',
    find: '"fsync=on"',
    put: '"synchronous_commit=off"',
  },
  'job-record': {
    keeps: 'twice',
    against: 'daemon',
    find: 'Job(context.disk, call.ticket, call.id)',
    put: 'Job(context.disk, call.ticket, call.id + process.pid)',
  },
  'look-back': {
    keeps: 'doubled',
    against: 'worker',
    find: 'again ? await api.list(',
    put: 'false ? await api.list(',
  },
  heartbeat: {
    keeps: 'unanswered',
    against: 'worker',
    find: "heartbeatTimeout: '6s',",
    put: '',
  },
} satisfies Record<string, Guard>;

/** The one file of the build that holds the guard, and its code without it. */
export function patched({ find, put }: Guard): { file: string; code: string } {
  const places = readdirSync(join(ROOT, 'dist'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.js'))
    .map((file) => ({ file, pieces: readFileSync(join(ROOT, 'dist', file), 'utf8').split(find) }))
    .flatMap((place) => place.pieces.slice(1).map(() => place));
  if (places.length !== 1) {
    throw new Error(
      `dist/ holds "${find}" ${places.length} times, not once. The guard has moved: bring test/chaos/guards.ts up to date.`,
    );
  }
  return { file: places[0]!.file, code: places[0]!.pieces.join(put) };
}

/** Returns the copy's command. Every run has one, since a part that restarts must not meet a build in progress. */
export function copyOfBuild(without?: Guard): string {
  const copy = scratch();
  for (const name of ['bin', 'dist', 'package.json']) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  const patch = without && patched(without);
  if (patch) writeFileSync(join(copy, 'dist', patch.file), patch.code);
  return join(copy, 'bin/super-agent.js');
}
