import { existsSync, realpathSync } from 'node:fs';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve, sep } from 'node:path';
import type { InputOf } from '../domain/calls.js';
import { applyEdits } from '../domain/edits.js';
import { hasCode, Refusal } from '../domain/errors.js';
import { count, head } from '../domain/text.js';
import type { Site } from './places.js';

const MAX_FILE_BYTES = 20 * 1024 * 1024;
const MAX_LINES = 2000;
const MAX_PAGE_BYTES = 50_000;
const MAX_LINE_CHARS = 4000;

const locate = ({ folder }: Site, path: string) => resolve(folder, path.replace(/^~(?=$|\/)/, homedir()));

function realLocation(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realLocation(dirname(path)), basename(path));
}

/** Guards against a slip, such as an absolute path copied from the request. It is no sandbox. */
function locateForChange(site: Site, path: string): string {
  const file = realLocation(locate(site, path));
  const isIn = (folder: string) => file.startsWith(folder + sep);
  if (site.clone && isIn(site.clone.source) && !isIn(site.clone.root)) {
    throw new Refusal(
      `${path} is in the person's own checkout, which must stay as it is. Change your copy in ${site.folder}`,
    );
  }
  return file;
}

/** Opening a pipe or a device could hang, or never end. */
async function requireRegularFile(file: string): Promise<number> {
  const info = await stat(file).catch((error: unknown) => {
    throw hasCode(error, 'ENOENT') ? new Refusal(`there is no file ${file}`) : error;
  });
  if (!info.isFile())
    throw new Refusal(`${file} is ${info.isDirectory() ? 'a folder. List it with bash' : 'not a regular file'}`);
  return info.size;
}

export async function readBytes(site: Site, path: string): Promise<Buffer> {
  const file = locate(site, path);
  const size = await requireRegularFile(file);
  if (size > MAX_FILE_BYTES)
    throw new Refusal(`${file} has ${count(size, 'byte')}, over the limit of 20 MB. Use bash (grep, sed, head)`);
  return readFile(file);
}

async function readContent(site: Site, path: string): Promise<Buffer> {
  const bytes = await readBytes(site, path);
  if (bytes.includes(0)) throw new Refusal(`${path} is binary (${count(bytes.length, 'byte')}). Inspect it with bash`);
  return bytes;
}

export async function read(site: Site, { path, offset = 1, limit = MAX_LINES }: InputOf<'read'>): Promise<string> {
  const text = new TextDecoder().decode(await readContent(site, path));
  if (text === '') return '(the file is empty)';
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const first = Math.max(1, offset);
  if (first > lines.length) throw new Refusal(`${path} has only ${count(lines.length, 'line')}`);

  const shown: string[] = [];
  let bytes = 0;
  for (const line of lines.slice(first - 1, first - 1 + Math.min(limit, MAX_LINES))) {
    const cut =
      line.length > MAX_LINE_CHARS
        ? `${head(line, MAX_LINE_CHARS)}[… this line has ${count(line.length, 'character')}; read it with bash]`
        : line;
    if ((bytes += Buffer.byteLength(cut) + 1) > MAX_PAGE_BYTES) break;
    shown.push(cut);
  }
  const last = first + shown.length - 1;
  return (
    shown.join('\n') +
    (last < lines.length ? `\n[Lines ${first} to ${last} of ${lines.length}. Read on with offset ${last + 1}.]` : '')
  );
}

export async function write(site: Site, { path, content }: InputOf<'write'>): Promise<string> {
  const file = locateForChange(site, path);
  if (existsSync(file)) await requireRegularFile(file);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, content);
  return `Wrote ${count(Buffer.byteLength(content), 'byte')} to ${path}.`;
}

export async function edit(site: Site, { path, edits }: InputOf<'edit'>): Promise<string> {
  const file = locateForChange(site, path);
  const bytes = await readContent(site, file);
  const content = bytes.toString('utf8');
  if (!bytes.equals(Buffer.from(content)))
    throw new Refusal(`${path} is not UTF-8, and editing would damage it. Change it with bash`);
  await writeFile(file, applyEdits(content, edits));
  return `Made ${count(edits.length, 'edit')} in ${path}.`;
}
