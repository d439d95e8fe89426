/**
 * Loads the built code with what V8 compiled of it in an earlier run, which saves a third of each process's start.
 * Node can do this by itself only from version 22 on.
 */
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { cachedDataVersionTag } from 'node:v8';
import { Script } from 'node:vm';
import { threadId } from 'node:worker_threads';
import { crc32 } from 'node:zlib';

/** V8 compiles a function at its first call, so the cache is written once a file's code has been in use for a while. */
const WARM_UP_MS = 10_000;
/** V8 does not check what it is given, and would crash on a file that a power cut has torn. */
const CHECKSUM_BYTES = 4;

type Wrapper = (exports: object, require: unknown, module: object, filename: string, folder: string) => void;

/** The cache only saves time, so a missing file, a read-only installation and a full disk are no faults. */
function unlessFilesFail<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) return undefined;
    throw error;
  }
}

function readCache(file: string): Buffer | undefined {
  const stored = unlessFilesFail(() => readFileSync(file));
  if (!stored || stored.length <= CHECKSUM_BYTES) return undefined;
  const data = stored.subarray(CHECKSUM_BYTES);
  return stored.readUInt32BE() === crc32(data) ? data : undefined;
}

function writeCache(file: string, script: Script): void {
  const draft = `${file}.${process.pid}-${threadId}`;
  unlessFilesFail(() => {
    mkdirSync(dirname(file), { recursive: true });
    try {
      // The empty file shows whether the folder can be written, before any time is spent on its contents.
      writeFileSync(draft, '');
      const [checksum, data] = [Buffer.alloc(CHECKSUM_BYTES), script.createCachedData()];
      checksum.writeUInt32BE(crc32(data));
      writeFileSync(draft, Buffer.concat([checksum, data]));
      renameSync(draft, file);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}

/** Runs a CommonJS file. It and the files beside it are cached, and everything else is left to Node's `require`. */
export function runCached(entry: string, cacheFolder: string): void {
  const folder = dirname(entry);
  const nodeRequire = createRequire(entry);
  // Node applies source maps only to the files that it has loaded itself.
  if (process.sourceMapsEnabled) return void nodeRequire(entry);

  const modules = new Map<string, { exports: object }>();
  const unwritten: (() => void)[] = [];
  const writeAll = () => unwritten.splice(0).forEach((write) => write());
  process.on('exit', writeAll);

  function compile(filename: string): Wrapper {
    const source = readFileSync(filename);
    // The tag stands for V8's version and flags.
    const cache = join(cacheFolder, `${basename(filename)}.${crc32(source)}.${cachedDataVersionTag()}`);
    const cachedData = readCache(cache);
    const wrapped = `(function (exports, require, module, __filename, __dirname) {${source.toString()}\n})`;
    const script = new Script(wrapped, { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) {
      if (unwritten.length === 0) setTimeout(writeAll, WARM_UP_MS).unref();
      unwritten.push(() => writeCache(cache, script));
    }
    return script.runInThisContext() as Wrapper;
  }

  function load(filename: string): object {
    if (!modules.has(filename)) {
      const module = { exports: {} };
      modules.set(filename, module);
      try {
        compile(filename)(module.exports, require, module, filename, folder);
      } catch (error) {
        modules.delete(filename);
        throw error;
      }
    }
    return modules.get(filename)!.exports;
  }

  const require = Object.assign(
    (id: string): unknown => (id.startsWith('./') ? load(join(folder, id)) : nodeRequire(id)),
    nodeRequire,
  );
  load(entry);
}
