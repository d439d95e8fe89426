/** Puts commands in the OS sandbox. Their proxy lives in this process, and they die with this process. */
import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import type { Secrets } from '../../domain/secrets.js';
import { isWithin } from '../paths.js';
import { KERNEL_FOLDERS, type Reach } from '../policy/reach.js';

export interface Confinement {
  reach: Reach;
  /** Commands share a proxy only if this is the same, so that a guest's cannot slow anyone else's. */
  sharers: string;
  /** For each secret that it is given, where the real value takes the placeholder's place. */
  secretHosts: Record<string, string[]>;
  variables: Record<string, string>;
}

export interface Confined {
  /** For bash. */
  args: string[];
  blockedHosts(): string[];
  /** To be called once nothing of the command runs. */
  release(): void;
}

export interface Sandbox {
  /** The command gets its own files and variables, and the sandbox's network. */
  confine: (script: string, confinement: Confinement) => Promise<Confined>;
  close: () => Promise<void>;
}

const HELPERS = join(dirname(fileURLToPath(import.meta.resolve('@anthropic-ai/sandbox-runtime'))), '..', 'vendor');
const MAX_BLOCKED_HOSTS = 100;
const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

const literal = (paths: string[]) => [...new Set(paths)].map((path) => ({ path, literal: true as const }));
const withoutPort = (host: string) => host.replace(/:\d+$/, '');
const standsFor = (pattern: string, host: string) =>
  pattern === host || (pattern.startsWith('*.') && host.endsWith(pattern.slice(1)));
const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** The library allows all reading unless it is denied, so everything at the top that is not allowed is denied. */
function filesystem({ read, write, hidden, frozen }: Reach, scratch: string): SandboxRuntimeConfig['filesystem'] {
  const allowed = [...read, ...write, scratch, realpathSync(HELPERS)];
  const top = readdirSync('/', { withFileTypes: true }).flatMap((entry) =>
    entry.isSymbolicLink() ? [] : `/${entry.name}`,
  );
  const closed = top.filter((path) => ![...KERNEL_FOLDERS, ...allowed].some((root) => isWithin(root, path)));
  const exposed = (path: string) => allowed.some((root) => isWithin(root, path));
  const inWritable = hidden.filter(
    (path) => write.some((root) => isWithin(root, path)) && !write.some((root) => isWithin(path, root)),
  );
  return {
    denyRead: literal([...closed, ...hidden.filter(exposed)]),
    allowRead: literal(allowed),
    allowWrite: literal(write),
    denyWrite: literal([...frozen, ...inWritable.filter((path) => existsSync(path))]),
  };
}

/** The library puts a secret in by the host's name alone, and so would hand it to whatever listens on another port. */
function onlyOwnPorts(secretHosts: string[][]) {
  return ({ url }: Request) => {
    const { protocol, hostname, port } = new URL(url);
    const isMisdirected = (hosts: string[]) => {
      const named = hosts.filter((each) => standsFor(withoutPort(each), hostname));
      return named.length > 0 && !named.some((each) => each === withoutPort(each) || each.endsWith(`:${port || 443}`));
    };
    return Promise.resolve(
      protocol === 'https:' && secretHosts.some(isMisdirected)
        ? { action: 'deny' as const, reason: 'A secret is bound to another port of this host.' }
        : { action: 'allow' as const },
    );
  };
}

function configOf({ reach, secretHosts }: Confinement, scratch: string): SandboxRuntimeConfig {
  const injected = Object.values(secretHosts).flat();
  const allowedDomains = [...new Set([...reach.hosts, ...injected])];
  const overlaps = (a: string, b: string) => standsFor(a, b) || standsFor(b, a);
  // TLS is opened only where a secret must be put in.
  const excludeDomains = allowedDomains
    .map(withoutPort)
    .filter((host) => !injected.some((each) => overlaps(withoutPort(each), host)));
  const envVars = Object.entries(secretHosts).map(([name, hosts]) => ({
    name,
    mode: 'mask' as const,
    injectHosts: hosts.map(withoutPort),
  }));
  return {
    network: {
      allowedDomains,
      deniedDomains: [],
      allowAllUnixSockets: reach.sockets,
      allowLocalBinding: true,
      ...(envVars.length > 0 && {
        tlsTerminate: { excludeDomains },
        // Or a Host header could take the secret to another site behind the same address.
        requireHostMatch: true,
        filterRequest: onlyOwnPorts(Object.values(secretHosts)),
        ambiguousRequestTarget: 'asSpelled',
      }),
    },
    ...(envVars.length > 0 && { credentials: { envVars } }),
    filesystem: filesystem(reach, scratch),
  };
}

/** Once for each process, in an empty folder, where the library puts placeholders. */
export async function openSandbox(network: Confinement, secrets: Secrets): Promise<Sandbox> {
  // Short, because the proxy's sockets go here.
  const scratch = realpathSync(mkdtempSync('/tmp/sa-job-'));
  const config = configOf(network, scratch);
  for (const name of Object.keys(network.secretHosts)) process.env[name] = secrets[name];
  process.env.TMPDIR = scratch;
  // The library would keep private addresses from the proxy, and so from the hosts that are allowed.
  const direct = LOOPBACK.filter((name) => !config.network.allowedDomains.map(withoutPort).includes(name)).join();

  async function confine(script: string, { reach, variables }: Confinement): Promise<Confined> {
    const entries = Object.entries({ NO_PROXY: direct, no_proxy: direct, ...variables });
    const command = ['exec', ...['env', ...entries.map((entry) => entry.join('=')), 'bash', script].map(quote)].join(
      ' ',
    );
    const commandId = randomUUID();
    const own = { filesystem: filesystem(reach, scratch) };
    const wrapped = await SandboxManager.wrapWithSandbox(command, 'bash', own, undefined, { commandId });
    // The library keeps only the newest violations, of all commands together.
    const [violations, blocked] = [SandboxManager.getSandboxViolationStore(), new Set<string>()];
    const unsubscribe = violations.subscribe(() => {
      for (const { line } of violations.getViolationsForCommand(commandId)) {
        const host = /^deny network-outbound (\S+)/.exec(line)?.[1];
        if (host && blocked.size < MAX_BLOCKED_HOSTS) blocked.add(host);
      }
    });
    return {
      args: ['-c', `exec ${wrapped}`],
      blockedHosts: () => [...blocked],
      release() {
        unsubscribe();
        SandboxManager.cleanupAfterCommand();
      },
    };
  }

  async function close(): Promise<void> {
    await SandboxManager.reset();
    rmSync(scratch, { recursive: true, force: true });
  }

  try {
    await SandboxManager.initialize(config);
    return { confine, close };
  } catch (error) {
    await close();
    throw error;
  }
}
