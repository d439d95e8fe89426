/** What all webhooks share. Each is served once its channel is set up, and its sender documents its body. */
import { z } from 'zod';
import type { Operation } from './operation.js';

const signed = {
  method: 'POST',
  unversioned: true,
  tokenless: true,
  body: z.looseObject({}),
  answer: z.object({ challenge: z.string().optional() }),
  problems: { 401: 'The signature is missing, wrong or stale.', 404: 'This webhook is not set up.' },
} as const;

export const WEBHOOKS = {
  receiveGitHub: {
    ...signed,
    path: '/webhooks/github',
    summary: 'Take an event from GitHub, Gitea or Forgejo',
    description:
      'Signed in `X-Hub-Signature-256`. It answers 202 once the event is on disk, and 200 if it is of no interest.',
    status: '2XX',
    answer: z.object({ taken: z.boolean() }),
  },
  receiveSlack: {
    ...signed,
    path: '/webhooks/slack',
    summary: "Take an event or a button's press from Slack",
    description: 'Signed in `X-Slack-Signature`.',
  },
  receiveFeishu: {
    ...signed,
    path: '/webhooks/feishu',
    summary: 'Take an event from Feishu or Lark',
    description: 'Encrypted, and signed in `X-Lark-Signature`.',
  },
} as const satisfies Record<string, Operation>;
