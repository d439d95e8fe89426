// Moves a finished build into dist/, from which an instance may be running.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { filesIn } from './files.js';

/** These are named after their contents, and a process or a browser loads each only when it first needs it. */
const LOADED_LATE = /^(cli|web\/assets)\//;

/** It may also find one that runs from another folder, which only keeps some files for longer. */
function isAnyPartRunning() {
  const { stdout } = spawnSync('ps', ['-Aww', '-o', 'command='], { encoding: 'utf8', maxBuffer: Infinity });
  return /(super-agent(\.js)?|cli\/main\.js) (start|api|worker|watchdog|daemon)\b/.test(stdout ?? '');
}

/** No file is ever missing or half written. `replaces` names what the build takes the place of, within dist/. */
export function publish(built, replaces) {
  const names = filesIn(built).map((file) => relative(built, file));
  const isNew = (name) => !existsSync(join('dist', name));
  // The files that keep their names are those that name the others, so they come last.
  for (const name of [...names.filter(isNew), ...names.filter((each) => !isNew(each))]) {
    mkdirSync(dirname(join('dist', name)), { recursive: true });
    renameSync(join(built, name), join('dist', name));
  }
  const stale = replaces
    .flatMap((path) => filesIn(join('dist', path)))
    .map((file) => relative('dist', file))
    .filter((name) => !names.includes(name));
  const inUse = stale.length > 0 && isAnyPartRunning();
  for (const name of stale) if (!(inUse && LOADED_LATE.test(name))) rmSync(join('dist', name));
}
