/** Reads and checks the API key and the certificates with which Temporal is reached. No message quotes a value. */
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import type { TLSConfig } from '@temporalio/client';
import { z } from 'zod';
import { messageOf, Refusal } from '../domain/errors.js';
import type { Environment } from './environment.js';
import { namesFile, PEM_VARIABLES } from './temporal-variables.js';
import { readText } from './user-files.js';

/** A piece of PEM, and the variable that gave it. */
interface Pem {
  variable: string;
  text: string;
}

export interface Tls {
  /** The variable that has turned TLS on. */
  variable: string;
  authority?: Pem;
  client?: { certificate: Pem; key: Pem };
  serverName?: string;
}

export interface Security {
  apiKey?: string;
  tls?: Tls;
}

const BLOCK = /-----BEGIN ([A-Z0-9 ]+)-----([^]*?)-----END \1-----/g;

/** Forms and secret stores indent PEM, join its lines, or spell their ends as `\n`. This writes each block anew. */
function blocksIn(text: string): string[] {
  return [...text.matchAll(BLOCK)].map(([, label, body]) => {
    const lines = body!.replace(/\\[rn]|\s/g, '').match(/.{1,64}/g) ?? [];
    return [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----\n`].join('\n');
  });
}

function textOf(variable: string, value: string): string {
  // Temporal's Web UI reads the older of these variables as base64.
  if (!namesFile(variable, value)) return value.includes('-----') ? value : Buffer.from(value, 'base64').toString();
  if (!existsSync(value)) throw new Refusal(`The file that ${variable} names does not exist; check the path.`);
  try {
    return readText(value);
  } catch (error) {
    throw new Refusal(`${variable} must name a PEM file. ${messageOf(error)}`);
  }
}

/** One file may hold both a certificate and its key, so only the blocks of the wanted kind are kept. */
function readPem(env: Environment, piece: keyof typeof PEM_VARIABLES): Pem | undefined {
  const [path, data, ...older] = PEM_VARIABLES[piece];
  if (env[path] && env[data]) throw new Refusal(`Set ${path} or ${data}, not both.`);
  const variable = [path, data, ...older].find((name) => env[name]);
  if (!variable) return undefined;
  const kind = piece === 'key' ? 'PRIVATE KEY' : 'CERTIFICATE';
  const blocks = blocksIn(textOf(variable, env[variable]!)).filter((block) => block.includes(`${kind}-----`));
  try {
    for (const block of blocks.length > 0 ? blocks : [''])
      void (piece === 'key' ? createPrivateKey(block) : new X509Certificate(block));
  } catch (cause) {
    const wanted = piece === 'key' ? 'private key without a passphrase' : 'certificate';
    const form = variable.endsWith('_DATA') ? 'all of its PEM text, in quotes' : 'the path of its PEM file';
    throw new Refusal(`${variable} gives no ${wanted}; set it to ${form}.`, { cause });
  }
  return { variable, text: blocks.join('') };
}

function readClient(env: Environment): Tls['client'] {
  const [certificate, key] = [readPem(env, 'certificate'), readPem(env, 'key')];
  if (!certificate && !key) return undefined;
  if (!key) throw new Refusal(`${certificate!.variable} needs its key; set ${PEM_VARIABLES.key[0]} too.`);
  if (!certificate)
    throw new Refusal(`${key.variable} needs its certificate; set ${PEM_VARIABLES.certificate[0]} too.`);

  const parsed = new X509Certificate(certificate.text);
  const subject = `the certificate in ${certificate.variable}`;
  if (!parsed.checkPrivateKey(createPrivateKey(key.text)))
    throw new Refusal(`The key in ${key.variable} does not match ${subject}; give the two that were made together.`);
  if (Date.parse(parsed.validTo) < Date.now())
    throw new Refusal(`The certificate in ${certificate.variable} expired on ${parsed.validTo}; renew it.`);
  if (Date.parse(parsed.validFrom) > Date.now())
    throw new Refusal(`Until ${parsed.validFrom}, ${subject} is not valid; check this machine's clock.`);
  return { certificate, key };
}

/** A shell may hold these variables for other programs, so the embedded Temporal is reached without them. */
export function securityOf(env: Environment): Security {
  if (!env.TEMPORAL_ADDRESS) return {};
  const { TEMPORAL_API_KEY: apiKey, TEMPORAL_TLS_SERVER_NAME: serverName } = env;
  if (apiKey && !/^[\x21-\x7e]+$/.test(apiKey))
    throw new Refusal('TEMPORAL_API_KEY has a space or a character that is not ASCII; set it to the key alone.');
  const { success, data: isWanted } = z.stringbool().optional().safeParse(env.TEMPORAL_TLS);
  if (!success) throw new Refusal('TEMPORAL_TLS must be true or false.');
  if (isWanted === false) return { apiKey };

  const [authority, client] = [readPem(env, 'authority'), readClient(env)];
  const variable = [
    isWanted && 'TEMPORAL_TLS',
    apiKey && 'TEMPORAL_API_KEY',
    client?.certificate.variable,
    authority?.variable,
    serverName && 'TEMPORAL_TLS_SERVER_NAME',
  ].find(Boolean);
  return { apiKey, tls: variable ? { variable, authority, client, serverName } : undefined };
}

/** The authorities that Node trusts. A Temporal worker's connection does not use Node's TLS, and must be given them. */
export function nodesAuthorities(): string {
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  return [...rootCertificates, extra && existsSync(extra) ? readText(extra) : ''].join('\n');
}

function tlsConfig({ authority, client, serverName }: Tls): TLSConfig {
  return {
    serverRootCACertificate: Buffer.from(authority?.text ?? nodesAuthorities()),
    serverNameOverride: serverName,
    clientCertPair: client && { crt: Buffer.from(client.certificate.text), key: Buffer.from(client.key.text) },
  };
}

/** What the SDK's two kinds of connection both take. Temporal Cloud finds a key's namespace by the header. */
export function connectionOptions({ apiKey, tls }: Security, namespace: string) {
  return {
    apiKey,
    tls: tls ? tlsConfig(tls) : false,
    metadata: apiKey || tls ? { 'temporal-namespace': namespace } : undefined,
  };
}
