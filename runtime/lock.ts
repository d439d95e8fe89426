import { closeSync, openSync } from 'node:fs';
import { tryLock } from 'fs-native-extensions';

/**
 * Takes the kernel's lock on a file and returns its descriptor, or undefined if someone holds it. The lock goes with
 * the last process that has the descriptor, so `kill -9` leaves nothing stale and a reused process id fools nobody.
 */
export function lock(file: string): number | undefined {
  const fd = openSync(file, 'a+', 0o600);
  if (tryLock(fd)) return fd;
  closeSync(fd);
  return undefined;
}

export function isLocked(file: string): boolean {
  const fd = lock(file);
  if (fd !== undefined) closeSync(fd);
  return fd === undefined;
}
