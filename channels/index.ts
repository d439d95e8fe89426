import type { Environment } from '../runtime/environment.js';
import type { Channel } from './channel.js';
import type { Forge } from './github/forge.js';
import { web } from './web/index.js';

export interface Outside {
  channels: Channel[];
  /** Absent without a credential. */
  forge?: Forge;
}

/** A channel that is not set up is not even loaded. */
export async function connectChannels(env: Environment): Promise<Outside> {
  if (!(env.GITHUB_WEBHOOK_SECRET ?? env.GITHUB_TOKEN ?? env.GITHUB_APP_ID)) return { channels: [web] };
  const { channel, forge } = (await import('./github/index.js')).connectGitHub(env);
  return { channels: [web, channel], forge };
}
