/** The owner's registries, read anew for every call, since some logins last only hours. */
import type { Secrets } from '../../domain/secrets.js';
import { isRegistry } from '../policy/schema.js';
import { findForNpm } from './npm.js';
import { findForPython } from './python.js';
import { type Address, ConfigReader, hostOf, type Login, type Registry, secretOf } from './registry.js';

/** A shorter password could be an ordinary word, which must not be taken out of files and output. */
const SHORTEST_REDACTED = 12;

/** How the owner's package managers are set up. */
export interface Clients {
  addresses: Address[];
  /** Files of certificates, such as that of a proxy that inspects TLS. */
  authorities: { npm?: string; pip?: string };
}

export interface OwnRegistries {
  registries: Registry[];
  clients: Clients;
  /** Each Authorization header, and its parts that are to be redacted. */
  secrets: Secrets;
  /** The variables that all this was read from. */
  variables: Record<string, string>;
  problems: string[];
}

function secretsOf(name: string, login: Login): Secrets {
  const [scheme, sent, typed] =
    'token' in login
      ? ['Bearer', login.token, '']
      : [
          'Basic',
          Buffer.from(`${login.username}:${login.password}`).toString('base64'),
          login.password || login.username,
        ];
  return {
    [name]: `${scheme} ${sent}`,
    ...(sent.length >= SHORTEST_REDACTED && { [`token of the ${name}`]: sent }),
    ...(typed.length >= SHORTEST_REDACTED && { [`password of the ${name}`]: typed }),
  };
}

export function findRegistries(workspaces: string[], env = process.env): OwnRegistries {
  const reader = new ConfigReader(env);
  const [npm, python] = [findForNpm(reader, workspaces), findForPython(reader)];
  const registries = new Map<string, Registry>();
  const secrets: Secrets = {};
  for (const { login, ...registry } of [...npm.registries, ...python.registries]) {
    if (registries.get(registry.url)?.hasLogin || (!login && isRegistry(hostOf(registry)))) continue;
    registries.set(registry.url, { ...registry, hasLogin: login !== undefined });
    if (login) Object.assign(secrets, secretsOf(secretOf(registry), login));
  }
  return {
    registries: [...registries.values()],
    clients: {
      addresses: [...npm.addresses, ...python.addresses],
      authorities: { npm: npm.authority, pip: python.authority },
    },
    secrets,
    variables: reader.used,
    problems: [...reader.problems],
  };
}
