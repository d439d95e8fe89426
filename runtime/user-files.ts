/** Files that a person names. */
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { hasCode, messageOf, Refusal } from '../domain/errors.js';
import { decode } from './decode.js';

/** npm runs scripts in the project's folder, but a relative path means the folder in which the person typed it. */
export function userPath(path: string): string {
  const typedIn =
    (/^(start|daemon)$/.test(process.env.npm_lifecycle_event ?? '') && process.env.INIT_CWD) || process.cwd();
  return resolve(typedIn, path.replace(/^~(?=$|\/)/, homedir()));
}

export const STDIN = 'standard input';

function readBytes(file: string): Buffer {
  try {
    return readFileSync(file === STDIN ? 0 : file);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) throw new Refusal(`There is no file ${file}; check the path.`);
    throw new Refusal(`Cannot read ${file} (${messageOf(error)}); it must be a text file saved as UTF-8.`);
  }
}

/** One wrong character could change a name or a key, so a file that cannot be read exactly is refused. */
export function readText(file: string): string {
  const { text, isSound } = decode(readBytes(file));
  if (!isSound) throw new Refusal(`Cannot read ${file}, which is not UTF-8; it must be a text file saved as UTF-8.`);
  return text;
}
