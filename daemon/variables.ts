import { existsSync } from 'node:fs';
import type { Environment } from '../runtime/environment.js';
import { policyFile, workspacesIn } from './policy/file.js';
import { findRegistries } from './registries/find.js';

/**
 * What the daemon needs beyond the variables that commands inherit: where Temporal listens, its time to drain, and those that the owner's
 * registries are configured with. The daemon passes none of them on.
 */
export function daemonVariables(env: Environment, workspaces: string[]): Record<string, string> {
  const { SUPER_AGENT_PORT, SUPER_AGENT_DRAIN_SECONDS: drainSeconds, TEMPORAL_ADDRESS, TEMPORAL_UI_URL } = env;
  const listed = existsSync(policyFile(env)) ? workspacesIn(policyFile(env)) : [];
  return {
    ...findRegistries([...workspaces, ...listed]).variables,
    SUPER_AGENT_PORT: String(SUPER_AGENT_PORT),
    ...(drainSeconds !== undefined && { SUPER_AGENT_DRAIN_SECONDS: String(drainSeconds) }),
    ...(TEMPORAL_ADDRESS && { TEMPORAL_ADDRESS }),
    ...(TEMPORAL_UI_URL && { TEMPORAL_UI_URL }),
  };
}
