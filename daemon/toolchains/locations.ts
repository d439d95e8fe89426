/** What a command must be able to read for the machine's tools to work. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { inheritedEnvironment } from '../environment.js';
import { isWithin, realLocation } from '../paths.js';
import { entriesOf, textOf } from './folders.js';

const EVERYTHING = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/libx32',
  '/etc',
  '/opt',
  '/nix/store',
  '/snap',
];
const MORE_SYSTEM = ['/var/lib/dpkg', '/var/lib/ca-certificates', '/var/cache/fontconfig'];
const MACOS = [
  '/System/Library',
  '/System/Cryptexes',
  '/System/Volumes/Preboot',
  '/Library',
  '/Applications',
  '/var/db',
  '/var/select',
];
const HOMEBREW = ['/opt/homebrew', '/usr/local', '/home/linuxbrew/.linuxbrew'];

const inHome = (path: string) => join(homedir(), path);
const inData = (path: string) => join(process.env.XDG_DATA_HOME || inHome('.local/share'), path);

/** A command has a home of its own, so tools that look in the owner's are told where that is. */
const byVariable = () => ({
  RUSTUP_HOME: inHome('.rustup'),
  PYENV_ROOT: inHome('.pyenv'),
  RBENV_ROOT: inHome('.rbenv'),
  NVM_DIR: inHome('.nvm'),
  VOLTA_HOME: inHome('.volta'),
  ASDF_DATA_DIR: inHome('.asdf'),
  MISE_DATA_DIR: inData('mise'),
  UV_PYTHON_INSTALL_DIR: inData('uv/python'),
});
/** Links on the PATH lead into these. */
const linkedTo = () => [
  ...['.sdkman/candidates', '.local/pipx/venvs', '.local/pipx/shared', '.fnm', '.pixi/envs'].map(inHome),
  ...['pipx', 'fnm', 'pypoetry/venv'].flatMap((each) => [inData(each), inHome(`Library/Application Support/${each}`)]),
  inData('uv/tools'),
];
const NAMES_A_PATH =
  /^((JAVA|ANDROID|MAVEN|PNPM)_HOME|GOROOT|DOTNET_ROOT|ASDF_DIR|UV_TOOL_DIR|HOMEBREW_CELLAR|(CONDA|MAMBA)_EXE)$/;
const NAMES_AUTHORITIES = /^(SSL_CERT_\w+|\w+_CA_(CERTS|BUNDLE)|\w+_CAINFO|PIP_CERT)$/;
/**
 * The folders beside a `bin` that commands may read. Its whole parent is not opened, because that may be ~/.local or
 * ~/.cargo, with their credentials.
 */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include'];
/**
 * What else commands may read in a virtualenv. The whole of it is not opened, because `python -m venv .` makes a
 * project's own folder a virtualenv.
 */
const IN_A_VIRTUALENV = ['pyvenv.cfg', 'share', 'etc/jupyter'];

export const isVirtualenv = (prefix: string): boolean => existsSync(join(prefix, 'pyvenv.cfg'));
export const isConda = (prefix: string): boolean => existsSync(join(prefix, 'conda-meta'));

/** A virtualenv holds only packages. Its Python and the standard library are where it was made from. */
function basesOf(prefix: string): string[] {
  const named = /^home\s*=\s*(\/.*?)\s*$/m.exec(textOf(join(prefix, 'pyvenv.cfg')))?.[1];
  const bases = named ? [named, dirname(realLocation(join(prefix, 'bin', 'python')))] : [];
  // A Ticket that works in place can rewrite its folder's pyvenv.cfg, so only a `bin` folder with a Python in it is
  // accepted.
  return bases
    .map(realLocation)
    .filter((folder) => basename(folder) === 'bin' && entriesOf(folder, /^(python|pypy)/).length > 0);
}

function managerFolders(): Record<string, string> {
  const entries = Object.entries(byVariable()).map(([name, usual]) => [name, process.env[name] || usual] as const);
  return Object.fromEntries(
    entries.flatMap(([name, folder]) => (existsSync(folder) ? [[name, realLocation(folder)]] : [])),
  );
}

export interface Toolchains {
  /** The paths that commands may read. */
  paths: string[];
  /** Each folder that has a `bin` with programs, whether they are on the PATH or behind a shim. */
  prefixes: string[];
  homebrew: string[];
}

