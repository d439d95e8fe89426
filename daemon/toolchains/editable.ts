/**
 * `pip install -e` and `uv sync` point the owner's Python at their checkout. In the sandbox that is out of sight, and
 * without one the tests would pass or fail on the wrong code. So the same folders of the clone go on PYTHONPATH.
 */
import { lstatSync, symlinkSync } from 'node:fs';
import { basename, delimiter, dirname, join, relative } from 'node:path';
import { privateFolder } from '../../runtime/files.js';
import { isWithin, realLocation } from '../paths.js';
import type { Clone } from '../repository/clone.js';
import { entriesOf, textOf } from './folders.js';

/** setuptools and hatch write a module that maps each package's name to its folder or file. */
const FINDER = /^(__editable__.*_finder|_editable_impl_.*)\.py$/;
const MAPPED = /['"](\w+(?:\.\w+)*)['"][:,] ['"](\/[^'"]+)['"]/g;

const sitePackages = (prefix: string) =>
  entriesOf(join(prefix, 'lib'), /^(python|pypy)\d/).map((folder) => join(folder, 'site-packages'));

/** The folder in which Python finds the module `name` at `mapped`. */
function folderFor(name: string, mapped: string, links: string): string {
  const path = basename(mapped) === '__init__.py' ? dirname(mapped) : mapped;
  const ending = `/${name.replaceAll('.', '/')}${path.endsWith('.py') ? '.py' : ''}`;
  if (path.endsWith(ending)) return path.slice(0, -ending.length);
  // The package goes by another name than its folder does.
  const link = join(links, name, ending);
  privateFolder(dirname(link));
  if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(path, link);
  return join(links, name);
}

/** `links` is a folder that commands can read and cannot change. */
export function editableVariables(prefixes: string[], clone: Clone | undefined, links: string): Record<string, string> {
  if (!clone || clone.repo) return {};
  const inClone = (given: string) => {
    const path = realLocation(given);
    // The checkout's own virtualenv is no part of the clone.
    const isProject = isWithin(clone.source, path) && !/\/site-packages(\/|$)/.test(path);
    return isProject ? [join(clone.root, relative(clone.source, path))] : [];
  };

  function foldersIn(file: string): string[] {
    if (file.endsWith('.pth')) return (textOf(file).match(/^\/.*\S/gm) ?? []).flatMap(inClone);
    const mapped = FINDER.test(basename(file)) ? [...textOf(file).matchAll(MAPPED)] : [];
    return mapped.flatMap(([, name, path]) => inClone(path!).map((each) => folderFor(name!, each, links)));
  }

  const folders = prefixes.flatMap(sitePackages).flatMap((site) => entriesOf(site, /\.(pth|py)$/).flatMap(foldersIn));
  return folders.length > 0 ? { PYTHONPATH: [...new Set(folders)].join(delimiter) } : {};
}
