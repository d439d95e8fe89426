/** The real set-up and real npm, on a tiny project whose packages are local files and whose build tools only copy. */
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { Gate, scratch } from '../support/files.js';
import { Process } from '../support/processes.js';

const INSTALLING = 'Installing dependencies…';
const BUILDING = 'Building…';

const VITE = `require('fs').cpSync('web', process.argv.at(-1), { recursive: true });`;
const BUNDLE = `
  import { execSync } from 'node:child_process';
  import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
  execSync(process.env.BEFORE_BUNDLING ?? 'true');
  const [folder, version] = [process.argv[2] + '/cli', readFileSync('source/version', 'utf8')];
  mkdirSync(folder);
  for (const name of ['main.js', 'chunk-' + version + '.js']) writeFileSync(folder + '/' + name, version);`;

const env = { PATH: process.env.PATH, HOME: scratch(), npm_config_offline: 'true', npm_config_audit: 'false' };
const npm = async (cwd: string, ...args: string[]) =>
  (await execa('npm', args, { cwd, env, extendEnv: false, all: true })).all;

/** What `npm start` does first. */
const begin = (cwd: string, more: object = {}) =>
  new Process([process.execPath, 'scripts/setup.js'], { cwd, env: { ...env, npm_lifecycle_event: 'start', ...more } });

async function start(cwd: string): Promise<string> {
  const setUp = begin(cwd);
  expect({ code: await setUp.exited, output: setUp.output }).toMatchObject({ code: 0 });
  return setUp.output;
}

const template = scratch({
  'package.json': JSON.stringify({
    name: 'tiny',
    type: 'module',
    scripts: { prepare: 'node scripts/setup.js --prepare' },
    dependencies: { library: 'file:library.tgz' },
    devDependencies: { vite: 'file:vite.tgz' },
  }),
  'tsconfig.json': '{ "include": ["source"] }',
  'source/version': 'one',
  'prompts/old.md': '',
  'store/migrations/1.sql': '',
  'web/index.html': '',
});

beforeAll(async () => {
  cpSync(fileURLToPath(new URL('../../scripts', import.meta.url)), join(template, 'scripts'), { recursive: true });
  writeFileSync(join(template, 'scripts/bundle.js'), BUNDLE);
  for (const name of ['library', 'vite', 'extra']) {
    const manifest = JSON.stringify({ name, version: '1.0.0' });
    const cwd = scratch({ 'package/package.json': manifest, 'package/bin/vite.js': VITE });
    await execa('tar', ['-czf', join(template, `${name}.tgz`), 'package'], { cwd });
  }
  await npm(template, 'install', '--package-lock-only', '--ignore-scripts');
});

function checkout(): string {
  const folder = scratch();
  cpSync(template, folder, { recursive: true });
  return folder;
}

/** It changes if the package is installed again. */
const birthOfLibrary = (folder: string) => statSync(join(folder, 'node_modules/library/package.json')).ctimeMs;

test.each(['ci', 'install', 'ci --ignore-scripts'])('after "npm %s", nothing is installed again', async (command) => {
  const folder = checkout();
  const output = (await npm(folder, ...command.split(' '))) + (await start(folder));
  expect(output).not.toContain(INSTALLING);
  expect(output.split(BUILDING)).toHaveLength(2);
});

test('without the build tools a finished build starts, and a change fetches only them', async () => {
  const folder = checkout();
  await npm(folder, 'ci', '--omit=dev');
  await npm(folder, 'prune', '--omit=dev');
  const born = birthOfLibrary(folder);
  expect(await start(folder)).toBe('');
  writeFileSync(join(folder, 'web/index.html'), 'new');
  expect(await start(folder)).toContain(INSTALLING);
  expect([readFileSync(join(folder, 'dist/web/index.html'), 'utf8'), birthOfLibrary(folder)]).toEqual(['new', born]);
});

test('of several starts at once, one installs and builds', async () => {
  const folder = checkout();
  const output = (await Promise.all([1, 2, 3, 4].map(() => start(folder)))).join('');
  expect([output.split(INSTALLING).length - 1, output.split(BUILDING).length - 1]).toEqual([1, 1]);
  expect(await start(folder)).toBe('');
});

test('an interrupted installation is done again, and a new lock file adds only what is new', async () => {
  const folder = checkout();
  await npm(folder, 'ci');
  for (const lost of ['.package-lock.json', 'library']) {
    for (const name of ['.installed', lost])
      rmSync(join(folder, 'node_modules', name), { recursive: true, force: true });
    expect(await start(folder)).toContain(INSTALLING);
  }
  const born = birthOfLibrary(folder);
  const upstream = checkout();
  await npm(upstream, 'install', '--package-lock-only', '--ignore-scripts', './extra.tgz');
  for (const name of ['package.json', 'package-lock.json']) cpSync(join(upstream, name), join(folder, name));
  await start(folder);
  expect([existsSync(join(folder, 'node_modules/extra')), birthOfLibrary(folder)]).toEqual([true, born]);
});

test('a killed set-up holds up the next for as long as its tool runs on, and no longer', async () => {
  const [folder, gate] = [checkout(), new Gate()];
  const killed = begin(folder, { BEFORE_BUNDLING: gate.command });
  await gate.started();
  killed.child.kill('SIGKILL');
  const next = begin(folder);
  await next.printed('Waiting for another set-up');
  expect(next.output).not.toContain(BUILDING);
  gate.open();
  expect(await next.exited).toBe(0);
  expect(readdirSync(join(folder, 'dist/.lock'))).toEqual([]);
});

test('a running instance keeps its code through a failed build and a good one', async () => {
  const folder = checkout();
  await start(folder);
  writeFileSync(join(folder, 'super-agent.js'), 'process.stdin.resume();');
  const instance = new Process([process.execPath, 'super-agent.js', 'start'], { cwd: folder, env });
  const read = (name: string) => readFileSync(join(folder, 'dist/cli', name), 'utf8');
  try {
    writeFileSync(join(folder, 'source/version'), 'two');
    rmSync(join(folder, 'prompts/old.md'));
    expect(await begin(folder, { BEFORE_BUNDLING: 'false' }).exited).toBe(1);
    expect(read('main.js')).toBe('one');
    await start(folder);
    expect(['main.js', 'chunk-one.js', 'chunk-two.js'].map(read)).toEqual(['two', 'one', 'two']);
    expect(existsSync(join(folder, 'dist/prompts/old.md'))).toBe(false);
  } finally {
    await instance.stop();
  }
});