/** A link that leads out of a folder in `changeable` is not followed, since a command may have made it. */
export function findToolchains(changeable: string[] = []): Toolchains {
  const leadsOut = (path: string) =>
    changeable.some((root) => isWithin(root, path) && !isWithin(root, realLocation(path)));
  const present = (paths: (string | undefined)[]) =>
    [...new Set(paths)].flatMap((path) => (path?.startsWith('/') && existsSync(path) && !leadsOut(path) ? path : []));
  const env = inheritedEnvironment();
  const managers = managerFolders();
  const inside = (name: string, path: string) => (managers[name] ? entriesOf(join(managers[name], path)) : []);
  const own = present([
    ...env.PATH!.split(delimiter),
    dirname(process.execPath),
    ...[env.VIRTUAL_ENV, env.CONDA_PREFIX].map((prefix) => prefix && join(prefix, 'bin')),
    env.CONDA_EXE && dirname(env.CONDA_EXE),
  ]).map(realLocation);
  const programs = present([...own, ...own.map((folder) => dirname(folder)).flatMap(basesOf)]);
  const prefixes = present(programs.map((folder) => (/^(conda)?bin$/.test(basename(folder)) ? dirname(folder) : '')));
  const conda = [
    ...prefixes.filter(isConda),
    ...present([env.MAMBA_ROOT_PREFIX && join(env.MAMBA_ROOT_PREFIX, 'envs')]),
  ];
  const homebrew = present([...HOMEBREW, env.HOMEBREW_PREFIX, ...prefixes]).filter((prefix) =>
    existsSync(join(prefix, 'Cellar')),
  );
  // Each of mise's shims is a link to mise itself, which need not be on the PATH.
  const mise = inside('MISE_DATA_DIR', 'shims').slice(0, 1).map(realLocation);

  return {
    paths: present([
      ...EVERYTHING,
      ...(process.platform === 'darwin' ? MACOS : MORE_SYSTEM),
      ...programs,
      ...prefixes.flatMap((prefix) =>
        [...BESIDE_BIN, ...(isVirtualenv(prefix) ? IN_A_VIRTUALENV : [])].map((name) => join(prefix, name)),
      ),
      ...conda,
      ...homebrew,
      ...homebrew.map((prefix) => join(prefix, 'var/homebrew')),
      ...Object.values(managers),
      ...mise,
      ...linkedTo(),
      ...Object.entries(env).flatMap(([name, value]) =>
        NAMES_A_PATH.test(name) || NAMES_AUTHORITIES.test(name) ? value : [],
      ),
    ]),
    prefixes: present([
      ...prefixes,
      ...homebrew,
      ...conda.flatMap((root) => entriesOf(basename(root) === 'envs' ? root : join(root, 'envs'))),
      ...inside('PYENV_ROOT', 'versions').flatMap((version) => [version, ...entriesOf(join(version, 'envs'))]),
      ...inside('NVM_DIR', 'versions/node'),
      ...inside('VOLTA_HOME', 'tools/image/node'),
      ...['ASDF_DATA_DIR', 'MISE_DATA_DIR'].flatMap((name) =>
        inside(name, 'installs').flatMap((tool) => entriesOf(tool)),
      ),
      ...linkedTo().flatMap((root) => entriesOf(join(root, 'node-versions')).map((each) => join(each, 'installation'))),
    ]),
    homebrew,
  };
}

/** Only real paths are in the sandbox, so a folder that the owner reaches through a link is given by its real one. */
export function toolchainVariables(): Record<string, string> {
  const env = inheritedEnvironment();
  const located = Object.entries(env).filter(
    ([name, value]) => value.startsWith('/') && (NAMES_A_PATH.test(name) || /^(VIRTUAL_ENV|CONDA_PREFIX)$/.test(name)),
  );
  return {
    ...Object.fromEntries(located.map(([name, path]) => [name, realLocation(path)])),
    ...managerFolders(),
    PATH: [...new Set(env.PATH!.split(delimiter).filter(Boolean).map(realLocation))].join(delimiter),
    HOMEBREW_NO_AUTO_UPDATE: '1',
    // uv would warn at every install that it cannot link from its cache, which is another mount.
    ...(process.platform === 'linux' && { UV_LINK_MODE: 'copy' }),
  };
}
