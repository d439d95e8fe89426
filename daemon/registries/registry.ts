/** A package registry that the owner's own configuration names. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { unescape } from 'node:querystring';
import { messageOf } from '../../domain/errors.js';
import { readText } from '../../runtime/user-files.js';

/** A Registry holds no credential, and so may be written to disk and to logs. */
export interface Registry {
  /** The address, which ends in a slash. The login applies to the paths below it. */
  url: string;
  /** The file or the variable that names it. */
  source: string;
  hasLogin: boolean;
  /** A file with the certificate authority that the owner's tools trust for it. */
  authority?: string;
}

export type Login = { token: string } | { username: string; password: string };

/** A setting that sends a package manager to a registry. */
export interface Address {
  tool: 'npm' | 'pip' | 'uv';
  setting: string;
  /** The registry's address, without any login. */
  url: string;
  /** Set if only this workspace's configuration has the setting. */
  workspace?: string;
}

/** What one tool's configuration says. */
export interface ToolConfig {
  registries: (Omit<Registry, 'hasLogin'> & { login?: Login })[];
  addresses: Address[];
  /** A file with the certificate authorities that the tool trusts for every registry. */
  authority?: string;
}

export const hostOf = ({ url }: Pick<Registry, 'url'>): string => new URL(url).host;

export function hostAndPortOf({ url }: Pick<Registry, 'url'>): string {
  const { hostname, port, protocol } = new URL(url);
  return `${hostname}:${port || (protocol === 'http:' ? 80 : 443)}`;
}

/** The words that the owner confirms. A login that is added later changes them, and so needs a new confirmation. */
export const labelOf = ({ url, hasLogin }: Registry): string => (hasLogin ? `${url} with the owner's login` : url);

/** The name, among the machine's secrets, of the Authorization header for a registry. */
export const secretOf = ({ url }: Pick<Registry, 'url'>): string => `login for ${url}`;

/** Takes the login out of an address. Undefined for a folder, or anything else that is not reached over HTTP. */
export function parseAddress(given: string): { url: string; username: string; password: string } | undefined {
  const url = URL.parse(given.trim());
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  return {
    url: url.origin + url.pathname.replace(/\/*$/, '/'),
    username: unescape(url.username),
    password: unescape(url.password),
  };
}

const REFERENCE = /\$\{(\w+)(\?|:?-([^}]*))?\}/g;

export const referencesIn = (text: string): string[] => [...text.matchAll(REFERENCE)].map(([, name]) => name!);

/** Reads the owner's files and variables, and notes which variables it used and what was wrong. */
export class ConfigReader {
  readonly problems = new Set<string>();
  readonly used: Record<string, string> = {};

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** A path that may start with `~`. */
  path(given: string): string {
    return given.replace(/^~(?=\/)/, () => this.env.HOME || homedir());
  }

  variable(name: string): string | undefined {
    const value = this.env[name] || undefined;
    if (value) this.used[name] = value;
    return value;
  }

  variables(names: RegExp): [name: string, value: string][] {
    return Object.keys(this.env).flatMap((name) => {
      const value = names.test(name) && this.variable(name);
      return value ? [[name, value] as [string, string]] : [];
    });
  }

  /** A parser's own message may quote a line with a password, so only the file is named. */
  file<T>(path: string | undefined, parse: (text: string) => T): T | undefined {
    if (!path || path === '/dev/null' || !existsSync(path)) return undefined;
    let text: string | undefined;
    try {
      text = readText(path);
      return parse(text);
    } catch (error) {
      this.problems.add(
        text === undefined ? messageOf(error) : `${path} has a mistake, so the registries that it names are not used.`,
      );
      return undefined;
    }
  }

  /** Fills in `${NAME}`. Undefined if such a variable is not set. */
  expand(text: string, source: string): string | undefined {
    let complete = true;
    const expanded = text.replace(REFERENCE, (_, name: string, optional?: string, otherwise?: string) => {
      const value = this.variable(name) ?? otherwise ?? (optional && '');
      if (value !== undefined) return value;
      complete = false;
      this.problems.add(`${source} uses ${name}, which is not set; export it, then start Super-agent again.`);
      return '';
    });
    return complete ? expanded : undefined;
  }
}
