/** Files that a person names. */
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { hasCode, messageOf, Refusal } from '../domain/errors.js';

/** npm runs scripts in the project's folder, but a relative path means the folder in which the person typed it. */
export function userPath(path: string): string {
  const typedIn =
    (/^(start|daemon)$/.test(process.env.npm_lifecycle_event ?? '') && process.env.INIT_CWD) || process.cwd();
  return resolve(typedIn, path.replace(/^~(?=$|\/)/, homedir()));
}

export const STDIN = 'standard input';

export function readText(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file === STDIN ? 0 : file));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) throw new Refusal(`There is no file ${file}; check the path.`);
    throw new Refusal(`Cannot read ${file} (${messageOf(error)}); it must be a text file saved as UTF-8.`);
  }
}
