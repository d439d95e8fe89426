// Installs dependencies and builds dist/, each only when its inputs changed. It runs before anything is installed, so
// it uses Node's own modules alone.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { install, isInstalled } from './dependencies.js';
import { digestOf, readIfThere } from './files.js';
import { takeLock } from './lock.js';
import { publish } from './publish.js';

const ASSETS = ['prompts', 'store/migrations'];
/** Beside dist/, so that the paths in source maps hold for both. */
const NEXT = 'dist.next';

function fail(message) {
  console.error(message);
  process.exit(1);
}

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19))
  fail(`Super-agent needs Node 20.19 or later; this is ${process.version}.`);

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const sources = JSON.parse(readFileSync('tsconfig.json', 'utf8')).include;
const BUILDS = [
  {
    announcement: 'Building…',
    stamp: 'dist/.built',
    inputs: ['package-lock.json', 'tsconfig.json', 'scripts', 'prompts', ...sources],
    outputs: ['cli', ...ASSETS],
    build(run) {
      for (const folder of ASSETS) cpSync(folder, join(NEXT, folder), { recursive: true });
      run(process.execPath, 'scripts/bundle.js', NEXT);
    },
  },
  {
    announcement: 'Building the dashboard…',
    stamp: 'dist/web/.built',
    // It takes only types from the rest, so a change there leaves it as it is.
    inputs: ['package-lock.json', 'web'],
    outputs: ['web'],
    build(run) {
      const options = ['--logLevel', 'warn', '--outDir', resolve(NEXT, 'web')];
      run(process.execPath, 'node_modules/vite/bin/vite.js', 'build', 'web', ...options);
    },
  },
];

// npm runs "prepare" before it packs, and after it has installed a checkout's or a git dependency's own dependencies.
const isPrepare = process.argv.includes('--prepare');
const onlyRuns = isPrepare || ['start', 'daemon'].includes(process.env.npm_lifecycle_event);

function whatIsDue() {
  const builds = BUILDS.map((each) => ({ ...each, digest: digestOf(each.inputs) })).filter(
    ({ stamp, digest }) => readIfThere(stamp) !== digest,
  );
  // Another package manager keeps no record that can be read here, and its work is not undone on the spot.
  const justInstalled =
    isPrepare && existsSync('node_modules/typescript') && !existsSync('node_modules/.package-lock.json');
  return { builds, mustInstall: !justInstalled && !isInstalled({ withDev: builds.length > 0 || !onlyRuns }) };
}

async function setUp() {
  const lock = await takeLock();
  function run(command, ...args) {
    const { status, error } = spawnSync(command, args, { stdio: ['inherit', 'inherit', 'inherit', lock] });
    if (status === 0) return;
    rmSync(NEXT, { recursive: true, force: true });
    fail(`Set-up stopped at "${command} ${args.join(' ')}". ${error?.message ?? 'See its output above.'}`);
  }

  // Whoever had the lock before may have done it all.
  const { builds, mustInstall } = whatIsDue();
  if (mustInstall) {
    console.error('Installing dependencies…');
    install(run);
  }
  for (const { announcement, stamp, digest, outputs, build } of builds) {
    console.error(announcement);
    rmSync(NEXT, { recursive: true, force: true });
    build(run);
    // The stamp is absent while the files are moved, so an interrupted step is done again.
    rmSync(stamp, { force: true });
    publish(NEXT, outputs);
    writeFileSync(stamp, digest);
    rmSync(NEXT, { recursive: true });
  }
}

const { builds, mustInstall } = whatIsDue();
if (mustInstall || builds.length > 0) await setUp();
