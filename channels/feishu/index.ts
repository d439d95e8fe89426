import type { Environment } from '../../runtime/environment.js';
import type { Channel } from '../channel.js';
import { keepConnected } from '../common/connection.js';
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
    receive: (app, intake) => receiveFeishu(app, intake, key),
    connect: key
      ? undefined
      : (intake) => keepConnected('feishu connection', intake, () => openLongConnection(env, api, intake)),
    listening: {
      sources: () => ['feishu/app'],
      open: (_source, _notes, intake) => Promise.resolve(feishuListener(api, intake)),
    },
    send: (thread, message) => sendToFeishu(api, thread, message),
  };
}
