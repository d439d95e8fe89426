import { realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { Refusal } from '../domain/errors.js';
import type { Workspace } from '../domain/machines/machines.js';

/** A workspace is named after its folder, or by its whole path where two folders share a name. */
export function describeWorkspaces(folders: string[]): Workspace[] {
  for (const folder of folders) {
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Refusal(`The workspace ${folder} is not a folder; give --workspace one that exists.`);
    }
  }
  const paths = [...new Set(folders.map((folder) => realpathSync.native(folder)))];
  const isUnique = (name: string) => name !== '' && paths.filter((path) => basename(path) === name).length === 1;
  return paths.map((path) => ({ name: isUnique(basename(path)) ? basename(path) : path, path }));
}
