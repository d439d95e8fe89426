/** Which proxy, if any, the process's variables name for an address. */
import { BlockList, isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { ProxyError } from '../domain/errors.js';

export interface Proxy {
  /** The proxy's name in error messages. It never holds the login. */
  name: string;
  kind: 'http' | 'https' | 'socks';
  host: string;
  port: number;
  login?: { username: string; password: string };
}

export interface Target {
  /** An IPv6 address has no brackets here. */
  host: string;
  port: number;
}

export const PROXY_VARIABLES = ['HTTPS_PROXY', 'HTTP_PROXY', 'ALL_PROXY'];

const SCHEMES: Record<string, Pick<Proxy, 'kind' | 'port'>> = {
  http: { kind: 'http', port: 80 },
  https: { kind: 'https', port: 443 },
  socks: { kind: 'socks', port: 1080 },
  socks5: { kind: 'socks', port: 1080 },
  socks5h: { kind: 'socks', port: 1080 },
};

/** These hosts are always reached directly, because to a proxy they would mean its own machine, or nothing. */
const THIS_MACHINE = [
  ...['localhost', '127.0.0.0/8', '::1', '0.0.0.0', '::'],
  ...['host.docker.internal', 'host.containers.internal'],
];

/** The name under which a variable is set. Lower case wins, as it does for curl. */
export const setName = (variables: NodeJS.ProcessEnv, name: string): string | undefined =>
  [name.toLowerCase(), name].find((each) => variables[each]?.trim());

const withoutBrackets = (host: string) => host.replace(/^\[(.*)\]/, '$1');

export const hostAndPort = ({ host, port }: Target): string => `${host.includes(':') ? `[${host}]` : host}:${port}`;

export function targetOf(url: URL, usualPort = /^(http|ws):$/.test(url.protocol) ? 80 : 443): Target {
  return { host: withoutBrackets(url.hostname), port: Number(url.port) || usualPort };
}

export const targetOfAddress = (address: string, usualPort: number): Target =>
  targetOf(new URL(`tcp://${address}`), usualPort);

const PARTS = /^(?:(\w+):\/\/)?(?:(.*)@)?(.*)$/s;

/** The proxies' passwords as they are written in the variables, which is how they would show in a command's output. */
export function proxyPasswords(variables: NodeJS.ProcessEnv = process.env): Record<string, string | undefined> {
  const passwordIn = (value = '') => /:(.+)/s.exec(PARTS.exec(value)![2] ?? '')?.[1];
  return Object.fromEntries(PROXY_VARIABLES.map((name) => [`${name}_PASSWORD`, passwordIn(variables[name])]));
}

/** The login is cut off before the rest is read as a URL, because people seldom percent-encode a password. */
function parseProxy(variable: string, value: string): Proxy {
  const [, scheme = 'http', login, address] = PARTS.exec(value.trim())!;
  const known = SCHEMES[scheme.toLowerCase()];
  // With a scheme that URL knows, it would drop a port of 80 or 443.
  const url = URL.parse(`proxy://${address}`);
  if (!known || !url?.hostname || url.pathname.length > 1) {
    throw new ProxyError(
      `${variable} is not a proxy's address; write 'http://host:port' or 'http://user:password@host:port' (or https, or socks5)`,
    );
  }
  const target = targetOf(url, known.port);
  const [username = '', ...password] = login?.split(':') ?? [];
  return {
    name: `the proxy ${hostAndPort(target)} (${variable})`,
    kind: known.kind,
    ...target,
    ...(login && { login: { username: unescape(username), password: unescape(password.join(':')) } }),
  };
}

const family = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** An entry of NO_PROXY is `*`, a domain with all below it, an address or a range, and may end in a port. */
function covers(entry: string, { host, port }: Target): boolean {
  if (entry === '*') return true;
  const bare = entry.replace(/^\w+:\/\/|\/$/g, '');
  const [, withoutPort = bare, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(bare) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  const [name = '', bits] = withoutBrackets(withoutPort).split('/');

  if (isIP(name)) {
    const width = isIP(name) === 6 ? 128 : 32;
    if (!isIP(host) || (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= width))) return false;
    const range = new BlockList();
    range.addSubnet(name, Number(bits ?? width), family(name));
    return range.check(host, family(host));
  }
  // Windows writes a range as 192.168.*.
  if (name.endsWith('.*')) return isIP(host) === 4 && host.startsWith(name.slice(0, -1));
  const domain = name.replace(/^\*?\.?|\.$/g, '');
  return domain !== '' && !isIP(host) && `.${host}`.endsWith(`.${domain}`);
}

export function noProxyEntries(variables: NodeJS.ProcessEnv): string[] {
  return (variables[setName(variables, 'NO_PROXY') ?? ''] ?? '').split(/[\s,;]+/).filter(Boolean);
}

function isDirect(given: Target, variables: NodeJS.ProcessEnv): boolean {
  const target = { ...given, host: given.host.toLowerCase().replace(/\.$/, '') };
  // A name without a dot, such as that of a Compose service, has a meaning only on this network.
  if (!/[.:]/.test(target.host)) return true;
  return [...THIS_MACHINE, ...noProxyEntries(variables)].some((entry) => covers(entry.toLowerCase(), target));
}

/** HTTP_PROXY is for plain HTTP, and HTTPS_PROXY for all that needs a tunnel. Throws a ProxyError if it is unreadable. */
export function proxyFor(
  target: Target,
  variable: 'HTTP_PROXY' | 'HTTPS_PROXY' = 'HTTPS_PROXY',
  variables: NodeJS.ProcessEnv = process.env,
): Proxy | undefined {
  const name = setName(variables, variable) ?? setName(variables, 'ALL_PROXY');
  return name && !isDirect(target, variables) ? parseProxy(name.toUpperCase(), variables[name]!) : undefined;
}

export function proxyForUrl(url: URL): Proxy | undefined {
  return proxyFor(targetOf(url), /^(http|ws):$/.test(url.protocol) ? 'HTTP_PROXY' : 'HTTPS_PROXY');
}

export function loginHeader({ login }: Pick<Proxy, 'login'>): Record<string, string> {
  if (!login) return {};
  return { 'proxy-authorization': `Basic ${Buffer.from(`${login.username}:${login.password}`).toString('base64')}` };
}
