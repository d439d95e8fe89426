/** What `start` does about a full disk. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isDiskFull, isDiskNearlyFull } from '../runtime/disk-space.js';

/** No file system announces a change of its free space. */
const POLL_MS = 1000;

export const describeFullDisk = (home: string): string => `The disk of ${home} is full. Free some space on it`;

export async function waitForDiskSpace(home: string): Promise<void> {
  if (!isDiskFull(home)) return;
  console.log(`${describeFullDisk(home)}, and Super-agent starts by itself.`);
  while (isDiskFull(home)) await sleep(POLL_MS);
}

/** Tells the operator when the disk fills and when it has room again. A few freed bytes do not count as room. */
export function watchDiskSpace(home: string, tell: (line: string) => void, onRoom: () => void): void {
  let wasFull = false;
  setInterval(() => {
    const isFull = wasFull ? isDiskNearlyFull(home) : isDiskFull(home);
    if (isFull === wasFull) return;
    wasFull = isFull;
    if (isFull) return tell(`${describeFullDisk(home)}, and work goes on by itself.`);
    tell(`The disk of ${home} has room again.`);
    onRoom();
  }, POLL_MS).unref();
}
