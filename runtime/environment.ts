import { createPrivateKey } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { parseOrRefuse, Refusal, Unavailable } from '../domain/errors.js';
import { gatewayUrl } from '../domain/machines/gateway.js';
import { OPENAI_URL } from '../domain/models/providers.js';
import { KEYS_FILE, overSaved, parseEnvFile, type Variables, withoutBlanks } from './env-file.js';
import { resolvedPemFiles, SECURITY_VARIABLES, type SecurityVariables } from './temporal-variables.js';
import { readText, userPath } from './user-files.js';

const text = z.string().optional();
const httpUrl = z.url({ protocol: /^https?$/, error: 'expected an address that starts with http:// or https://' });
const secret = z.string().regex(/^[\x21-\x7e]+$/, 'expected no spaces and only ASCII characters');
const USUAL_HOME = '~/.super-agent';
const PORT_HELP = 'expected a port number from 1 to 65532';
const DRAIN_HELP = 'expected a number of seconds from 0 to 3600';

/** These are checked only when they are used, because they may be there for other programs. */
const temporalSecurity = Object.fromEntries(SECURITY_VARIABLES.map((name) => [name, text])) as Record<
  keyof SecurityVariables,
  typeof text
>;

function provider<Name extends string>(name: Name) {
  const url = httpUrl.optional();
  return {
    [`SUPER_AGENT_${name}_MODEL`]: text,
    [`SUPER_AGENT_${name}_API_KEY`]: secret.optional(),
    [`SUPER_AGENT_${name}_BASE_URL`]: url,
  } as Record<`SUPER_AGENT_${Name}_${'MODEL' | 'API_KEY'}`, typeof text> &
    Record<`SUPER_AGENT_${Name}_BASE_URL`, typeof url>;
}

const variables = z.object({
  SUPER_AGENT_HOME: z.string().default(USUAL_HOME),
  SUPER_AGENT_PORT: z.coerce.number(PORT_HELP).int(PORT_HELP).min(1, PORT_HELP).max(65_532, PORT_HELP).default(7400),
  SUPER_AGENT_HOST: z.string().default('127.0.0.1'),
  SUPER_AGENT_URL: httpUrl.optional(),
  SUPER_AGENT_PREVIEW_URL: httpUrl.optional(),
  SUPER_AGENT_TOKEN: secret.optional(),
  SUPER_AGENT_SPACE: text,
  SUPER_AGENT_GATEWAY_HOST: text,
  SUPER_AGENT_GATEWAY_URL: gatewayUrl.optional(),
  SUPER_AGENT_TLS_CERT: text,
  SUPER_AGENT_TLS_KEY: text,
  SUPER_AGENT_JOIN: text,
  SUPER_AGENT_DRAIN_SECONDS: z.coerce
    .number(DRAIN_HELP)
    .int(DRAIN_HELP)
    .min(0, DRAIN_HELP)
    .max(3600, DRAIN_HELP)
    .optional(),
  SUPER_AGENT_LOG: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['debug', 'info', 'warn', 'error']))
    .default('info'),
  OPENAI_BASE_URL: httpUrl.default(OPENAI_URL),
  OPENAI_API_KEY: secret.optional(),
  ANTHROPIC_BASE_URL: httpUrl.optional(),
  ANTHROPIC_API_KEY: secret.optional(),
  SUPER_AGENT_MODEL: text,
  ...provider('ROUTER'),
  ...provider('WORKER'),
  ...provider('WATCHDOG'),
  ...provider('FALLBACK'),
  ...provider('ROUTER_FALLBACK'),
  ...provider('WORKER_FALLBACK'),
  ...provider('WATCHDOG_FALLBACK'),
  SUPER_AGENT_SEARCH_API_KEY: secret.optional(),
  SUPER_AGENT_ALARM_URL: httpUrl.optional(),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'expected an address that starts with postgres://')
    .optional(),
  TEMPORAL_ADDRESS: z
    .string()
    .regex(/^(\[.+\]|[^/:]+)(:\d+)?$/, 'expected host:port, such as localhost:7233')
    .optional(),
  TEMPORAL_NAMESPACE: z.string().default('default'),
  TEMPORAL_UI_URL: httpUrl.optional(),
  TEMPORAL_CLI: text,
  ...temporalSecurity,
  GITHUB_WEBHOOK_SECRET: text,
  GITHUB_TOKEN: secret.optional(),
  GITHUB_API_URL: httpUrl.optional(),
  GITHUB_APP_ID: secret.optional(),
  GITHUB_APP_PRIVATE_KEY: text,
  SLACK_BOT_TOKEN: secret.optional(),
  SLACK_APP_TOKEN: secret.optional(),
  SLACK_SIGNING_SECRET: text,
  SLACK_API_URL: httpUrl.optional(),
  FEISHU_APP_ID: secret.optional(),
  FEISHU_APP_SECRET: secret.optional(),
  FEISHU_ENCRYPT_KEY: text,
  FEISHU_DOMAIN: z
    .union(
      [
        z
          .string()
          .toLowerCase()
          .pipe(z.enum(['feishu', 'lark'])),
        httpUrl,
      ],
      'expected feishu, lark or an address',
    )
    .optional(),
});

