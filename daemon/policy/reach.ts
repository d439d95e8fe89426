/** What one Ticket's commands and file tools can touch. It is a list of what is allowed: all else is out of reach. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Needs } from '../../domain/calls/approvals.js';
import { isForMember, isForOutsider } from '../../domain/machines/machines.js';
import { built } from '../../runtime/installation.js';
import type { Disk } from '../disk.js';
import { isWithin, realLocation } from '../paths.js';
import { unconfirmedRegistries, usableRegistries } from '../registries/access.js';
import { filesWithLogins } from '../registries/logins.js';
import { hostAndPortOf, hostOf } from '../registries/registry.js';
import { readableFor } from '../repository/clone.js';
import { localPortOf } from '../sandbox/loopback.js';
import type { TicketContext } from '../ticket-context.js';
import { credentialsAmong } from '../toolchains/credentials.js';
import { findToolchains } from '../toolchains/locations.js';
import { versionFilesAbove } from '../toolchains/versions.js';
import { entryOf, onMachine, type OwnTmp, TMP } from '../workbench/tmp.js';
import { clonesOf } from '../workdir.js';
import type { Policy } from './file.js';
import { keptHostsOn } from './kept-hosts.js';
import { isRegistry } from './schema.js';

/** Every path has its links resolved. For reading, the most specific entry decides. */
export interface Reach {
  read: string[];
  write: string[];
  hidden: string[];
  /** Hidden settings files that are shown as empty, because their tools would fail on a file that they may not open. */
  blank?: string[];
  /** Paths inside `write` that still may not be changed. */
  frozen: string[];
  hosts: string[];
  /** The owner's registries on this machine that are yet to be confirmed, each as host:port. */
  localRegistries?: string[];
  secrets: string[];
  /** Whether the machine's Unix sockets within reach may be used. A Ticket's own always may. */
  sockets: boolean;
  /** The folders within reach that hold the owner's own files, and not tools or the Ticket's. */
  opened?: string[];
  /** Set where commands have a /tmp of their own. */
  tmp?: OwnTmp;
}

/** These stay hidden inside a folder that is allowed, unless they are allowed by name. */
const CREDENTIALS_IN_THE_HOME = [
  ...['.ssh', '.gnupg', '.netrc', '.git-credentials', '.password-store', '.pki', '.mozilla', '.config'],
  ...['.aws', '.azure', '.kube', '.docker', '.terraform.d', '.vault-token', '.pgpass', '.super-agent'],
  ...[
    '.npmrc',
    '.yarnrc',
    '.yarnrc.yml',
    '.pypirc',
    '.pip',
    '.condarc',
    '.mamba/auth',
    '.homebrew',
    '.local/share/uv/credentials',
  ],
  ...['.cargo/credentials.toml', '.gem/credentials', '.m2/settings.xml'],
  ...['.gradle/gradle.properties', '.bash_history', '.zsh_history', '.local/share/keyrings', 'Library'],
];
const SYSTEM_CREDENTIALS = [
  '/etc/shadow',
  '/etc/shadow-',
  '/etc/gshadow',
  '/etc/ssh',
  '/etc/ssl/private',
  '/etc/letsencrypt',
  '/etc/apt/auth.conf',
  '/etc/apt/auth.conf.d',
  '/etc/homebrew/brew.env',
  '/Library/Keychains',
];
/**
 * The sandbox mounts its own /proc and /dev. The file tools run outside it, where these folders would show every
 * process's secrets.
 */
export const KERNEL_FOLDERS = ['/proc', '/dev', '/sys'];

/** The daemon's code is never writable, because a change to it would run outside the sandbox at the next start. */
const OWN_CODE = built('..');

const real = (paths: string[]) => [...new Set(paths.map(realLocation))];
const within = (roots: string[], path: string) => roots.some((root) => isWithin(root, path));
const depth = (roots: string[], path: string) =>
  roots.reduce((deepest, root) => (root.length > deepest && isWithin(root, path) ? root.length : deepest), -1);

export function mayRead({ read, write, hidden }: Reach, path: string): boolean {
  return Math.max(depth(read, path), depth(write, path)) > depth(hidden, path) && !within(KERNEL_FOLDERS, path);
}

export function mayWrite(reach: Reach, path: string): boolean {
  return depth(reach.write, path) > depth(reach.hidden, path) && mayRead(reach, path) && !within(reach.frozen, path);
}

/** The file on the machine that a command means by this absolute path. */
export const meantBy = ({ tmp, read, write }: Reach, path: string, toWrite?: boolean): string =>
  realLocation(onMachine(tmp, [...read, ...write], path, toWrite));

