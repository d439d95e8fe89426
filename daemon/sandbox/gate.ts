/** Which connections the sandbox's proxy lets out. */
import { matchesDomainPatternWithPort } from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js';
import { canonicalizeHost } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { hostAndPortOf } from '../registries/registry.js';
import { closedPorts, isThisMachine, localPortOf } from './loopback.js';

const MAX_DOWNLOAD_HOSTS = 50;

export interface Gate {
  /** The hosts that the proxy lets through without asking `admits`. */
  allowed: string[];
  /** Decides on a connection to a host that is not in `allowed`. */
  admits: (target: { host: string; port?: number }) => Promise<boolean>;
  /** Opens the host to which a registry has sent a command for a package's file, as most hosted registries do. */
  followDownload: (from: URL, to: URL) => void;
}

export async function openGate(hosts: string[], configuredPorts: number[]): Promise<Gate> {
  const namesPort = hosts.some((entry) => typeof localPortOf(entry) === 'number');
  const closed = namesPort ? await closedPorts(configuredPorts) : [];
  // A Temporal that starts again takes other ports, so `localhost` without a port is checked at every connection.
  const anyPort = hosts.filter((entry) => localPortOf(entry) === 'any');
  const downloads = new Set<string>();
  return {
    allowed: hosts.filter((entry) => !anyPort.includes(entry) && !closed.some((port) => port === localPortOf(entry))),

    async admits({ host, port = 0 }) {
      const name = canonicalizeHost(host) ?? host;
      if (![...anyPort, ...downloads].some((entry) => matchesDomainPatternWithPort(name, port, entry))) return false;
      return !isThisMachine(name) || !(await closedPorts(configuredPorts)).includes(port);
    },

    followDownload(from, to) {
      const staysOutside = to.protocol === 'https:' && !isThisMachine(to.hostname);
      if ((staysOutside || to.hostname === from.hostname) && downloads.size < MAX_DOWNLOAD_HOSTS)
        downloads.add(hostAndPortOf({ url: to.href }));
    },
  };
}
