import { Refusal } from '../../domain/errors.js';
import type { Environment } from '../../runtime/environment.js';
import type { Channel } from '../channel.js';
import { keepConnected } from '../common/connection.js';
import { SlackApi } from './api.js';
import { WORKSPACE } from './arrivals.js';
import { catchUpAll, openSocket, receiveEvents } from './events.js';
import { openSlackListener } from './listener.js';
import { sendToSlack } from './send.js';

export function slack(env: Environment): Channel {
  const api = new SlackApi(env);
  const { SLACK_APP_TOKEN: appToken, SLACK_SIGNING_SECRET: secret } = env;
  return {
    name: 'slack',
    receive: (app, switchboard) => receiveEvents(app, api, switchboard, secret),
    connect: (switchboard) =>
      keepConnected('slack connection', switchboard, async () => {
        if (appToken) return openSocket(env, appToken, api, switchboard);
        if (!secret)
          throw new Refusal(
            'Nothing can arrive: set SLACK_APP_TOKEN, or SLACK_SIGNING_SECRET for the Events API, in .env, then restart.',
          );
        await catchUpAll(switchboard);
        return { closed: new Promise(() => {}), close() {} };
      }),
    listening: {
      sources: () => [WORKSPACE],
      open: (source, notes, intake) => openSlackListener(api, source, notes, intake),
    },
    send: (thread, message) => sendToSlack(api, thread, message),
  };
}
