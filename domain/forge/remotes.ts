/** Which repository a git address names. */
import { repoIn } from './repo-name.js';

export interface Remote {
  /** The host is missing if the address is relative, or is a path. */
  host?: string;
  /** The name as a forge writes it: owner/name, in lower case. */
  name: string;
}

/**
 * Parses an address as git does: a URL, `git@host:owner/name` or a path. A submodule's address may be relative to
 * `parent`. The result never holds a login.
 */
export function repoAt(address: string, parent?: string): Remote | undefined {
  const isRelative = /^\.\.?\//.test(address);
  const [, scpHost, scpPath] = /^(?:[^/@]+@)?([^/:]+):(?!\/\/)(.*)$/.exec(address) ?? [];
  const spelled = scpHost ? `ssh://${scpHost}/${scpPath}` : address;
  const base = `file:///${isRelative && parent ? `${parent}/` : ''}`;
  if (!URL.canParse(spelled, base)) return undefined;
  const { hostname, pathname } = new URL(spelled, base);
  // A submodule at a path is on somebody's own disk.
  if (parent && !isRelative && !hostname) return undefined;
  const parts = pathname.replace(/(\/?\.git)?\/*$/, '').split('/');
  const name = repoIn(parts.slice(-2).join('/').toLowerCase());
  return name ? { name, ...(hostname && { host: hostname.toLowerCase() }) } : undefined;
}
