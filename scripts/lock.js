// Lets one set-up at a time work in this checkout. Node has no file locks of its own, so each contender holds a named
// pipe open. The kernel knows whether a pipe has a reader, so a killed holder leaves nothing that others wait for.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, constants, mkdirSync, openSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const LOCK_FOLDER = 'dist/.lock';
const { O_NONBLOCK, O_RDONLY, O_WRONLY } = constants;

function isHeld(pipe) {
  try {
    closeSync(openSync(pipe, O_WRONLY | O_NONBLOCK));
    return true;
  } catch (error) {
    if (error.code === 'ENXIO') rmSync(pipe, { force: true });
    else if (error.code !== 'ENOENT') throw error;
    return false;
  }
}

/** Returns a descriptor. A child that inherits it keeps the lock, even if this process is killed. */
export async function takeLock() {
  mkdirSync(LOCK_FOLDER, { recursive: true });
  const waiting = join(LOCK_FOLDER, randomUUID());
  const claiming = `${waiting}.claim`;
  if (spawnSync('mkfifo', [waiting]).status !== 0) {
    console.error('This disk has no named pipes, so do not start twice at once while this is being set up.');
    return 'ignore';
  }
  const descriptor = openSync(waiting, O_RDONLY | O_NONBLOCK);
  process.on('exit', () => [waiting, claiming].forEach((pipe) => rmSync(pipe, { force: true })));

  for (let attempt = 0; ; attempt++) {
    // Each claims before it looks, so of two that come at once at least one sees the other.
    renameSync(waiting, claiming);
    const pipes = readdirSync(LOCK_FOLDER).map((name) => join(LOCK_FOLDER, name));
    if (!pipes.some((pipe) => pipe.endsWith('.claim') && pipe !== claiming && isHeld(pipe))) return descriptor;
    renameSync(claiming, waiting);
    if (attempt === 0) console.error('Waiting for another set-up in this folder…');
    await sleep(100 + Math.random() * 200);
  }
}
