import { FORGE, productAt, sourceOf } from '../../domain/forge/forge.js';
import { setForgeProduct } from '../../runtime/channel-names.js';
import type { Environment } from '../../runtime/environment.js';
import { log } from '../../runtime/log.js';
import type { Channel } from '../channel.js';
import { Forge } from './forge.js';
import { openListener } from './listener.js';
import { send } from './send.js';
import { receiveWebhooks } from './webhook.js';

/** GitHub, Gitea and Forgejo. */
export function connectGitHub(env: Environment): { channel: Channel; forge?: Forge } {
  const forge = (env.GITHUB_TOKEN ?? env.GITHUB_APP_ID) ? new Forge(env) : undefined;
  setForgeProduct(productAt(env.GITHUB_API_URL));
  // The start does not wait for the forge. If it is down now, each round of listening asks again.
  forge?.product().then(setForgeProduct, (err: unknown) => log.warn({ err }, 'Could not ask the forge what it is'));
  const channel: Channel = {
    name: FORGE,

    receive: (app, switchboard) => receiveWebhooks(app, switchboard, env.GITHUB_WEBHOOK_SECRET),
    listening: {
      sources: ({ repos }) => repos.map(({ name }) => sourceOf(name)),
      open: (source, notes, intake) => openListener(forge, source.slice(sourceOf('').length), notes, intake),
    },
    send: (thread, message) => send(forge, thread, message),
  };
  return { channel, forge };
}
