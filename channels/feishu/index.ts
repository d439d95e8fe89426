import type { Environment } from '../../runtime/environment.js';
import type { Channel } from '../channel.js';
import { keepConnected } from '../common/connection.js';
import { addressOf } from './address.js';
import { FeishuApi } from './api.js';
import { openLongConnection, receiveFeishu } from './events.js';
import { feishuListener } from './hear.js';
import { sendToFeishu } from './send.js';

/** Feishu, and Lark. With an encryption key it takes webhooks, and otherwise keeps a long connection. */
export function feishu(env: Environment): Channel {
  const api = new FeishuApi(env);
  const key = env.FEISHU_ENCRYPT_KEY;
  return {
    name: 'feishu',
    receive: (app, switchboard) => receiveFeishu(app, switchboard, key),
    connect: key
      ? undefined
      : (switchboard) =>
          keepConnected('feishu connection', switchboard, () => openLongConnection(env, api, switchboard)),
    listening: {
      sources: () => ['feishu/app'],
      open(source, _notes, intake) {
        const listener = feishuListener(api, intake);
        // An arrival may have waited since before there were spaces, while a repeat of it has gone to another.
        async function take(arrival: unknown): Promise<void> {
          const address = addressOf(arrival);
          if (!address || (await intake.keeps(source, arrival as object, address))) await listener.take(arrival);
        }
        return Promise.resolve({ ...listener, take });
      },
    },
    send: (thread, message) => sendToFeishu(api, thread, message),
  };
}
