/**
 * Which requests get a registry's login. One login often opens a whole forge, and a command should only be able to
 * install packages with it.
 */
import { unescape } from 'node:querystring';
import { textOf } from '../toolchains/folders.js';
import type { Registry } from './registry.js';

/** GitLab, Azure Artifacts and others serve files from another folder of the host than their index. */
const PACKAGE_FILE = /\/-\/.+\.tgz$|\.whl(\.metadata)?$|\/(pypi|packages|\+f)\/.+\.(tar\.gz|zip)$/;
/**
 * Paths that never get the login: npm's account pages, and the one at which Artifactory prints the caller's own login.
 */
const ACCOUNT =
  /\/-\/(npm\/v1\/(tokens|user)|user|v1\/login)(\/|$)|\/api\/(npm\/([^/]+\/)?auth(\/[^/]*)?\/?$|security\/)/i;
/** People configure one login for all of GitLab's projects, whose API also serves their code and their CI variables. */
const GITLAB_API = '/api/v4/';
const GITLAB_PACKAGES = /^(\/[\w-]+)?\/api\/v4\/(projects\/[^/]+\/|groups\/[^/]+\/-\/)?packages\//;
/** A server may resolve a path with any of these to another path than the one that is checked here. */
const AMBIGUOUS = /(^|\/)\.\.?(\/|$)|\/\/|[;\\%]/;
const LITERAL_LOGIN = /(_auth|_authToken|_password)\s*=\s*["']?[^\s"'$]|:\/\/[^/\s$]+@/i;
const AUDIT = /\/-\/npm\/v1\/security\/(advisories\/bulk|audits(\/quick)?)$/;

export interface RegistryRequest {
  method: string;
  origin: string;
  /** The path and the query, as the command spelled them. */
  target: string;
}

export const isPackageFile = (target: string): boolean => PACKAGE_FILE.test(target) && !target.includes('?');

/** The registry, if any, whose login goes with this request. */
export function loginFor(registries: Registry[], { method, origin, target }: RegistryRequest): Registry | undefined {
  const path = unescape(target.replace(/\?.*/s, ''));
  const onlyReads = method === 'GET' || method === 'HEAD' || (method === 'POST' && AUDIT.test(path));
  if (!onlyReads || AMBIGUOUS.test(path) || ACCOUNT.test(path)) return undefined;
  if (path.includes(GITLAB_API) && !GITLAB_PACKAGES.test(target)) return undefined;
  const here = registries
    .filter(({ url, hasLogin }) => hasLogin && url.startsWith(`${origin}/`))
    .sort((a, b) => b.url.length - a.url.length);
  const below = here.find(({ url }) => `${origin}${path}/`.startsWith(unescape(url)));
  return below ?? (PACKAGE_FILE.test(path) ? here[0] : undefined);
}

/**
 * The files that spell a login out, which are hidden from commands because the proxy adds the login. A file that only
 * names a variable does no harm.
 */
export function filesWithLogins(registries: Registry[]): string[] {
  const files = registries.flatMap(({ source, hasLogin }) => (hasLogin && source.startsWith('/') ? source : []));
  return files.filter((file) => LITERAL_LOGIN.test(textOf(file)));
}
