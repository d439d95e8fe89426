/** The credentials that people and installers leave within the folders of their tools. Commands get the rest. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, textOf } from './folders.js';
import { isConda, isVirtualenv, type Toolchains } from './locations.js';

/** People add their keys to these scripts, and commands do not need them: the environment is active already. */
const ACTIVATION = /^(pre|post)?(de)?activate(\.\w+)?$/;
const IN_CONDA = ['etc/conda/activate.d/env_vars.sh', 'pkgs/urls', 'pkgs/urls.txt', 'conda-meta/state'];
/** `var` holds the data and the logs of Homebrew's databases. */
const IN_HOMEBREW = [
  'var',
  ...['homebrew/brew.env', 'wireguard', 'openvpn', 'my.cnf', 'redis.conf', 'valkey.conf', 'openssl@3/private'].map(
    (name) => `etc/${name}`,
  ),
];

/**
 * These files also hold settings that commands need, such as a certificate's path, so they are hidden only if they
 * match LOGIN_OR_PROXY.
 */
const SETTINGS_IN_A_PREFIX = ['etc/npmrc', 'lib/node_modules/npm/npmrc', 'pip.conf', '.condarc', 'condarc', '.mambarc'];
const SETTINGS_OF_THE_SYSTEM = [
  ...['/etc/npmrc', '/etc/pip.conf', '/etc/xdg/pip/pip.conf', '/Library/Application Support/pip/pip.conf'],
  ...['/etc/uv/uv.toml', '/etc/conda/.condarc', '/etc/conda/condarc', '/etc/mise/config.toml'],
];
/** A proxy setting counts too: it would make the tool bypass the sandbox's proxy, and so reach nothing. */
const LOGIN_OR_PROXY = /^[^#;\n]*(_auth|password|token|\/t\/|:\/\/[^/\s]+@|proxy(_servers)?\s*[=:])/im;

/** conda writes down each command line as it was typed, with any channel's login. */
const CONDA_HISTORY = 'conda-meta/history';
const CHANNEL_LOGIN = /\/t\/|:\/\/[^/\s]+@/;
/** Whoever has the token of the owner's Jupyter server can run code as the owner. */
const JUPYTER_SETTINGS = /^jupyter\w*_config\.(json|py)$/;
/** Packages put their activation scripts in this folder, and people add their own under any name. */
const CONDA_ACTIVATION = 'etc/conda/activate.d';
const SETS_A_KEY = /^\s*(export\s+)?\w*(KEY|TOKEN|SECRET|PASSWORD)\w*=["']?[^\s"'$]|:\/\/[^/\s:]+:\S+@/m;

/** Where a machine's proxy is set for everyone. */
const PROXY_FILES = ['/etc/environment', '/etc/wgetrc', '/etc/apt/apt.conf', '/etc/dnf/dnf.conf', '/etc/yum.conf'];
const PROXY_FOLDERS = [
  '/etc/profile.d',
  '/etc/environment.d',
  '/etc/apt/apt.conf.d',
  '/etc/systemd/system/docker.service.d',
];
const PASSWORD = /^[^#\n]*(:\/\/[^/\s:]+:\S+@|proxy_password)/im;

export function credentialsAmong({ prefixes, homebrew }: Toolchains): string[] {
  const within = (roots: string[], names: string[]) => roots.flatMap((root) => names.map((name) => join(root, name)));
  const holding = (pattern: RegExp, files: string[]) =>
    files.filter((file) => existsSync(file) && pattern.test(textOf(file)));
  const conda = prefixes.filter(isConda);
  return [
    ...prefixes.filter(isVirtualenv).flatMap((prefix) => entriesOf(join(prefix, 'bin'), ACTIVATION)),
    ...[...within(conda, IN_CONDA), ...within(homebrew, IN_HOMEBREW)].filter((path) => existsSync(path)),
    ...holding(LOGIN_OR_PROXY, [
      ...within(prefixes, SETTINGS_IN_A_PREFIX),
      ...conda.flatMap((prefix) => entriesOf(join(prefix, 'condarc.d'))),
      ...within(prefixes, ['etc/jupyter']).flatMap((folder) => entriesOf(folder, JUPYTER_SETTINGS)),
      ...SETTINGS_OF_THE_SYSTEM,
    ]),
    ...holding(CHANNEL_LOGIN, within(conda, [CONDA_HISTORY])),
    ...holding(
      SETS_A_KEY,
      within(conda, [CONDA_ACTIVATION]).flatMap((folder) => entriesOf(folder)),
    ),
    ...holding(PASSWORD, [...PROXY_FILES, ...PROXY_FOLDERS.flatMap((folder) => entriesOf(folder))]),
  ];
}
