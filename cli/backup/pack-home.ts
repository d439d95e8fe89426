/** What a backup takes from the home: all that cannot be made again, except the variables with their keys. */
import { constants, createReadStream, lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { isIrreplaceable, ticketsOn } from '../../daemon/cleanup.js';
import type { Disk } from '../../daemon/disk.js';
import { openRegularFile, realLocation } from '../../daemon/paths.js';
import { clonesOf, findWorkdir } from '../../daemon/workdir.js';
import type { HomeRecord } from '../../domain/operations/backup.js';
import { messageOf } from '../../domain/errors.js';

export const TOKEN_FILE = 'token';
/** `repos` comes after the clones, so that it has every object which they borrow. */
const KEPT = [TOKEN_FILE, 'policy.yaml', 'audit.log', 'approvals', 'skills', 'repos'];
const CACHES = ['home', 'tmp'];
/** These folders are left out, because a clone gets their content from its source again. */
const BORROWED_CONTENT = /^tickets\/[^/]+\/borrowed(-\d+)?\/(modules\/\d+\/)*(objects|large-files|answers)$/;
const CHUNK_BYTES = 1024 * 1024;

/**
 * Commands may be changing these folders, so no link is ever followed, and a file that has gone meanwhile is skipped.
 */
async function* pack(source: string, path: string, warn: (text: string) => void): AsyncGenerator<HomeRecord> {
  if (BORROWED_CONTENT.test(path)) return;
  try {
    const info = lstatSync(source, { throwIfNoEntry: false });
    if (info?.isSymbolicLink()) yield { kind: 'link', path, target: readlinkSync(source) };
    if (info?.isDirectory()) {
      yield { kind: 'folder', path };
      for (const name of readdirSync(source)) yield* pack(join(source, name), `${path}/${name}`, warn);
    }
    if (!info?.isFile()) return;
    const file = { kind: 'file', path, executable: (info.mode & constants.S_IXUSR) !== 0 } as const;
    if (info.size === 0) {
      yield { ...file, base64: '' };
      return;
    }
    const { fd } = openRegularFile(source, constants.O_RDONLY);
    for await (const chunk of createReadStream('', { fd, end: info.size - 1, highWaterMark: CHUNK_BYTES }))
      yield { ...file, base64: (chunk as Buffer).toString('base64') };
  } catch (error) {
    warn(`Left out ${source}: ${messageOf(error)}`);
  }
}

async function* packTicket(disk: Disk, ticket: string, warn: (text: string) => void): AsyncGenerator<HomeRecord> {
  const workdir = findWorkdir(disk, ticket);
  if (!workdir) return;
  const folder = disk.ticketFolder(ticket);
  const path = relative(disk.home, folder);
  // A clone that cannot be examined is kept.
  const keepsWork = await isIrreplaceable(disk, ticket, workdir).catch(() => true);
  const borrowed = clonesOf(workdir).map((_, position) => basename(disk.borrowedFolder(ticket, position)));
  const leftOut = [...CACHES, 'site.json', ...(keepsWork ? [] : ['work', ...borrowed])];
  yield { kind: 'folder', path };
  for (const name of readdirSync(folder).filter((each) => !leftOut.includes(each)))
    yield* pack(join(folder, name), `${path}/${name}`, warn);
  const record = JSON.stringify(keepsWork ? workdir : { ...workdir, cleaned: true });
  yield { kind: 'file', path: `${path}/site.json`, executable: false, base64: Buffer.from(record).toString('base64') };
}

/**
 * The disk's id is left out, so that a restored home counts as another disk: it has no record of commands that started
 * after the backup.
 */
export async function* packHome(disk: Disk, warn: (text: string) => void): AsyncGenerator<HomeRecord> {
  for (const ticket of ticketsOn(disk)) yield* packTicket(disk, ticket, warn);
  for (const name of KEPT) yield* pack(realLocation(join(disk.home, name)), name, warn);
}
