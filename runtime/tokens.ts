import { type Environment, inHome } from './environment.js';
import { lastingSecret } from './files.js';

export const ownerTokenFile = (env: Environment): string => inHome(env, 'token');

export function ownerToken(env: Environment): string {
  return env.SUPER_AGENT_TOKEN ?? lastingSecret(ownerTokenFile(env));
}

/** It has a folder to itself, so that a daemon's container can be given this and nothing else of the home. */
export function machineToken(env: Environment): string {
  return env.SUPER_AGENT_MACHINE_TOKEN ?? lastingSecret(inHome(env, 'machine', 'token'));
}
