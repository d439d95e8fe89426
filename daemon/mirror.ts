/**
 * Commands can put anything in a clone's .git: hooks, configuration that runs programs, links and pointers to other
 * repositories. So git never sees it outside the sandbox. It sees a copy of the refs, the index and the objects.
 */
import {
  constants,
  createReadStream,
  createWriteStream,
  existsSync,
  fstatSync,
  mkdirSync,
  readdirSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Refusal } from '../domain/errors.js';
import { git, PLAIN_GIT } from './git.js';
import { openRegularFile } from './paths.js';
import type { Clone } from './places.js';

const FOLDERS = /^(refs(\/.+)?|objects(\/([\da-f]{2}|pack))?)$/;
const FILES =
  /^(HEAD|packed-refs|shallow|index|sharedindex\.\w+|refs\/.+(?<!\.lock)|objects\/([\da-f]{2}\/[\da-f]+|pack\/pack-\w+\.(pack|idx)))$/;
const MAX_FILES_LISTED = 200;

function* plainFiles(root: string, folder = ''): Generator<string> {
  // Refs before objects, so that a commit made meanwhile cannot be named without being there.
  for (const entry of readdirSync(join(root, folder), { withFileTypes: true }).sort(
    (a, b) => Number(a.name === 'objects') - Number(b.name === 'objects'),
  )) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && FOLDERS.test(path)) yield* plainFiles(root, path);
    if (entry.isFile() && FILES.test(path)) yield path;
  }
}

export interface Mirror {
  folder: string;
  /** What makes git use it. */
  env: Record<string, string>;
  git(...args: string[]): Promise<string>;
}

/** Only one mirror of a name can be in use at a time. */
export async function withMirror<T>(
  { root, source, objects }: Clone,
  use: (mirror: Mirror) => Promise<T>,
  name = 'mirror',
): Promise<T> {
  const [original, folder] = [join(root, '.git'), `${root}.${name}`];
  if (!existsSync(join(original, 'HEAD'))) throw new Refusal("the clone's .git is gone");
  await rm(folder, { recursive: true, force: true });
  try {
    const format = await git(source, ['rev-parse', '--show-object-format']);
    await git(
      dirname(folder),
      ['init', '--quiet', '--bare', '--template=', `--object-format=${format}`, folder],
      PLAIN_GIT,
    );
    writeFileSync(join(folder, 'objects', 'info', 'alternates'), objects.join('\n'));
    for (const path of plainFiles(original)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      const { fd } = openRegularFile(join(original, path), constants.O_RDONLY);
      const { mtime } = fstatSync(fd);
      await pipeline(createReadStream('', { fd }), createWriteStream(join(folder, path)));
      // By the index's time, git knows which files may have changed without showing it.
      utimesSync(join(folder, path), mtime, mtime);
    }
    const env = { ...PLAIN_GIT, GIT_DIR: folder, GIT_WORK_TREE: root };
    return await use({ folder, env, git: (...args) => git(root, args, env) });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Undefined in a repository without commits. */
export const headOf = async (mirror: Mirror): Promise<string | undefined> =>
  (await mirror.git('rev-list', '--max-count=1', '--ignore-missing', 'HEAD', '--')) || undefined;

export async function uncommittedFiles(mirror: Mirror, head: string | undefined): Promise<string[]> {
  const changed = head
    ? ['diff', '--name-only', '-z', '--no-ext-diff', '--ignore-submodules', head]
    : ['ls-files', '-z'];
  const untracked = ['ls-files', '-z', '--others', '--exclude-standard', '--directory', '--no-empty-directory'];
  const lists = [await mirror.git(...changed), await mirror.git(...untracked)];
  return lists.flatMap((list) => list.split('\0').filter(Boolean)).slice(0, MAX_FILES_LISTED);
}
