/** Puts commands in the OS sandbox. Their proxy lives in this process, and they die with this process. */
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import { stripDomainPatternPort } from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js';
import { createResolvedAddressGuard } from '@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js';
import { quote } from '@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js';
import { messageOf } from '../../domain/errors.js';
import type { Secrets } from '../../domain/secrets.js';
import { privateFolder } from '../../runtime/files.js';
import { setName } from '../../runtime/proxy.js';
import { isWithin } from '../paths.js';
import { KERNEL_FOLDERS, type Reach } from '../policy/reach.js';
import { type CredentialProxy, type Credentials, openCredentialProxy } from './credentials.js';
import { openGate } from './gate.js';
import { forwardedHosts, forwardingScript } from './local-registries.js';
import { closedPorts, freePorts } from './loopback.js';
import { openRelay, type Relay } from './relay.js';
import { checkOfPorts, installPrograms, macosVariables, OUTER_SHELL, type Ports, withOwnRules } from './seatbelt.js';

export interface Confinement extends Credentials {
  reach: Reach;
  /**
   * The Ticket's id, if it is a guest's. Such a Ticket has a proxy of its own, so that it cannot slow anyone else's.
   */
  guest?: string;
  /** Temporal's ports, as far as they are known beforehand. */
  closedPorts: number[];
  variables: Record<string, string>;
}

export interface Confined {
  /** The arguments with which bash runs the command in the sandbox. */
  args: string[];
  blockedHosts(): string[];
  /**
   * A `notice` is a line for the command's log. A `breach` is such a line too, and after it the command must be ended.
   */
  events: EventEmitter<{ notice: [string]; breach: [string] }>;
  /** To be called once nothing of the command runs. */
  release(): void;
}

export interface Sandbox {
  /** The command gets its own files and variables, and the sandbox's network. */
  confine: (script: string, confinement: Confinement) => Promise<Confined>;
  close: () => Promise<void>;
}

const HELPERS = join(dirname(createRequire(import.meta.url).resolve('@anthropic-ai/sandbox-runtime')), '..', 'vendor');
const MAX_BLOCKED_HOSTS = 100;
const LOOPBACK = ['localhost', '127.0.0.1', '::1'];
const PORT_WATCH_MS = 1000;
/** The library lets every command on a Mac write there, so Tickets could pass files to each other. */
const LIBRARY_TMP = '/private/tmp/claude';
/** The certificate authorities for a guest's commands on macOS, which may not use trustd. */
const MACOS_AUTHORITIES = '/etc/ssl/cert.pem';

const literal = (paths: string[]) => [...new Set(paths)].map((path) => ({ path, literal: true as const }));

/** The library allows all reading unless it is denied, so everything at the top that is not allowed is denied. */
function filesystem({ read, write, hidden, frozen }: Reach, alsoRead: string[]): SandboxRuntimeConfig['filesystem'] {
  const allowed = [...read, ...write, ...alsoRead];
  const top = readdirSync('/', { withFileTypes: true }).flatMap((entry) =>
    entry.isSymbolicLink() ? [] : `/${entry.name}`,
  );
  const closed = top.filter((path) => ![...KERNEL_FOLDERS, ...allowed].some((root) => isWithin(root, path)));
  const exposed = (path: string) => allowed.some((root) => isWithin(root, path));
  const inWritable = hidden.filter(
    (path) => write.some((root) => isWithin(root, path)) && !write.some((root) => isWithin(path, root)),
  );
  const common = process.platform === 'darwin' && !write.some((root) => isWithin(LIBRARY_TMP, root));
  return {
    denyRead: literal([...closed, ...hidden.filter(exposed)]),
    allowRead: literal(allowed),
    allowWrite: literal(write),
    denyWrite: literal([...frozen, ...inWritable.filter((path) => existsSync(path)), ...(common ? [LIBRARY_TMP] : [])]),
  };
}

/**
 * On Linux the library covers a hidden file with a device that cannot be opened, at which Yarn and conda stop. So their
 * settings are covered with an empty file. macOS needs none of this, because to those tools a file that Seatbelt hides
 * does not exist.
 */
function withBlankFiles(wrapped: string, { blank = [] }: Reach, folder: string): string {
  return blank.reduce((text, path) => {
    const cover = join(folder, /\/conda-meta\/state$|\.json$/.test(path) ? 'blank.json' : 'blank');
    const mount = (source: string) => ` ${quote(['--ro-bind', source, path])} `;
    return text.replaceAll(mount('/dev/null'), () => mount(cover));
  }, wrapped);
}

/** Only `localhost` without a port opens the Mac's other ports to direct connections. */
async function portsOf({ reach, closedPorts: configured }: Confinement): Promise<Ports> {
  return reach.hosts.some((host) => LOOPBACK.includes(host))
    ? { open: 'any', closed: await closedPorts(configured) }
    : { open: await freePorts(configured), closed: configured };
}

/**
 * Resolves when Temporal has taken a port that the command's Seatbelt profile leaves open. A profile cannot be changed,
 * so the command must then be ended.
 */
async function untilTemporalMoves({ closed }: Ports, signal: AbortSignal): Promise<void> {
  do await sleep(PORT_WATCH_MS, undefined, { signal, ref: false });
  while ((await closedPorts([])).every((port) => closed.includes(port)));
}

/**
 * Collects a command's blocked hosts as they occur, because the library keeps only the newest violations of all
 * commands together.
 */
