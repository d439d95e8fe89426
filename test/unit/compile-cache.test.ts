/** The loader of the built code, in processes of its own. */
import { execFileSync } from 'node:child_process';
import { readdirSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { scratch } from '../support/files.js';

const LOADER = fileURLToPath(new URL('../../dist/cli/compile-cache.js', import.meta.url));

function program() {
  const folder = scratch({
    'main.js': `console.log(require('./word.js').word, require('./word.js') === require('./word.js'));`,
    'word.js': `exports.word = require('node:path').basename('/one');`,
  });
  const cache = join(folder, 'cache');
  const script = 'require(process.argv[1]).runCached(process.argv[2], process.argv[3])';
  const args = ['--eval', script, LOADER, join(folder, 'main.js'), cache];
  return { folder, cache, run: () => execFileSync(process.execPath, args, { encoding: 'utf8', env: {} }) };
}

test('compiled code is kept, written anew when torn, and not used for a file that has changed', () => {
  const { folder, cache, run } = program();
  const files = () => readdirSync(cache).map((name) => join(cache, name));
  const inodes = () => files().map((file) => statSync(file).ino);
  expect(run()).toBe('one true\n');
  const first = inodes();
  expect(first).toHaveLength(2);
  expect([run(), inodes()]).toEqual(['one true\n', first]);

  truncateSync(files()[0]!, 100);
  expect(run()).toBe('one true\n');
  expect(statSync(files()[0]!).size).toBeGreaterThan(100);

  // V8 itself compares only the length of the source.
  writeFileSync(join(folder, 'word.js'), `exports.word = require('node:path').basename('/two');`);
  expect(run()).toBe('two true\n');
});

test('a program runs where its cache cannot be written', () => {
  const { cache, run } = program();
  writeFileSync(cache, '');
  expect(run()).toBe('one true\n');
});
