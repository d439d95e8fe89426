import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../domain/errors.js';
import { Process } from './processes.js';

/** A file system of the test's own over a folder. It is in memory, and only commands that begin with `enter` see it. */
export async function mountSmallDisk(folder: string, megabytes: number) {
  const script = `mount -t tmpfs -o size=${megabytes}m,mode=700 small "$0" && echo mounted && exec cat`;
  const holder = new Process(['unshare', '--user', '--map-root-user', '--mount', 'sh', '-c', script, folder], {
    cwd: '/',
    env: { PATH: process.env.PATH },
  });
  await holder.printed('mounted');
  const pid = String(holder.child.pid);
  /** The way to it from outside. */
  const path = `/proc/${pid}/root${folder}`;
  const filler = join(path, 'filler');

  return {
    path,
    enter: ['nsenter', '--target', pid, '--user', '--mount', '--preserve-credentials'],

    /** Takes all the space that is left. No more than the disk's size is ever written. */
    fill(): void {
      const { blocks, bsize } = statfsSync(path);
      if (blocks * bsize !== megabytes * 2 ** 20) throw new Error(`${path} is not the small disk.`);
      try {
        writeFileSync(filler, Buffer.alloc(blocks * bsize), { flag: 'a' });
      } catch (error) {
        if (!hasCode(error, 'ENOSPC')) throw error;
      }
    },
    free: () => rmSync(filler),
    remove: () => holder.stop('SIGKILL'),
  };
}