/** Settings can name the variables that start like this, to give a secret to an MCP server, a mailbox, a calendar or a peer. */
export const NAMED_IN_SETTINGS = /^(MCP|MAILBOX|CALENDAR|PEER)_/;
export type Environment = z.infer<typeof variables> &
  Record<`${'MCP' | 'MAILBOX' | 'CALENDAR' | 'PEER'}_${string}`, string | undefined>;

export function namedSecret(env: Environment, name: string): string {
  const value = (env as Record<string, unknown>)[name];
  if (typeof value !== 'string') throw new Unavailable(`${name} is not set; put it in .env, then restart.`, 60_000);
  return value;
}

/** The GitHub App's key, whether the variable holds it or names its file. */
function appKey({ GITHUB_APP_ID: id, GITHUB_APP_PRIVATE_KEY: given }: z.infer<typeof variables>) {
  if (!id !== !given) throw new Refusal('Set both GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY, or neither.');
  if (!given) return undefined;
  const pem = given.includes('-----') ? given.replaceAll('\\n', '\n') : readText(userPath(given));
  try {
    createPrivateKey(pem);
  } catch (cause) {
    throw new Refusal(
      "GITHUB_APP_PRIVATE_KEY is no private key; give the path of the App's .pem file, or all of its text in quotes.",
      { cause },
    );
  }
  return { GITHUB_APP_PRIVATE_KEY: pem };
}

export const VARIABLE_NAMES = Object.keys(variables.shape);

export const readEnvFile = (file: string): Variables => (existsSync(file) ? parseEnvFile(readText(file), file) : {});

/** The process's variables, over those of `.env` in the current folder. An empty value counts as none. */
export function givenVariables(): Variables {
  return { ...readEnvFile(resolve('.env')), ...withoutBlanks(process.env) };
}

/** The given variables, over those that the first run or `init` has saved in the home. */
export function loadEnvironment(): Environment {
  const own = givenVariables();
  const saved = readEnvFile(join(userPath(own.SUPER_AGENT_HOME ?? USUAL_HOME), KEYS_FILE));
  return parseEnvironment(overSaved(own, saved));
}

/** Anthropic's variables may be there for other programs. A fault in them stops only those who call Claude with them. */
function withoutUnusedFaults(given: Variables): Variables {
  const { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL, ...rest } = given;
  const areSound = variables.pick({ ANTHROPIC_API_KEY: true, ANTHROPIC_BASE_URL: true }).safeParse(given).success;
  const callsClaude = Object.entries(given).some(
    ([name, value]) =>
      /^SUPER_AGENT_(\w+_)?MODEL$/.test(name) &&
      value.startsWith('claude-') &&
      (given[name.replace(/MODEL$/, 'BASE_URL')] ?? given.OPENAI_BASE_URL ?? OPENAI_URL) === OPENAI_URL,
  );
  return areSound || callsClaude ? given : rest;
}

export function parseEnvironment(given: Variables): Environment {
  // The key is listed even when it is unset, so that no part inherits a key that `overSaved` has dropped.
  const env = { OPENAI_API_KEY: undefined, ...parseOrRefuse(variables, withoutUnusedFaults(given)) };
  const named = Object.fromEntries(Object.entries(given).filter(([name]) => NAMED_IN_SETTINGS.test(name)));
  if (!env.FEISHU_APP_ID !== !env.FEISHU_APP_SECRET)
    throw new Refusal('Set both FEISHU_APP_ID and FEISHU_APP_SECRET, or neither.');
  const { SUPER_AGENT_HOME: home, SUPER_AGENT_TLS_CERT: cert, SUPER_AGENT_TLS_KEY: key } = env;
  if (!cert !== !key) throw new Refusal('Set both SUPER_AGENT_TLS_CERT and SUPER_AGENT_TLS_KEY, or neither.');
  const tls = cert && key && { SUPER_AGENT_TLS_CERT: userPath(cert), SUPER_AGENT_TLS_KEY: userPath(key) };
  const pemFiles = resolvedPemFiles(env, userPath);
  return { ...named, ...env, ...tls, ...pemFiles, ...appKey(env), SUPER_AGENT_HOME: userPath(home) };
}

export function inHome(env: Environment, ...parts: string[]): string {
  return join(env.SUPER_AGENT_HOME, ...parts);
}
