import { OF_SERVICES } from '../../runtime/env-file.js';
import type { Environment } from '../../runtime/environment.js';

const MODEL = 'scripted-demo';

/** The demo reaches no service that has been configured, and every role gets the scripted model. */
export function demoEnvironment(
  real: Environment,
  own: { home: string; token: string; modelUrl: string },
): Environment {
  const services = Object.keys(real).filter((name) => OF_SERVICES.test(name));
  return {
    ...real,
    // The variables are set to undefined and not removed, so that the parts do not inherit them from this process.
    ...Object.fromEntries(services.map((name) => [name, undefined])),
    SUPER_AGENT_HOME: own.home,
    SUPER_AGENT_TOKEN: own.token,
    SUPER_AGENT_URL: undefined,
    SUPER_AGENT_GATEWAY_URL: undefined,
    SUPER_AGENT_ALARM_URL: undefined,
    DATABASE_URL: undefined,
    TEMPORAL_ADDRESS: undefined,
    TEMPORAL_UI_URL: undefined,
    OPENAI_BASE_URL: own.modelUrl,
    OPENAI_API_KEY: undefined,
    SUPER_AGENT_MODEL: MODEL,
  };
}
