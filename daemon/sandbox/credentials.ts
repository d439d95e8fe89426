/**
 * The second proxy, to which the sandbox's own proxy hands the connections that need a secret or a registry's login. It
 * opens their TLS and puts the credential in. It is made of the library's parts, because the library's ready-made one
 * cannot go on through the owner's proxy.
 */
import { once } from 'node:events';
import { copyFileSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { LookupFunction } from 'node:net';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import {
  AwsPairRegistry,
  createSigv4Planner,
  registerAwsPairs,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/credential-aws-pairs.js';
import { buildMaskedEnvVars } from '@anthropic-ai/sandbox-runtime/dist/sandbox/credential-mask-env.js';
import { SENTINEL_PREFIX, SentinelRegistry } from '@anthropic-ai/sandbox-runtime/dist/sandbox/credential-sentinel.js';
import {
  matchesDomainPattern,
  matchesDomainPatternWithPort,
  stripDomainPatternPort,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js';
import {
  createHttpProxyServer,
  type HttpProxyServerOptions,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js';
import { createMitmCA } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js';
import { resolveParentProxy } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import type { FilterRequestCallback } from '@anthropic-ai/sandbox-runtime/dist/sandbox/request-filter.js';
import { CA_TRUST_VARS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-utils.js';
import type { Secrets } from '../../domain/secrets.js';
import { targetOf } from '../../runtime/proxy.js';
import { isPackageFile, loginFor } from '../registries/logins.js';
import { hostAndPortOf, type Registry, secretOf } from '../registries/registry.js';
import type { Gate } from './gate.js';
import type { Relay } from './relay.js';

export interface Credentials {
  /**
   * For each secret that commands are given, the hosts at which the proxy replaces its placeholder with the real value.
   */
  secretHosts: Record<string, string[]>;
  registries: Registry[];
}

export interface ProxyDependencies {
  /** A folder that commands cannot read. */
  privateFolder: string;
  /** A folder that commands can read. */
  sharedFolder: string;
  gate: Gate;
  lookupFor: (port: number) => LookupFunction;
  relay?: Relay;
  onFailure: (why: string) => void;
}

export interface CredentialProxy {
  /** In the form of the library's `mitmProxy`. */
  route: { socketPath: string; domains: string[] };
  /** The secrets' placeholders, and what makes programs trust this proxy. */
  variables: Record<string, string>;
  close(): void;
}

/**
 * The variables that name trusted certificates: the library's list, and those that override a `cafile` in npm's or
 * conda's own configuration.
 */
const TRUST_VARIABLES = [...CA_TRUST_VARS, 'npm_config_cafile', 'CONDA_SSL_VERIFY', 'MAMBA_SSL_VERIFY'];
/**
 * The system's certificate bundles, often the only place where a company's own authority is installed. Those that do
 * not exist are skipped.
 */
const SYSTEM_AUTHORITIES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];

function placeholders({ secretHosts }: Credentials, secrets: Secrets) {
  const [sentinels, awsPairs] = [new SentinelRegistry(), new AwsPairRegistry()];
  const masked = Object.entries(secretHosts).map(([name, hosts]) => ({
    name,
    mode: 'mask' as const,
    injectHosts: hosts.map(stripDomainPatternPort),
  }));
  const { setEnvVars: variables } = buildMaskedEnvVars(masked, [], sentinels, secrets);
  registerAwsPairs(masked, undefined, [], variables, awsPairs, secrets);
  const substitution: Partial<HttpProxyServerOptions> = {
    mutateHeaders: (headers, host) => sentinels.substituteInHeaders(headers, host, matchesDomainPattern),
    getBodySubstitutions: (host) => sentinels.sentinelsForHost(host, matchesDomainPattern),
    planSigv4: createSigv4Planner(awsPairs, undefined, matchesDomainPattern),
  };
  return { variables, substitution };
}

function requestFilter(
  { secretHosts, registries }: Credentials,
  secrets: Secrets,
  { gate, onFailure }: Pick<ProxyDependencies, 'gate' | 'onFailure'>,
): FilterRequestCallback {
  return (request, info) => {
    const url = new URL(request.url);
    const { host, port } = targetOf(url);
    // The library puts a secret in by the host's name alone, and so would hand it to whatever listens on another port.
    const isMisdirected = (hosts: string[]) =>
      hosts.some((each) => matchesDomainPattern(host, stripDomainPatternPort(each))) &&
      !hosts.some((each) => matchesDomainPatternWithPort(host, port, each));
    const isRegistry = registries.some((each) => each.url.startsWith(`${url.origin}/`));
    if (url.protocol === 'https:' && Object.values(secretHosts).some(isMisdirected))
      return Promise.resolve({ action: 'deny', reason: 'A secret is bound to another port of this host.' });

    const target = info?.requestTarget ?? url.pathname + url.search;
    const registry = loginFor(registries, { method: request.method, origin: url.origin, target });
    // If the command sends one of the policy's secrets as its login, the proxy does not replace it with the owner's.
    const ownLogin = request.headers.get('authorization')?.includes(SENTINEL_PREFIX);
    return Promise.resolve({
      action: 'allow',
      ...(registry && !ownLogin && { setHeaders: [['authorization', secrets[secretOf(registry)]!]] }),
      onResponse(status, { location }) {
        if (status === 401 && registry && !ownLogin)
          onFailure(
            `${registry.url} refused the owner's login, which may have expired. Only they can renew it (${registry.source}).`,
          );
        const to = isRegistry && isPackageFile(target) && typeof location === 'string' && URL.parse(location, url.href);
        if (to) gate.followDownload(url, to);
      },
    });
  };
}

/** Some clients ask for a tunnel even to a plain HTTP registry, so their requests are taken out of it again. */
function servePlain(proxy: Server, authority: string, socket: Duplex): void {
  const inner = createServer((request, response) => {
    if (!request.url!.startsWith('/')) return void response.writeHead(400).end();
    request.url = `http://${authority}${request.url}`;
    proxy.emit('request', request, response);
  });
  socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
  inner.emit('connection', socket);
}

/** The library makes its authority's files in TMPDIR, which must be the private folder during this call. */
export async function openCredentialProxy(
  credentials: Credentials,
  secrets: Secrets,
  { privateFolder, sharedFolder, gate, lookupFor, relay, onFailure }: ProxyDependencies,
): Promise<CredentialProxy> {
  const { secretHosts, registries } = credentials;
  const secretNames = Object.values(secretHosts).flat().map(stripDomainPatternPort);
  const at = (scheme: string) => registries.filter(({ url }) => url.startsWith(scheme)).map(hostAndPortOf);
  const named = [...TRUST_VARIABLES.map((name) => process.env[name]), ...registries.map((each) => each.authority)];
  const mitmCA = createMitmCA({
    extraCaCertPaths: [...new Set([...SYSTEM_AUTHORITIES, ...named.filter((file) => file !== undefined)])],
  });
  const bundle = join(sharedFolder, 'authorities.pem');
  copyFileSync(mitmCA.trustBundlePath, bundle);

  const { variables, substitution } = placeholders(credentials, secrets);
  const options: HttpProxyServerOptions = {
    // The sandbox's own proxy has already checked the host.
    filter: () => true,
    filterRequest: requestFilter(credentials, secrets, { gate, onFailure }),
    ...substitution,
    mitmCA,
    shouldTerminateTLS: (host, port) =>
      secretNames.some((each) => matchesDomainPattern(host, each)) || at('https:').includes(`${host}:${port}`),
    tlsTerminateUpstreamCA: readFileSync(bundle),
    plaintextHeaderSet: true,
    // Without this check, a Host header could take the secret to another site behind the same address.
    requireHostMatch: true,
    ambiguousRequestTarget: 'asSpelled',
    // Cookies are removed, because a session that the login has opened would be a credential in the command's hands.
    stripResponseHeaders: registries.some(({ hasLogin }) => hasLogin) ? ['set-cookie'] : undefined,
    lookupFor,
    parentProxy: relay && resolveParentProxy(relay.proxy),
  };
  // The library's proxy refuses plain requests once it has a `parentTunnel`, so plain requests and tunnels each get
  // their own.
  const forRequests = createHttpProxyServer(options);
  const forTunnels = createHttpProxyServer({ ...options, parentTunnel: relay?.tunnel });
  const server = createServer({ requestTimeout: 0 }, (...args) => void forRequests.emit('request', ...args)).on(
    'connect',
    (request: IncomingMessage, socket: Duplex, head: Buffer) =>
      at('http:').includes(request.url!)
        ? servePlain(forRequests, request.url!, socket)
        : void forTunnels.emit('connect', request, socket, head),
  );
  const socketPath = join(privateFolder, 'credentials.sock');
  await once(server.listen(socketPath).unref(), 'listening');

  return {
    route: { socketPath, domains: [...secretNames, ...registries.map(({ url }) => targetOf(new URL(url)).host)] },
    variables: { ...Object.fromEntries(TRUST_VARIABLES.map((name) => [name, bundle])), ...variables },
    close: () => server.close().closeAllConnections(),
  };
}