/** The paths that no approval can open. */
export function forbiddenPaths(disk: Disk, { deny, secrets, file }: Policy): string[] {
  return real([disk.home, file, join(OWN_CODE, '.env'), ...deny, ...secrets.flatMap((secret) => secret.file ?? [])]);
}

export const isForbidden = (disk: Disk, policy: Policy, path: string): boolean =>
  within([...forbiddenPaths(disk, policy), ...KERNEL_FOLDERS], path);

/**
 * `granted` holds the approved needs, whose paths were resolved at the time of approval. A guest gets only the minimum.
 */
export function reachOf(ticketContext: TicketContext, granted: Needs[] = []): Reach {
  const { disk, policy, ticket, workdir, who } = ticketContext;
  const guest = who.origin === 'guest';
  const outsider = isForOutsider(who);
  const forbidden = forbiddenPaths(disk, policy);
  const given = (kind: 'read' | 'write') =>
    [
      ...(outsider ? [] : real(policy[kind])),
      ...granted.flatMap((each) => each[kind] ?? []).filter((path) => realLocation(path) === path),
    ].filter((path) => !within(forbidden, path) && existsSync(path));

  const inPlace = workdir.type === 'folder' && !within(forbidden, workdir.folder) ? [workdir.folder] : [];
  const outside = [...inPlace, ...given('write')];
  // A path inside a writable one can be swapped for a link before it is mounted, and is allowed already.
  const isInner = (path: string) => outside.some((root) => root !== path && isWithin(root, path));
  const write = outside.filter((path) => !isInner(path));
  const named = [...given('read').filter((path) => !isInner(path)), ...write];

  const home = realLocation(homedir());
  const workspaces = policy.workspaces.map(({ path }) => path);
  const toolchains = findToolchains([...write, ...real(policy.write)]);
  const tools = real(toolchains.paths).filter(
    (path) => !isWithin(path, home) && !within([...forbidden, ...write], path),
  );
  const blank = real([
    // In a folder that the owner has given for work, files with credentials are not hidden.
    ...credentialsAmong(toolchains).filter((path) => !within(write, realLocation(path))),
    ...filesWithLogins(policy.registries),
  ]);
  const credentialPaths = real([
    ...CREDENTIALS_IN_THE_HOME.map((each) => join(home, each)),
    ...SYSTEM_CREDENTIALS,
    ...blank,
    ...[...named, ...workspaces].map((root) => join(root, '.env')),
  ]);
  const own = disk.space(ticket);
  const borrowed = clonesOf(workdir).flatMap(({ clone }) => readableFor(clone));
  const versions = versionFilesAbove(workdir.clone?.root ?? workdir.folder).filter(
    (file) => dirname(file) === disk.ticketFolder(ticket) || !within([...forbidden, ...write], file),
  );
  const kept = isForMember(who) ? keptHostsOn(disk).inForce(policy.approvals) : [];
  const hosts = [...policy.hosts, ...kept, ...granted.flatMap((each) => each.hosts ?? [])];
  const registries = usableRegistries(ticketContext).filter((each) => !hosts.includes(hostOf(each)));

  const hasOwnTmp = policy.sandbox === 'on' && process.platform === 'linux' && !named.includes(TMP);
  const inPlaceEntries = [...new Set([disk.home, ...inPlace].flatMap((path) => entryOf(path) ?? []))];

  return {
    read: [...tools, ...versions, ...named, ...borrowed, own.jobs, ...(outsider ? [] : real([disk.skillsFolder]))],
    write: [...write, own.work, own.home, own.tmp],
    hidden: [
      ...forbidden,
      ...(hasOwnTmp ? [TMP] : []),
      ...[...credentialPaths, ...[home, ...workspaces].filter((path) => !within(named, path))].filter(
        (path) => path !== '/' && !named.includes(path),
      ),
    ],
    blank,
    frozen: [
      ...real([OWN_CODE]).filter((code) => write.some((root) => isWithin(root, code) || isWithin(code, root))),
      ...write.map((root) => join(root, '.git')).filter((path) => existsSync(path)),
    ],
    hosts: guest ? policy.hosts.filter(isRegistry) : [...hosts, ...new Set(registries.map(hostAndPortOf))],
    localRegistries: unconfirmedRegistries(ticketContext)
      .map(hostAndPortOf)
      .filter((host) => localPortOf(host) !== undefined && !hosts.includes(host)),
    secrets: guest
      ? []
      : [
          ...policy.secrets.flatMap(({ name, ask }) => (ask || !isForMember(who) ? [] : name)),
          ...granted.flatMap(({ secrets = [] }) => secrets),
        ],
    sockets: !guest && ((policy.sockets && !outsider) || granted.some(({ sockets }) => sockets)),
    opened: named,
    tmp: hasOwnTmp ? { folder: own.tmp, inPlace: inPlaceEntries } : undefined,
  };
}
