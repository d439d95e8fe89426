import { existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';

const FULL_BELOW_BYTES = 1_000_000;
/** PostgreSQL writes its log in files of 16 MB, so it can fail while nearly that much is free. */
const NEARLY_FULL_BELOW_BYTES = 20_000_000;
const FULL_BELOW_FILES = 20;

/** The path itself if it exists, or else the nearest folder above it that does. */
export const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

/** The bytes that this user may still write on a path's disk. Infinity if the file system does not say. */
export function freeBytes(path: string): number {
  const { blocks, bavail, bfree, bsize, files, ffree } = statfsSync(nearestExisting(path));
  // A disk with no room for another file is as full as one with no room for another byte.
  if (files > 0 && ffree < FULL_BELOW_FILES) return 0;
  return blocks === 0 ? Infinity : (process.getuid?.() === 0 ? bfree : bavail) * bsize;
}

/** Whether there is no point in trying to write. */
export const isDiskFull = (path: string): boolean => freeBytes(path) < FULL_BELOW_BYTES;

/** Whether a lack of space is the likely cause of a store's failure. */
export const isDiskNearlyFull = (path: string): boolean => freeBytes(path) < NEARLY_FULL_BELOW_BYTES;

/**
 * Applies such a test to the disk of the embedded database or Temporal, if either is in use. Neither can be relied on to
 * report a full disk, since it may have stopped for that very reason. `start` gives its parts these variables.
 */
export function embeddedDisk(test: (path: string) => boolean): boolean {
  const { SUPER_AGENT_HOME: home, DATABASE_URL, TEMPORAL_ADDRESS } = process.env;
  return home && !(DATABASE_URL && TEMPORAL_ADDRESS) ? test(home) : false;
}
