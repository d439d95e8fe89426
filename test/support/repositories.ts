/** Repositories as people really have them. */
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { git, repository, scratch } from './files.js';

export function commitFiles(folder: string, files: Record<string, string | Buffer>, message = 'Change'): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  git(folder, 'add', '--all');
  git(folder, 'commit', '--message', message);
  return git(folder, 'rev-parse', 'HEAD');
}

/** Three commits, each of which adds a line to a file in `app` and one in `docs`. It serves partial clones. */
export function withHistory(): string {
  const folder = repository({ 'README.md': 'Shop\n', 'app/a.txt': '1\n', 'docs/b.txt': 'b1\n', 'docs/c.txt': 'c\n' });
  commitFiles(folder, { 'app/a.txt': '1\n2\n', 'docs/b.txt': 'b1\nb2\n' }, 'Second');
  commitFiles(folder, { 'app/a.txt': '1\n2\n3\n', 'docs/b.txt': 'b1\nb2\nb3\n' }, 'Third');
  git(folder, 'config', 'uploadpack.allowFilter', 'true');
  git(folder, 'config', 'uploadpack.allowAnySHA1InWant', 'true');
  return folder;
}

export function cloneOf(upstream: string, ...options: string[]): string {
  const folder = scratch();
  git(folder, 'clone', ...options, `file://${upstream}`, '.');
  return folder;
}

export const binary = (): Buffer => randomBytes(3000);

/** Has Git LFS track `*.bin`, and commits these files. */
export function commitLargeFiles(folder: string, files: Record<string, Buffer>): string {
  git(folder, 'lfs', 'install', '--local');
  git(folder, 'lfs', 'track', '*.bin');
  return commitFiles(folder, files);
}

export function addSubmodule(folder: string, url: string, path: string): void {
  git(folder, '-c', 'protocol.file.allow=always', 'submodule', 'add', url, path);
  git(folder, '-c', 'protocol.file.allow=always', 'submodule', 'update', '--init', '--recursive');
  git(folder, 'commit', '--message', `Add ${path}`);
}
