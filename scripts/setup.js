// Installs dependencies and builds dist/, each only when its inputs changed. It runs before anything is installed, so
// it uses Node's own modules alone.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ASSETS = ['prompts', 'store/migrations'];

function fail(message) {
  console.error(message);
  process.exit(1);
}

function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit' });
  if (status !== 0)
    fail(`Set-up stopped at "${command} ${args.join(' ')}". ${error?.message ?? 'See its output above.'}`);
}

function filesIn(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesIn(join(path, name)));
}

/** The stamp is written last, so an interrupted step is done again. */
function whenChanged(stamp, inputs, announcement, action) {
  const hash = createHash('sha256');
  for (const file of inputs.flatMap(filesIn)) hash.update(file).update(readFileSync(file));
  const digest = hash.digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  console.error(announcement);
  action();
  writeFileSync(stamp, digest);
}

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19))
  fail(`Super-agent needs Node 20.19 or later; this is ${process.version}.`);

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

// npm runs "prepare" before it packs, and after it has installed a checkout's or a git dependency's own dependencies.
const justInstalled = process.argv.includes('--prepare') && existsSync('node_modules/typescript');
if (!justInstalled) {
  whenChanged('node_modules/.installed', ['package-lock.json'], 'Installing dependencies…', () =>
    // Every native part comes prebuilt, so no package needs its install script. A global install's flags are inherited.
    run('npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--global=false', '--prefix=.'),
  );
}

const sources = JSON.parse(readFileSync('tsconfig.json', 'utf8')).include;
whenChanged(
  'dist/.built',
  ['package-lock.json', 'tsconfig.json', 'scripts', 'prompts', ...sources],
  'Building…',
  () => {
    for (const name of existsSync('dist') ? readdirSync('dist') : [])
      if (name !== 'web') rmSync(join('dist', name), { recursive: true });
    for (const folder of ASSETS) cpSync(folder, join('dist', folder), { recursive: true });
    run(process.execPath, 'scripts/bundle.js');
  },
);

// It takes only types from the rest, so a change there leaves it as it is.
whenChanged('dist/web/.built', ['package-lock.json', 'web'], 'Building the dashboard…', () =>
  run(process.execPath, 'node_modules/vite/bin/vite.js', 'build', 'web', '--logLevel', 'warn'),
);
