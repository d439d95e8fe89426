/**
 * A registry on this machine could be reached by having all requests for `localhost` go to the proxy, but a command could
 * then not call its own servers by that name. On Linux the registry's port is opened in the command's network instead.
 */
import { hostAndPortOf, type Registry } from '../registries/registry.js';

/** Where the library has the proxy listen within a command's network. */
const PROXY_PORT = 3128;
const FIRST_UNPRIVILEGED_PORT = 1024;
const MAX_WAITS = 500;

const portOf = (host: string) => Number(host.split(':')[1]);

/** The registries on this machine whose ports are forwarded into the sandbox, each as host:port. */
export function forwardedHosts(registries: Registry[]): string[] {
  const hosts = process.platform === 'linux' ? registries.map(hostAndPortOf) : [];
  const local = hosts.filter(
    (host) => /^(localhost|127\.0\.0\.1):/.test(host) && portOf(host) >= FIRST_UNPRIVILEGED_PORT,
  );
  // A port can be forwarded for only one of "localhost" and "127.0.0.1". The other name is left to the proxy.
  return [...new Map(local.map((host) => [portOf(host), host])).values()];
}

/**
 * The shell code that starts the forwarders before the command. They end with the command, as everything in its sandbox
 * does.
 */
export function forwardingScript(hosts: string[], proxyToken: string): string {
  return hosts
    .flatMap((host) => [
      `(socat TCP4-LISTEN:${portOf(host)},bind=127.0.0.1,fork,reuseaddr,backlog=256 PROXY:127.0.0.1:${host},resolve=0,proxyport=${PROXY_PORT},proxyauth=srt:${proxyToken} &) &> /dev/null; `,
      `for ((n = 0; n < ${MAX_WAITS}; n++)); do (: < /dev/tcp/127.0.0.1/${portOf(host)}) 2> /dev/null && break; sleep 0.01; done; `,
    ])
    .join('');
}
