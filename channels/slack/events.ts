/**
 * Receives Slack's events, by Socket Mode or the Events API. Both only store each event, so that they can acknowledge
 * it at once.
 */
import { createHmac } from 'node:crypto';
import { SocketModeClient } from '@slack/socket-mode';
import { raw, type IRouter, type Request } from 'express';
import { z } from 'zod';
import { messageOf, parseJson, Problem } from '../../domain/errors.js';
import { WebSocketRoute } from '../../runtime/dispatcher.js';
import type { Environment } from '../../runtime/environment.js';
import { log } from '../../runtime/log.js';
import type { Switchboard } from '../channel.js';
import type { Connection } from '../common/connection.js';
import { watchSignatures } from '../common/webhook-health.js';
import { hasSignature, isFresh, payloadIn, rawBody } from '../common/webhook-request.js';
import { addressOf } from './address.js';
import { clientOptions, explain, logger, type SlackApi } from './api.js';
import { type Arrival, sourceOf, type Spoken, WORKSPACE } from './arrivals.js';

const MAX_BODY_BYTES = 2 * 1024 * 1024;

const conversation = z.string().regex(/^[A-Z0-9]{1,30}$/);
const event = z.object({ event: z.looseObject({ type: z.enum(['message', 'app_mention']), channel: conversation }) });
const press = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: conversation }),
  message: z.object({ ts: z.string(), thread_ts: z.string().optional() }),
  actions: z.tuple([z.object({ value: z.string(), action_ts: z.string() })]),
});

function arrivalIn(payload: unknown): [conversation: string, Spoken] | undefined {
  const message = event.safeParse(payload).data?.event;
  if (message) return [message.channel, { type: 'message', message }];
  const { data } = press.safeParse(payload);
  if (!data) return undefined;
  const [{ value: says, action_ts: at }] = data.actions;
  const { ts, thread_ts: root = ts } = data.message;
  return [data.channel.id, { type: 'button', user: data.user.id, says, at, root, ts }];
}

async function store(api: SlackApi, switchboard: Switchboard, payload: unknown): Promise<void> {
  const spoken = arrivalIn(payload);
  if (!spoken) return;
  const [conversation, arrival] = spoken;
  const address = await addressOf(api, conversation, arrival);
  if (address) await switchboard.defer(sourceOf(conversation), [arrival], address);
}

/** Has every space look for what it has missed. */
export const catchUpAll = (switchboard: Switchboard): Promise<void> =>
  switchboard.deferInAll(WORKSPACE, [{ type: 'catchUp' } satisfies Arrival]);

function verifiedBody(request: Request, secret: string): string {
  const body = rawBody(request);
  const timestamp = request.get('x-slack-request-timestamp');
  const digest = createHmac('sha256', secret).update(`v0:${timestamp}:`).update(body).digest('hex');
  if (!hasSignature(request, 'x-slack-signature', `v0=${digest}`))
    throw new Problem(401, "The signature is missing or wrong; SLACK_SIGNING_SECRET must be the app's.");
  if (!isFresh(timestamp))
    throw new Problem(401, "The request is over five minutes old, or this server's clock is wrong.");
  return body.toString();
}

export function receiveEvents(app: IRouter, api: SlackApi, switchboard: Switchboard, secret: string | undefined): void {
  const watched = watchSignatures('slack webhook', switchboard);
  app.post('/webhooks/slack', raw({ limit: MAX_BODY_BYTES, type: () => true }), async (request, response) => {
    if (!secret) throw new Problem(404, 'The Events API is off; set SLACK_SIGNING_SECRET in .env, then restart.');
    const body = await watched(() => verifiedBody(request, secret));
    const payload = parseJson(payloadIn(body));
    await store(api, switchboard, payload);
    response.json({ challenge: z.object({ challenge: z.string() }).safeParse(payload).data?.challenge });
  });
}

/**
 * Slack sends an unacknowledged event again, but not one that came while no socket was open. So each new socket starts
 * a catch-up.
 */
export async function openSocket(
  env: Environment,
  appToken: string,
  api: SlackApi,
  switchboard: Switchboard,
): Promise<Connection> {
  const route = new WebSocketRoute();
  const client = new SocketModeClient({
    appToken,
    logger,
    autoReconnectEnabled: false,
    dispatcher: route.dispatcher,
    // The SDK would otherwise send its requests by the socket's route too.
    clientOptions: { ...clientOptions(env), fetch },
  });
  client.on('slack_event', ({ ack, body }: { ack: () => Promise<void>; body: unknown }) => {
    store(api, switchboard, body)
      .then(ack)
      .catch((error: unknown) =>
        log.warn({ problem: messageOf(error) }, 'Did not acknowledge an event, so Slack will repeat it'),
      );
  });
  const closed = new Promise((resolve) => client.once('disconnected', resolve)).then(() => route.destroy());
  const close = () => void client.disconnect();
  try {
    await client.start().catch((error: unknown) => {
      throw explain(route.problem ?? error ?? new Error('the socket closed at once'), 'SLACK_APP_TOKEN');
    });
    await catchUpAll(switchboard);
  } catch (error) {
    close();
    throw error;
  }
  return { closed, close };
}
