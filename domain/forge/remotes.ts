/** Which repository a git address names. */
import { repoIn } from './repo-name.js';

export interface Remote {
  /** There is none if the address is relative, or a path. */
  host?: string;
  /** As a forge would call it: owner/name, in small letters. */
  name: string;
}

/**
 * Takes addresses as git does: URLs, `git@host:owner/name`, paths, and with `parent` those of submodules that are
 * relative to it. No login comes through.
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
