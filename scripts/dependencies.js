// Whether node_modules has what package-lock.json lists, whoever installed it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { digestOf, readIfThere } from './files.js';

/** The digest of the lock file that set-up has last installed. */
const STAMP = 'node_modules/.installed';
const UNFINISHED = 'unfinished';
/** npm's own record of what it has installed, which it writes last. */
const NPMS_RECORD = 'node_modules/.package-lock.json';

const packagesIn = (file) => Object.entries(JSON.parse(readFileSync(file, 'utf8')).packages).filter(([path]) => path);
const isThere = (path) => existsSync(`${path}/package.json`);

/** Undefined unless npm has finished an installation, and all of it is still there. */
function wholeInstallation() {
  if (readIfThere(STAMP) === UNFINISHED || !existsSync(NPMS_RECORD)) return undefined;
  try {
    const recorded = packagesIn(NPMS_RECORD);
    return recorded.every(([path]) => isThere(path)) ? Object.fromEntries(recorded) : undefined;
  } catch (error) {
    // npm was ended while it wrote.
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** The build tools' native parts are optional packages, one for each system. */
const isForThisSystem = ({ os, cpu, libc = ['glibc'] }) =>
  os?.includes(process.platform) && cpu?.includes(process.arch) && libc.includes('glibc');

export function isInstalled({ withDev }) {
  const wanted = packagesIn('package-lock.json').filter(([, { dev }]) => withDev || !dev);
  const required = wanted.filter(([, { optional, devOptional }]) => !optional && (withDev || !devOptional));
  if (readIfThere(STAMP) === digestOf(['package-lock.json'])) return required.every(([path]) => isThere(path));

  const installed = wholeInstallation() ?? {};
  return [...required, ...wanted.filter(([, each]) => isForThisSystem(each))].every(
    ([path, { version, integrity }]) => installed[path]?.version === version && installed[path].integrity === integrity,
  );
}

export function install(run) {
  // "ci" empties node_modules first, from which an instance may be running. "install" changes only what differs.
  const command = wholeInstallation() ? ['install', '--no-save'] : ['ci'];
  if (existsSync('node_modules')) writeFileSync(STAMP, UNFINISHED);
  // Every native part comes prebuilt, so no package needs its install script. The flags of an outer npm are inherited.
  const flags = ['--include=dev', '--include=optional', '--ignore-scripts', '--no-audit', '--global=false'];
  run('npm', ...command, ...flags, '--dry-run=false', '--prefix=.');
  writeFileSync(STAMP, digestOf(['package-lock.json']));
}