function watchBlockedHosts(commandId: string) {
  const [violations, blocked] = [SandboxManager.getSandboxViolationStore(), new Set<string>()];
  const unsubscribe = violations.subscribe(() => {
    for (const { line } of violations.getViolationsForCommand(commandId)) {
      const host = /^deny network-outbound (\S+)/.exec(line)?.[1];
      if (host && blocked.size < MAX_BLOCKED_HOSTS) blocked.add(host);
    }
  });
  return { blocked, unsubscribe };
}

/**
 * Opens the sandbox. Call it once for each process, with an empty current folder, because the library puts placeholder
 * files there.
 */
export async function openSandbox(network: Confinement, secrets: Secrets): Promise<Sandbox> {
  const onMacos = process.platform === 'darwin';
  // This path is short because the proxies' sockets go here, and macOS allows their paths only 104 bytes.
  const scratch = realpathSync(mkdtempSync('/tmp/sa-job-'));
  const [own, shared] = [privateFolder(join(scratch, 'own')), privateFolder(join(scratch, 'shared'))];
  const alsoRead = [shared, realpathSync(HELPERS)];
  const hosts = [...new Set([...network.reach.hosts, ...Object.values(network.secretHosts).flat()])];
  const forwarded = forwardedHosts(network.registries);
  const proxied = hosts.filter((host) => !forwarded.includes(host)).map(stripDomainPatternPort);
  // The library would keep private addresses from the proxy, and so from the hosts that are allowed.
  const direct = LOOPBACK.filter((name) => !proxied.includes(name)).join();
  const running = new Set<Confined['events']>();
  let relay: Relay | undefined;
  let credentials: CredentialProxy | undefined;

  async function confine(script: string, confinement: Confinement): Promise<Confined> {
    const reach = { ...confinement.reach, hidden: [...confinement.reach.hidden, own] };
    const ports = onMacos ? await portsOf(confinement) : undefined;
    const authorities = onMacos &&
      confinement.guest && { SSL_CERT_FILE: process.env.SSL_CERT_FILE ?? MACOS_AUTHORITIES };
    const given = {
      NO_PROXY: direct,
      no_proxy: direct,
      ...authorities,
      ...credentials?.variables,
      ...confinement.variables,
    };
    const entries = Object.entries({ ...given, ...(ports && macosVariables(given, shared, ports)) });
    const words = ['env', ...entries.map((entry) => entry.join('=')), 'bash', script];
    const before = ports ? checkOfPorts(ports) : forwardingScript(forwarded, SandboxManager.getProxyAuthToken()!);
    const command = `${before}exec ${quote(words)}`;
    const commandId = randomUUID();
    const wrapped = await SandboxManager.wrapWithSandbox(
      command,
      onMacos ? OUTER_SHELL : 'bash',
      { filesystem: filesystem(reach, alsoRead) },
      undefined,
      { commandId },
    );
    const args = [
      '-c',
      `exec ${ports ? withOwnRules(wrapped, command, reach, alsoRead, ports) : withBlankFiles(wrapped, reach, own)}`,
    ];

    const { blocked, unsubscribe } = watchBlockedHosts(commandId);
    const events: Confined['events'] = new EventEmitter();
    const released = new AbortController();
    running.add(events);
    if (ports?.open === 'any')
      void untilTemporalMoves(ports, released.signal)
        .then(() => 'Temporal has started on ports that this command could reach.', messageOf)
        .then((why) => released.signal.aborted || events.emit('breach', `${why} It was ended; run it again.`));
    return {
      args,
      blockedHosts: () => [...blocked],
      events,
      release() {
        released.abort();
        running.delete(events);
        unsubscribe();
        SandboxManager.cleanupAfterCommand();
      },
    };
  }

  /** The proxies cannot tell whose connection failed, so only a command that runs alone is told why. */
  function reportFailure(why: string): void {
    console.error(why);
    if (running.size === 1) [...running][0]!.emit('notice', why);
  }

  async function close(): Promise<void> {
    await SandboxManager.reset();
    credentials?.close();
    relay?.close();
    rmSync(scratch, { recursive: true, force: true });
  }

  try {
    const gate = await openGate(hosts, network.closedPorts);
    const guard = createResolvedAddressGuard({ allowedDomains: gate.allowed });
    const lookupFor = (port: number) => guard.lookupFor(port);
    if (['HTTPS_PROXY', 'HTTP_PROXY', 'ALL_PROXY'].some((name) => setName(process.env, name)))
      relay = await openRelay(own, lookupFor, reportFailure);
    process.env.TMPDIR = own;
    if (Object.keys(network.secretHosts).length > 0 || network.registries.length > 0) {
      const dependencies = {
        privateFolder: own,
        sharedFolder: shared,
        gate,
        lookupFor,
        relay,
        onFailure: reportFailure,
      };
      credentials = await openCredentialProxy(network, secrets, dependencies);
    }
    process.env.TMPDIR = shared;
    if (onMacos) installPrograms(shared);
    writeFileSync(join(own, 'blank'), '');
    writeFileSync(join(own, 'blank.json'), '{}');
    const config: SandboxRuntimeConfig = {
      network: {
        allowedDomains: gate.allowed,
        deniedDomains: [],
        allowAllUnixSockets: network.reach.sockets && !onMacos,
        parentProxy: relay?.proxy,
        mitmProxy: credentials?.route,
      },
      // On a Mac, Go, gh and pip have trustd verify certificates. It fetches the addresses that a certificate names, past
      // the proxy, so a guest's commands do without.
      enableWeakerNetworkIsolation: network.guest === undefined,
      filesystem: filesystem(network.reach, alsoRead),
    };
    await SandboxManager.initialize(config, gate.admits);
    return { confine, close };
  } catch (error) {
    await close();
    throw error;
  }
}
