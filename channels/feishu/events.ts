/**
 * Receives Feishu's events, over the long connection or as encrypted webhooks. Both only store each event for the
 * listener.
 */
import * as lark from '@larksuiteoapi/node-sdk';
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { raw, type IRouter, type Request } from 'express';
import { z } from 'zod';
import { messageOf, Problem, proxyErrorIn, Unavailable } from '../../domain/errors.js';
import type { Environment } from '../../runtime/environment.js';
import type { Switchboard } from '../channel.js';
import type { Connection } from '../common/connection.js';
import { watchSignatures } from '../common/webhook-health.js';
import { hasSignature, isFresh, rawBody } from '../common/webhook-request.js';
import { addressOf } from './address.js';
import { AGENTS, clientOptions, FeishuApi } from './api.js';

const MESSAGE_EVENT = 'im.message.receive_v1';
const MAX_BODY_BYTES = 2 * 1024 * 1024;
const CONNECT_MS = 20_000;
const PONG_TIMEOUT_S = 30;

const inChat = z.object({
  sender: z.unknown(),
  message: z.looseObject({ chat_id: z.string().regex(/^[\w-]{1,100}$/) }),
});

/** An event that names no chat could be any space's, so it goes on record without its words. */
async function store(switchboard: Switchboard, event: unknown): Promise<void> {
  const { data } = inChat.safeParse(event);
  const address = addressOf(data) ?? { channel: 'feishu', room: '' };
  await switchboard.defer(`feishu/${data?.message.chat_id ?? 'app'}`, [data ?? {}], address);
}

const payload = z.object({
  type: z.string().optional(),
  challenge: z.string().optional(),
  header: z.object({ event_type: z.string() }).optional(),
  event: z.unknown().optional(),
});

function decrypt(body: Buffer, key: string): z.infer<typeof payload> | undefined {
  try {
    const { encrypt } = z.object({ encrypt: z.string() }).parse(JSON.parse(body.toString()));
    return payload.parse(JSON.parse(new lark.AESCipher(key).decrypt(encrypt)));
  } catch {
    // The caller is not told which step failed, because that would tell a stranger something about the key.
    return undefined;
  }
}

function isSigned(request: Request, body: Buffer, key: string): boolean {
  const timestamp = request.get('x-lark-request-timestamp');
  const digest = createHash('sha256')
    .update(`${timestamp}${request.get('x-lark-request-nonce')}${key}`)
    .update(body)
    .digest('hex');
  return hasSignature(request, 'x-lark-signature', digest) && isFresh(timestamp);
}

/**
 * The signature is checked here, because the SDK's own check signs the parsed body, and passes everything if there is
 * no key.
 */
export function receiveFeishu(app: IRouter, switchboard: Switchboard, key: string | undefined): void {
  const watched = watchSignatures('feishu webhook', switchboard);
  app.post('/webhooks/feishu', raw({ limit: MAX_BODY_BYTES, type: () => true }), async (request, response) => {
    if (!key) throw new Problem(404, 'Webhooks are off; set FEISHU_ENCRYPT_KEY in .env, then restart.');
    const body = rawBody(request);
    const opened = decrypt(body, key);
    // Feishu sends its URL verification without a signature.
    if (opened?.type === 'url_verification') return void response.json({ challenge: opened.challenge });
    const { header, event } = await watched(() => {
      if (opened && isSigned(request, body, key)) return opened;
      throw new Problem(
        401,
        "It is unsigned, over five minutes old, or not encrypted with FEISHU_ENCRYPT_KEY, which must be the app's.",
      );
    });
    if (header?.event_type === MESSAGE_EVENT) await store(switchboard, event);
    response.json({});
  });
}

/**
 * The SDK acknowledges an event once our handler has stored it. Reconnecting is left to `keepConnected`, because the
 * SDK gives up after some failures.
 */
export async function openLongConnection(
  env: Environment,
  api: FeishuApi,
  switchboard: Switchboard,
): Promise<Connection> {
  await api.self();
  const options = clientOptions(env);
  let opened!: () => void;
  let ended!: (error?: Error) => void;
  const ready = new Promise<void>((resolve) => (opened = resolve));
  const closed = new Promise<Error | undefined>((resolve) => (ended = resolve));
  const agent = env.FEISHU_DOMAIN?.startsWith('http:') ? AGENTS.http : AGENTS.https;
  agent.on('proxyError', ended);
  const client = new lark.WSClient({
    ...options,
    agent,
    wsConfig: { pingTimeout: PONG_TIMEOUT_S },
    onReady: opened,
    onError: ended,
    onReconnecting: () => ended(),
  });
  const close = () => {
    client.close({ force: true });
    ended();
  };
  const eventDispatcher = new lark.EventDispatcher({ logger: options.logger }).register({
    [MESSAGE_EVENT]: (event: unknown) => store(switchboard, event),
  });
  await client.start({ eventDispatcher });

  const problem = await Promise.race([
    ready,
    closed.then((error) => error ?? 'it closed at once'),
    sleep(CONNECT_MS, 'no answer'),
  ]);
  agent.off('proxyError', ended);
  if (!problem) return { closed, close };
  close();
  if (proxyErrorIn(problem)) throw new Unavailable(`Cannot open the long connection: ${messageOf(problem)}.`);
  throw new Unavailable(
    `Cannot open the long connection (${messageOf(problem)}); choose it for events in the app's console, and publish a version.`,
  );
}
