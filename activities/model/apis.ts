/** One streamed call by each of the three APIs, on its provider's SDK. */
import OpenAI from 'openai';
import { ANTHROPIC_URL, type Api } from '../../domain/models/providers.js';
import type { Answer } from './answer.js';
import { chatRequest } from './chat-request.js';
import { gatherChat } from './chat-stream.js';
import { messagesRequest } from './messages-request.js';
import { gatherMessage } from './messages-stream.js';
import type { Prompt, Target } from './prompt.js';
import { responsesRequest } from './responses-request.js';
import { gatherResponse } from './responses-stream.js';
import type { Transport } from './transport.js';

/** Temporal does the retries and the transport keeps the deadlines, so the SDKs' own are turned off. */
const SDK_OPTIONS = { maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: 'off' } as const;

/** Local servers need no key, but the SDKs insist on one, and would otherwise look for it in the environment. */
export const NO_KEY = 'none';

/** Anthropic's SDK adds the version itself. */
export const withoutVersion = (baseUrl: string): string => baseUrl.replace(/(\/v1(\/messages)?)?\/*$/, '');

const openAi = ({ endpoint: { baseUrl, apiKey = NO_KEY } }: Target, { fetch }: Transport) =>
  new OpenAI({ ...SDK_OPTIONS, baseURL: baseUrl, apiKey, fetch });

/**
 * Anthropic's SDK adds the headers in ANTHROPIC_CUSTOM_HEADERS to every request. They often hold a gateway's key, so
 * they are unset for any address but the one that the same environment names.
 */
function unsetForeignHeaders(baseUrl: string): Record<string, null> {
  const { ANTHROPIC_CUSTOM_HEADERS: lines = '', ANTHROPIC_BASE_URL: named } = process.env;
  if (`${named || ANTHROPIC_URL}/`.startsWith(`${new URL(baseUrl).origin}/`)) return {};
  return Object.fromEntries([...lines.matchAll(/^\s*([\w-]+)\s*:/gm)].map(([, name]) => [name!.toLowerCase(), null]));
}

export const CALL_BY: Record<Api, (target: Target, prompt: Prompt, transport: Transport) => Promise<Answer>> = {
  async chat(target, prompt, transport) {
    const { completions } = openAi(target, transport).chat;
    return gatherChat(await completions.create(chatRequest(target, prompt), { signal: transport.signal }));
  },

  async responses(target, prompt, transport) {
    const { responses } = openAi(target, transport);
    return gatherResponse(await responses.create(responsesRequest(target, prompt), { signal: transport.signal }));
  },

  async messages(target, prompt, { fetch, signal }) {
    // The SDK is loaded on first use, so that other providers' users do not pay for loading it.
    const { default: Anthropic } = await import('@anthropic-ai/sdk');
    const { baseUrl, apiKey = NO_KEY } = target.endpoint;
    const client = new Anthropic({
      ...SDK_OPTIONS,
      baseURL: withoutVersion(baseUrl),
      apiKey,
      fetch,
      streamIdleTimeout: null,
    });
    const headers = {
      ...unsetForeignHeaders(baseUrl),
      // Servers of this API differ in which of these two they read.
      authorization: `Bearer ${apiKey}`,
      'x-api-key': apiKey,
    };
    return gatherMessage(await client.messages.create(messagesRequest(target, prompt), { signal, headers }));
  },
};
