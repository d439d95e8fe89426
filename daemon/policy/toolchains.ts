/** What a command must be able to read for the machine's tools to work. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { inheritedEnvironment } from '../environment.js';

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt', '/nix/store', '/snap'];
const MORE_SYSTEM = [
  '/home/linuxbrew/.linuxbrew',
  '/var/lib/dpkg',
  '/var/lib/ca-certificates',
  '/var/cache/fontconfig',
];
const MACOS = [
  '/System/Library',
  '/System/Cryptexes',
  '/System/Volumes/Preboot',
  '/Library',
  '/Applications',
  '/var/db',
  '/var/select',
];

/** A command has a home of its own, so tools that look in the owner's are told where that is. */
const BY_VARIABLE = {
  RUSTUP_HOME: '.rustup',
  PYENV_ROOT: '.pyenv',
  RBENV_ROOT: '.rbenv',
  NVM_DIR: '.nvm',
  VOLTA_HOME: '.volta',
  ASDF_DATA_DIR: '.asdf',
  MISE_DATA_DIR: '.local/share/mise',
};
const IN_THE_HOME = [
  '.sdkman/candidates',
  ...['uv/python', 'uv/tools', 'pipx', 'fnm'].map((each) => `.local/share/${each}`),
];
const NAMES_A_PATH =
  /^((JAVA|ANDROID|MAVEN|PNPM)_HOME|GOROOT|DOTNET_ROOT|ASDF_DIR|SSL_CERT_\w+|\w+_CA_(CERTS|BUNDLE))$/;
/** Beside a folder of programs. Not all that is beside it: that may be ~/.local or ~/.cargo, with their credentials. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include'];

export function toolchainVariables(): Record<string, string> {
  const entries = Object.entries(BY_VARIABLE).map(
    ([name, usual]) => [name, process.env[name] ?? join(homedir(), usual)] as const,
  );
  return Object.fromEntries(entries.filter(([, folder]) => existsSync(folder)));
}

export function toolchainPaths(): string[] {
  const env = inheritedEnvironment();
  const programs = [...(env.PATH ?? '').split(delimiter), dirname(process.execPath)];
  return [
    ...SYSTEM,
    ...(process.platform === 'darwin' ? MACOS : MORE_SYSTEM),
    ...programs.flatMap((folder) => [
      folder,
      ...(basename(folder) === 'bin' ? BESIDE_BIN.map((name) => join(folder, '..', name)) : []),
    ]),
    ...Object.values(toolchainVariables()),
    ...IN_THE_HOME.map((each) => join(homedir(), each)),
    ...Object.entries(env).flatMap(([name, value]) => (NAMES_A_PATH.test(name) ? value : [])),
  ].filter((path) => path.startsWith('/') && existsSync(path));
}
