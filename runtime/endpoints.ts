/** Which model each role calls, and where. */
import type { Environment } from './environment.js';

export interface Endpoint {
  baseUrl: string;
  apiKey?: string;
  model?: string;
  /** The variables that these came from, so that an error names the right one. */
  variables: Record<'baseUrl' | 'apiKey' | 'model', string>;
  fallback?: Endpoint;
}

export type Endpoints = Record<'router' | 'worker' | 'watchdog', Endpoint>;

type Role = 'ROUTER' | 'WORKER' | 'WATCHDOG';

/** A key is never sent to another address than the one that it was given for. */
function over(base: Endpoint, env: Environment, name: Role | 'FALLBACK' | `${Role}_FALLBACK`): Endpoint {
  const own = {
    baseUrl: `SUPER_AGENT_${name}_BASE_URL`,
    apiKey: `SUPER_AGENT_${name}_API_KEY`,
    model: `SUPER_AGENT_${name}_MODEL`,
  } as const;
  const baseUrl = env[own.baseUrl] ?? base.baseUrl;
  const hasOwnKey = env[own.apiKey] !== undefined || new URL(baseUrl).origin !== new URL(base.baseUrl).origin;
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

export function endpointsOf(env: Environment): Endpoints {
  const usual: Endpoint = {
    baseUrl: env.OPENAI_BASE_URL,
    apiKey: env.OPENAI_API_KEY,
    model: env.SUPER_AGENT_MODEL,
    variables: { baseUrl: 'OPENAI_BASE_URL', apiKey: 'OPENAI_API_KEY', model: 'SUPER_AGENT_MODEL' },
  };
  function forRole(role: Role): Endpoint {
    const own = over(usual, env, role);
    const fallbackOver = (base: Endpoint, name: 'FALLBACK' | `${Role}_FALLBACK`) =>
      (env[`SUPER_AGENT_${name}_MODEL`] ?? env[`SUPER_AGENT_${name}_BASE_URL`]) ? over(base, env, name) : undefined;
    return {
      ...own,
      fallback: fallbackOver(own, `${role}_FALLBACK`) ?? fallbackOver({ ...usual, model: own.model }, 'FALLBACK'),
    };
  }
  const router = forRole('ROUTER');
  const watchdog = forRole('WATCHDOG');
  // Whoever has named only the other two models still gets a Watchdog that can think.
  return { router, worker: forRole('WORKER'), watchdog: watchdog.model ? watchdog : router };
}
