import { existsSync, fsyncSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { messageOf } from '../../domain/errors.js';
import { syncPath } from '../../runtime/files.js';
import { log } from '../../runtime/log.js';
import { noteFormat } from './format-file.js';

/** The part of Emscripten's file system that `openPglite` uses. */
interface NodeFs {
  lookupPath(
    path: string,
    options: { follow: boolean },
  ): { node: { stream_ops: { fsync?: (stream: NodeFsStream) => number } } };
}
interface NodeFsStream {
  nfd?: number;
  path: string;
}

/** The number that WASI gives to an input/output error. */
const EIO = 29;
const MOUNT_POINT = '/pglite/data';
const SETTINGS = ['fsync=on', 'wal_sync_method=fsync', 'shared_buffers=16MB', 'min_wal_size=32MB', 'max_wal_size=64MB'];

/**
 * PGlite as shipped never calls fsync, so a power cut could lose what was acknowledged. This turns it on in PostgreSQL
 * and passes the call through to the real file. It is no supported interface: the version is pinned, and a test
 * checks that the call is made.
 */
export async function openPglite(folder: string, onSync: () => void = () => {}): Promise<PGlite> {
  const startParams = [
    ...PGlite.defaultStartParams.filter((param) => param !== '-F'),
    ...SETTINGS.flatMap((setting) => ['-c', setting]),
  ];
  const db = await PGlite.create({ dataDir: folder, startParams });
  const { node } = (db.Module.FS as unknown as NodeFs).lookupPath(MOUNT_POINT, { follow: true });
  node.stream_ops.fsync = ({ nfd, path }) => {
    try {
      if (nfd === undefined) syncPath(join(folder, path.slice(MOUNT_POINT.length)));
      else fsyncSync(nfd);
    } catch (error) {
      // PGlite would swallow an exception, in the middle of a commit. An error number makes PostgreSQL abort.
      log.error({ problem: messageOf(error), path }, 'Could not sync the database to disk');
      return EIO;
    }
    onSync();
    return 0;
  };
  return db;
}

/** The folder appears only once the database in it is whole and on disk. */
export async function createPglite(folder: string): Promise<void> {
  if (existsSync(folder)) return;
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  await (await PGlite.create({ dataDir: draft })).close();
  // An empty database has nothing that would take long to migrate.
  noteFormat(draft, await (await import('../../store/migrate.js')).newestFormat());
  for (const name of readdirSync(draft, { recursive: true, encoding: 'utf8' })) syncPath(join(draft, name));
  renameSync(draft, folder);
  syncPath(dirname(folder));
}
