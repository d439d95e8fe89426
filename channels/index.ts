import type { Environment } from '../runtime/environment.js';
import { a2a } from './a2a/index.js';
import { calendars } from './calendar/index.js';
import type { Channel } from './channel.js';
import { email } from './email/index.js';
import type { Forge } from './github/forge.js';
import { web } from './web/index.js';

export interface ConnectedChannels {
  channels: Channel[];
  /** Absent without a credential. */
  forge?: Forge;
}

/**
 * A channel's libraries are loaded only once it is set up: by its variables or, for mail and calendars, in settings.
 */
export async function connectChannels(env: Environment): Promise<ConnectedChannels> {
  const has = (prefix: string) =>
    Object.entries(env).some(([name, value]) => name.startsWith(prefix) && value && !/_(URL|DOMAIN)$/.test(name));
  const github = has('GITHUB_') ? (await import('./github/index.js')).connectGitHub(env) : undefined;
  const channels = [
    web,
    github?.channel,
    has('SLACK_') && (await import('./slack/index.js')).slack(env),
    has('FEISHU_APP_') && (await import('./feishu/index.js')).feishu(env),
    email(env),
    calendars(env),
    a2a,
  ];
  return { channels: channels.flatMap((channel) => channel || []), forge: github?.forge };
}
