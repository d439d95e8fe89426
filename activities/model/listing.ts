/** A provider's list of its models, with what some providers tell of each. It costs no token. */
import { z } from 'zod';
import { PRICED_PER } from '../../domain/models/budgets.js';
import type { Price } from '../../domain/settings/settings.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { figure, ifReadable } from './answer.js';
import { NO_KEY, withoutVersion } from './apis.js';
import { Failure, jsonIn, refuseFailure } from './failure.js';
import type { Target } from './prompt.js';
import { reach } from './transport.js';

export interface Listed {
  id: string;
  window?: number;
  maxOutput?: number;
  price?: Price;
}

const perToken = figure.transform((price) => price && price * PRICED_PER);

const listed = z
  .object({
    id: z.string(),
    // In this order: Anthropic, OpenRouter, vLLM, Groq, Mistral and llama.cpp.
    max_input_tokens: figure,
    context_length: figure,
    max_model_len: figure,
    context_window: figure,
    max_context_length: figure,
    meta: ifReadable(z.object({ n_ctx: figure })),
    max_tokens: figure,
    top_provider: ifReadable(z.object({ max_completion_tokens: figure })),
    pricing: ifReadable(
      z.object({ prompt: perToken, completion: perToken, input_cache_read: perToken, input_cache_write: perToken }),
    ),
  })
  .transform(({ id, meta, max_tokens, top_provider, pricing, ...windows }): Listed => {
    const {
      prompt: input,
      completion: output,
      input_cache_read: cached,
      input_cache_write: cacheWrite,
    } = pricing ?? {};
    return {
      // Gemini lists its models under a prefix that calls do without.
      id: id.replace(/^models\/(?=gem)/, ''),
      window: [...Object.values(windows), meta?.n_ctx].find(Boolean),
      maxOutput: max_tokens || top_provider?.max_completion_tokens || undefined,
      price: input === undefined || output === undefined ? undefined : { input, output, cached, cacheWrite },
    };
  });

const models = z.array(ifReadable(listed));
const listing = z.union([models, z.object({ data: models.nullable() }).transform(({ data }) => data ?? [])]);

/** Throws a Failure, or Unreachable. */
export async function requestJson(url: string, init: RequestInit): Promise<unknown> {
  const http = await reach(url, init);
  const text = await http.text();
  const body = jsonIn(text);
  if (!http.ok || body === undefined) throw new Failure(text || http.headers.get('location') || 'no text', http);
  refuseFailure(body);
  return body;
}

export const bearer = ({ apiKey = NO_KEY }: Endpoint) => ({ authorization: `Bearer ${apiKey}` });

/** Set `eitherApi` if the caller has no settings, since settings might say that the address speaks the Messages API. */
export async function fetchListing(
  { endpoint, dialect }: Target,
  signal: AbortSignal,
  eitherApi = false,
): Promise<Listed[]> {
  const { baseUrl, apiKey = NO_KEY } = endpoint;
  const anthropic = { ...bearer(endpoint), 'x-api-key': apiKey, 'anthropic-version': '2023-06-01' };
  const body = await (dialect.api === 'messages'
    ? requestJson(`${withoutVersion(baseUrl)}/v1/models?limit=1000`, { headers: anthropic, signal })
    : requestJson(`${baseUrl.replace(/\/+$/, '')}/models`, {
        headers: eitherApi ? anthropic : bearer(endpoint),
        signal,
      }));
  return (listing.safeParse(body).data ?? []).filter((model) => model !== undefined);
}
