/** Which model each role calls, and where. */
import { ANTHROPIC_URL, type Api, OPENAI_URL, providerAt } from '../domain/models/providers.js';
import { KEYS_FILE } from './env-file.js';
import { type Environment, inHome, readEnvFile } from './environment.js';

export interface Endpoint {
  baseUrl: string;
  apiKey?: string;
  model?: string;
  /** The variables that these came from, so that an error names the right one. */
  variables: Record<'baseUrl' | 'apiKey' | 'model', string>;
  /** Where the address and the key came from, if not from the environment: the saved keys, or a first run's form. */
  source?: 'saved' | 'typed';
  /** Set where the variables themselves imply an API. */
  api?: Api;
  /** The endpoint to use instead when settings choose the Messages API for the model. */
  viaMessages?: Endpoint;
  fallback?: Endpoint;
}

export type Endpoints = Record<'router' | 'worker' | 'watchdog', Endpoint>;

type Role = 'ROUTER' | 'WORKER' | 'WATCHDOG';

const sameOrigin = (a: string, b: string) => new URL(a).origin === new URL(b).origin;

/**
 * Applies a role's own variables to `base`. A key is never sent to another address than the one that it was given for.
 */
function withOverrides(base: Endpoint, env: Environment, name: Role | 'FALLBACK' | `${Role}_FALLBACK`): Endpoint {
  const own = {
    baseUrl: `SUPER_AGENT_${name}_BASE_URL`,
    apiKey: `SUPER_AGENT_${name}_API_KEY`,
    model: `SUPER_AGENT_${name}_MODEL`,
  } as const;
  const baseUrl = env[own.baseUrl] ?? base.baseUrl;
  const hasOwnKey = env[own.apiKey] !== undefined || !sameOrigin(baseUrl, base.baseUrl);
  return {
    baseUrl,
    apiKey: hasOwnKey ? env[own.apiKey] : base.apiKey,
    model: env[own.model] ?? base.model,
    variables: {
      baseUrl: (env[own.baseUrl] ? own : base.variables).baseUrl,
      apiKey: (hasOwnKey ? own : base.variables).apiKey,
      model: (env[own.model] ? own : base.variables).model,
    },
  };
}

/**
 * Many shells hold an ANTHROPIC_API_KEY for other programs. So it goes only to Anthropic's address, and to an address
 * that has no key of its own and that settings declare to speak the Messages API. A key with which some role calls
 * Anthropic was given for that, and goes nowhere else.
 */
function withAnthropic(own: Endpoint, env: Environment, isInUse: boolean): Endpoint {
  const { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: named } = env;
  const address = named ?? ANTHROPIC_URL;
  const withKey = (endpoint: Endpoint): Endpoint => ({
    ...endpoint,
    apiKey: key,
    source: undefined,
    variables: { ...endpoint.variables, apiKey: 'ANTHROPIC_API_KEY' },
  });
  const hasRolesKey = own.apiKey !== undefined && own.variables.apiKey !== 'OPENAI_API_KEY';

  // OpenAI's address is only the default, and serves neither Claude nor the Messages API.
  if (own.baseUrl === OPENAI_URL) {
    const variables = { ...own.variables, baseUrl: 'ANTHROPIC_BASE_URL' };
    const moved: Endpoint = { ...own, baseUrl: address, api: 'messages', variables };
    const anthropic = hasRolesKey && own.apiKey?.startsWith('sk-ant-') ? moved : withKey(moved);
    return own.model?.startsWith('claude-') ? anthropic : { ...own, viaMessages: anthropic };
  }
  if (hasRolesKey || own.source === 'saved') return own;
  if (sameOrigin(own.baseUrl, ANTHROPIC_URL) && sameOrigin(own.baseUrl, address))
    return own.apiKey && (!key || own.apiKey.startsWith('sk-ant-')) ? own : withKey(own);
  if (!key || own.apiKey) return own;
  const isNamed = named !== undefined && sameOrigin(named, own.baseUrl);
  if (isNamed && providerAt(own.baseUrl) === 'anthropic') return withKey(own);
  return isNamed || (!named && !isInUse) ? { ...own, viaMessages: withKey(own) } : own;
}

export function endpointsOf(env: Environment): Endpoints {
  const endpoints = resolveEndpoints(env, false);
  const isInUse = Object.values(endpoints)
    .flatMap((endpoint) => [endpoint, endpoint.fallback])
    .some((endpoint) => endpoint?.variables.apiKey === 'ANTHROPIC_API_KEY');
  return isInUse ? resolveEndpoints(env, true) : endpoints;
}

function resolveEndpoints(env: Environment, anthropicKeyIsInUse: boolean): Endpoints {
  const saved = readEnvFile(inHome(env, KEYS_FILE));
  function finish(own: Endpoint): Endpoint {
    // A part inherits the saved values as plain variables, so only comparing the values shows whether they were saved.
    const isSaved =
      own.variables.apiKey === 'OPENAI_API_KEY' &&
      own.baseUrl === saved.OPENAI_BASE_URL &&
      own.apiKey === saved.OPENAI_API_KEY;
    return withAnthropic(isSaved ? { ...own, source: 'saved' } : own, env, anthropicKeyIsInUse);
  }

  const usual: Endpoint = {
    baseUrl: env.OPENAI_BASE_URL,
    apiKey: env.OPENAI_API_KEY,
    model: env.SUPER_AGENT_MODEL,
    variables: { baseUrl: 'OPENAI_BASE_URL', apiKey: 'OPENAI_API_KEY', model: 'SUPER_AGENT_MODEL' },
  };
  function forRole(role: Role): Endpoint {
    const own = withOverrides(usual, env, role);
    const fallbackOver = (base: Endpoint, name: 'FALLBACK' | `${Role}_FALLBACK`) =>
      (env[`SUPER_AGENT_${name}_MODEL`] ?? env[`SUPER_AGENT_${name}_BASE_URL`])
        ? withOverrides(base, env, name)
        : undefined;
    const fallback = fallbackOver(own, `${role}_FALLBACK`) ?? fallbackOver({ ...usual, model: own.model }, 'FALLBACK');
    return { ...finish(own), fallback: fallback && finish(fallback) };
  }
  const router = forRole('ROUTER');
  const watchdog = forRole('WATCHDOG');
  // If only the Router's and the Worker's models are named, the Watchdog uses the Router's.
  return { router, worker: forRole('WORKER'), watchdog: watchdog.model ? watchdog : router };
}
