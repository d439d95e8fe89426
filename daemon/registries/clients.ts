/**
 * The files and variables that point a Ticket's package managers at the owner's registries. None of them holds a login.
 */
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { isForMember } from '../../domain/machines/machines.js';
import type { TicketContext } from '../ticket-context.js';
import { textOf, versionOf } from '../toolchains/folders.js';
import { approvesAsOwner, isAt, unconfirmedRegistries, usableRegistries } from './access.js';
import { LOGIN, parseNpmrc } from './npm.js';
import { type Address, ConfigReader, hostOf, referencesIn } from './registry.js';

/** The proxy replaces the header that a package manager makes of this. */
const PLACEHOLDER = 'added-by-the-proxy';

const lines = (each: string[]) => each.map((line) => `${line}\n`).join('');

function npmrc(addresses: Address[], authority?: string): string {
  return lines([
    ...addresses.map(({ setting, url }) => `${setting}=${url}`),
    ...(authority ? [`cafile=${authority}`] : []),
  ]);
}

function pipConf(addresses: Address[], authority?: string): string {
  const urls = (setting: string) => addresses.filter((each) => each.setting === setting).map(({ url }) => url);
  const settings = {
    'index-url': urls('index-url'),
    'extra-index-url': urls('extra-index-url'),
    'trusted-host': addresses.filter(({ url }) => url.startsWith('http:')).map(hostOf),
    cert: authority ? [authority] : [],
  };
  return lines([
    '[global]',
    ...Object.entries(settings).flatMap(([name, values]) => (values.length > 0 ? `${name} = ${values.join(' ')}` : [])),
  ]);
}

/** An explicit index serves only the projects that name it themselves. */
function uvToml(addresses: Address[]): string {
  const usual = addresses.find(({ setting }) => setting === 'default');
  const extra = addresses.filter(({ setting }) => setting === 'extra').map(({ url }) => ({ url }));
  return stringify({ index: [...extra, ...(usual ? [{ url: usual.url, default: true }] : [])] });
}

const TOOLS = [
  { tool: 'npm', file: '.npmrc', render: npmrc },
  { tool: 'pip', file: '.config/pip/pip.conf', render: pipConf },
  { tool: 'uv', file: '.config/uv/uv.toml', render: uvToml },
] as const;

/**
 * The addresses for a Ticket's package managers. Unconfirmed registries are included, or a package manager would look
 * for the team's private names on a public registry, where anybody can claim them. Only a mirror without a login is
 * left out, and only if the Ticket cannot ask the owner for it.
 */
function addressesFor(ticketContext: TicketContext, workspace: string | undefined, hosts: string[]): Address[] {
  if (!isForMember(ticketContext.who)) return [];
  const closedMirrors = unconfirmedRegistries(ticketContext).filter(
    (each) => !approvesAsOwner(ticketContext) && !each.hasLogin && !hosts.some((host) => isAt(each, host)),
  );
  return ticketContext.policy.registryClients.addresses
    .filter((each) => each.workspace === undefined || each.workspace === workspace)
    .filter(({ setting, url }) => setting.startsWith('@') || !closedMirrors.some((each) => url.startsWith(each.url)));
}

/** By file. A bundle has hundreds of kilobytes, so it is read again only once it has changed. */
const bundles = new Map<string, { version: string; certificates: string }>();

/** Only the certificates are copied, because the owner's file may hold a private key too. */
function certificatesIn(file: string): string {
  const version = versionOf(file);
  const known = bundles.get(file);
  if (known?.version === version) return known.certificates;
  const certificates = lines(textOf(file).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []);
  bundles.set(file, { version, certificates });
  return certificates;
}

/** The package managers' configuration files, by their path in the Ticket's home. */
export function registryFiles(
  ticketContext: TicketContext,
  workspace: string | undefined,
  hosts: string[],
): Record<string, string> {
  const addresses = addressesFor(ticketContext, workspace, hosts);
  const files: Record<string, string> = {};
  for (const { tool, file, render } of TOOLS) {
    const own = addresses.filter((each) => each.tool === tool);
    const authority = tool !== 'uv' && ticketContext.policy.registryClients.authorities[tool];
    const [copy, certificates] = [`.config/${tool}-authorities.pem`, authority && certificatesIn(authority)];
    if (certificates) files[copy] = certificates;
    if (certificates || own.length > 0)
      files[file] = render(
        own,
        certificates ? join(ticketContext.disk.space(ticketContext.ticket).home, copy) : undefined,
      );
  }
  return files;
}

/**
 * Placeholders for the login variables in a project's own `.npmrc`, which pnpm and Yarn refuse if a variable in it is
 * not set.
 */
export function registryVariables(ticketContext: TicketContext, workspace: string | undefined): Record<string, string> {
  if (!workspace || usableRegistries(ticketContext).length === 0) return {};
  const settings = new ConfigReader({}).file(join(workspace, '.npmrc'), parseNpmrc) ?? [];
  return Object.fromEntries(
    settings
      .filter(([key]) => LOGIN.test(key))
      .flatMap(([, value]) => referencesIn(value))
      .filter((name) => !(name in ticketContext.policy.secretValues))
      .map((name) => [name, PLACEHOLDER]),
  );
}
