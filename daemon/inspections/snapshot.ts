/**
 * A clone's files as a git tree, made while its commands may be running. A command can swap a folder for a link at any
 * moment, or put any path in the index. So git only names the files that differ; they are read without following links,
 * and git hashes the copies.
 */
import {
  closeSync,
  constants,
  createReadStream,
  createWriteStream,
  lstatSync,
  mkdirSync,
  readlinkSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { hasCode, Refusal } from '../../domain/errors.js';
import type { Mark } from '../../domain/machines/inspections.js';
import { privateFolder } from '../../runtime/files.js';
import { SECRET_FILES } from '../repository/changes.js';
import { git, withAlternates } from '../repository/git.js';
import { headOf, type Mirror, withMirror } from '../repository/mirror.js';
import { openRegularFile, realLocation } from '../paths.js';
import type { Clone } from '../repository/clone.js';

const MAX_FILES = 1000;
const MAX_FILE_BYTES = 10 * 1024 * 1024;
const MAX_BYTES = 100 * 1024 * 1024;
/** Keeps a command line far below the system's limit. */
const PATHS_AT_ONCE = 100;

export interface Snapshot {
  mark: Mark;
  /** Some uncommitted files are left out, for their size or number. */
  partial: boolean;
  /** Where, and with what variables, git finds the tree and the clone's commits. */
  folder: string;
  env: Record<string, string>;
}

/**
 * Git refuses to track a path with an empty part, ".", ".." or ".git". That leaves out nested repositories, which it
 * lists with a slash at the end.
 */
const isTrackable = (path: string) => path.split('/').every((part) => !/^(|\.|\.\.|\.git)$/i.test(part));

async function pathsThatDiffer(mirror: Mirror, head: string | undefined): Promise<string[]> {
  const tracked = head
    ? ['diff', '--name-only', '-z', '--no-renames', '--no-ext-diff', '--ignore-submodules', head]
    : ['ls-files', '-z'];
  const lists = [
    await mirror.git(...tracked, '--', '.', ...SECRET_FILES),
    await mirror.git('ls-files', '-z', '--others', '--exclude-standard', '--', '.', ...SECRET_FILES),
  ];
  return [...new Set(lists.flatMap((list) => list.split('\0')))].filter(isTrackable);
}

/**
 * Copies one file and returns its size, or undefined if it does not fit in `room` or may not be opened. A file that is
 * not copied for any other reason counts as deleted.
 */
async function copy(from: string, to: string, room: number): Promise<number | undefined> {
  try {
    const info = lstatSync(from);
    if (realLocation(dirname(from)) !== dirname(from) || !(info.isFile() || info.isSymbolicLink())) return 0;
    // A link among the copies is never written through.
    if (realLocation(dirname(to)) !== dirname(to)) return 0;
    mkdirSync(dirname(to), { recursive: true });
    if (info.isSymbolicLink()) {
      symlinkSync(readlinkSync(from), to);
      return 0;
    }
    const { fd, size } = openRegularFile(from, constants.O_RDONLY);
    if (size > room) return void closeSync(fd);
    const mode = info.mode & constants.S_IXUSR ? 0o700 : 0o600;
    await pipeline(createReadStream('', { fd, end: size }), createWriteStream(to, { flags: 'wx', mode }));
    return size;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return 0;
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** New objects go to `keepIn` if the tree is to be compared with a later one, and otherwise vanish with the mirror. */
export function withSnapshot<T>(
  clone: Clone,
  keepIn: string | undefined,
  use: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  async function take(mirror: Mirror): Promise<T> {
    const head = await headOf(mirror);
    const paths = await pathsThatDiffer(mirror, head);
    const folder = privateFolder(join(mirror.folder, 'copies'));
    const taken: string[] = [];
    let room = MAX_BYTES;
    for (const path of paths.slice(0, MAX_FILES)) {
      const bytes = await copy(join(clone.root, path), join(folder, path), Math.min(room, MAX_FILE_BYTES));
      if (bytes === undefined) continue;
      room -= bytes;
      taken.push(path);
    }

    const env = {
      ...mirror.env,
      GIT_WORK_TREE: folder,
      GIT_INDEX_FILE: join(mirror.folder, 'copies.index'),
      ...(keepIn && {
        GIT_OBJECT_DIRECTORY: privateFolder(keepIn),
        ...withAlternates([join(mirror.folder, 'objects')]),
      }),
    };
    await git(folder, ['read-tree', head ?? '--empty'], env);
    for (let at = 0; at < taken.length; at += PATHS_AT_ONCE) {
      const some = taken.slice(at, at + PATHS_AT_ONCE);
      await git(folder, ['update-index', '--force-remove', '--', ...some], env);
    }
    await git(folder, ['add', '--force', '--ignore-removal', '--', '.'], env);
    const tree = await git(folder, ['write-tree', '--missing-ok'], env);
    const branch = (await mirror.git('branch', '--show-current')) || undefined;
    return use({ mark: { head, branch, tree }, partial: taken.length < paths.length, folder, env });
  }
  return withMirror(clone, take, 'snapshot');
}
