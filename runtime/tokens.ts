import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { Refusal } from '../domain/errors.js';
import { credential, type Credential } from '../domain/machines/gateway.js';
import { LOCAL_MACHINE } from '../domain/machines/machines.js';
import type { Secrets } from '../domain/secrets.js';
import { inHome, NAMED_IN_SETTINGS, type Environment } from './environment.js';
import { persistentSecret, privateFolder, readIfThere, readRecord, writeRecord } from './files.js';
import { proxyPasswords } from './proxy.js';

export const ownerTokenFile = (env: Environment): string => inHome(env, 'token');

/** The instance's token, if there is one. Unlike `ownerToken`, this never creates it. */
export function knownToken(env: Environment): string | undefined {
  return env.SUPER_AGENT_TOKEN ?? readIfThere(ownerTokenFile(env))?.trim();
}

export function ownerToken(env: Environment): string {
  return env.SUPER_AGENT_TOKEN ?? persistentSecret(ownerTokenFile(env));
}

/**
 * The credential has a folder to itself, so that a daemon's container can be given that and nothing else of the home.
 */
const credentialFile = (env: Environment) => inHome(env, 'machine', 'credential.json');

export function readCredential(env: Environment): Credential | undefined {
  return credential.optional().parse(readRecord(credentialFile(env)));
}

export function writeCredential(env: Environment, given: Credential): void {
  privateFolder(dirname(credentialFile(env)));
  writeRecord(credentialFile(env), given);
}

/**
 * Removes the local daemon's credential, which the API writes anew at each start. An old one may name another port, or
 * be from another database.
 */
export function forgetLocalCredential(env: Environment): void {
  const { name = LOCAL_MACHINE } = readCredential(env) ?? {};
  if (name !== LOCAL_MACHINE) {
    throw new Refusal(
      `${env.SUPER_AGENT_HOME} is the home of the machine "${name}"; give the server another SUPER_AGENT_HOME.`,
    );
  }
  rmSync(credentialFile(env), { force: true });
}

/** Shorter values are not redacted: they are mostly placeholders, such as "ollama", that would match ordinary words. */
const SHORTEST_SECRET = 12;

export function serverSecrets(env: Environment): Secrets {
  const values = {
    ...Object.fromEntries(
      Object.entries(env).filter(
        ([name]) => NAMED_IN_SETTINGS.test(name) || /_((API|ENCRYPT)_KEY|KEY_DATA|TOKEN|SECRET|ALARM_URL)$/.test(name),
      ),
    ),
    ...proxyPasswords(),
    SUPER_AGENT_TOKEN: knownToken(env),
    DATABASE_PASSWORD: /^[^@]*\/\/[^:@]*:([^@]+)@/.exec(env.DATABASE_URL ?? '')?.[1],
  };
  return Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string] => (entry[1]?.length ?? 0) >= SHORTEST_SECRET),
  );
}
