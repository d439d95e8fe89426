import { Webhooks } from '@octokit/webhooks';
import { type IRouter, raw, type Request } from 'express';
import { parseJson, Problem } from '../../domain/errors.js';
import { FORGE, sourceOf } from '../../domain/forge/forge.js';
import type { Switchboard } from '../channel.js';
import { watchSignatures } from '../common/webhook-health.js';
import { payloadIn, rawBody } from '../common/webhook-request.js';
import { readPayload } from './payloads.js';

/** GitHub sends nothing larger. */
const MAX_PAYLOAD_BYTES = 25 * 1024 * 1024;

/** The payload's JSON, if the signature holds. Of a form, GitHub signs the body and Gitea only the payload in it. */
async function verified(webhooks: Webhooks, request: Request): Promise<string> {
  const body = rawBody(request).toString();
  const payload = payloadIn(body);
  const signature = request.get('x-hub-signature-256');
  for (const signed of new Set([body, payload])) {
    if (signed && signature && (await webhooks.verify(signed, signature))) return payload;
  }
  throw new Problem(
    401,
    `The signature is ${signature ? 'wrong' : 'missing'}; the webhook's secret must be GITHUB_WEBHOOK_SECRET.`,
  );
}

export function receiveWebhooks(app: IRouter, switchboard: Switchboard, secret: string | undefined): void {
  const webhooks = secret === undefined ? undefined : new Webhooks({ secret });
  const watched = watchSignatures('github webhook', switchboard);
  app.post('/webhooks/github', raw({ limit: MAX_PAYLOAD_BYTES, type: () => true }), async (request, response) => {
    if (!webhooks) throw new Problem(404, 'Webhooks are off; set GITHUB_WEBHOOK_SECRET in .env, then restart.');
    const payload = parseJson(await watched(() => verified(webhooks, request)));
    const news = readPayload(request.get('x-github-event') ?? '', payload, request.get('x-gitea-event') !== undefined);
    if (news) await switchboard.defer(sourceOf(news.repo), news.forgeEvents, { channel: FORGE, repo: news.repo });
    response.status(news ? 202 : 200).json({ taken: news !== undefined });
  });
}
