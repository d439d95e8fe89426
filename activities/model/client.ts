import OpenAI, { APIError } from 'openai';
import { estimateTokens, type ModelResponse } from '../../domain/transcript.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import type { Usage } from '../../store/usage.js';
import { chatRequest } from './chat-request.js';
import { gatherChat } from './chat-stream.js';
import { classify, ModelError, NO_MODEL } from './errors.js';
import { apiFor, type Prompt } from './prompt.js';
import { responsesRequest } from './responses-request.js';
import { gatherResponse } from './responses-stream.js';

export interface CallOptions {
  idleTimeoutMs: number;
  signal: AbortSignal;
}

/** Streams are mostly framing: this is a few hundred thousand tokens. */
const MAX_STREAM_BYTES = 64 * 1024 * 1024;
const MAX_CALL_MS = 1_500_000;
const CHECK_TIMEOUT_MS = 4000;

/** Retries are Temporal's. Local servers need no key, but the SDK insists on one. */
function clientFor({ baseUrl, apiKey = 'none' }: Endpoint, timeout: number, customFetch?: typeof fetch): OpenAI {
  return new OpenAI({ baseURL: baseUrl, apiKey, maxRetries: 0, timeout, fetch: customFetch, logLevel: 'off' });
}

/** Watches the bytes, because the comments that a provider sends to a queued request never surface as chunks. */
function watchedFetch(onBytes: (count: number) => void): typeof fetch {
  return async (url, init) => {
    const response = await fetch(url, init);
    const watcher = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller) {
        onBytes(bytes.length);
        controller.enqueue(bytes);
      },
    });
    return new Response(response.body?.pipeThrough(watcher), response);
  };
}

/** One streamed call. Throws a ModelError, or the signal's reason if the caller aborted it. */
export async function callModel(
  endpoint: Endpoint,
  prompt: Prompt,
  { idleTimeoutMs, signal }: CallOptions,
): Promise<{ response: ModelResponse; usage: Usage }> {
  const { model } = endpoint;
  if (!model) throw new ModelError('setup', NO_MODEL);

  // The SDK's own time-out stops counting once the headers are in.
  const guard = new AbortController();
  const stall = (why: string) => () => guard.abort(new ModelError('stalled', why));
  const idle = setTimeout(
    stall(
      `The model sent nothing for ${idleTimeoutMs / 1000} s; a slow one needs a longer models.idleTimeout in settings.`,
    ),
    idleTimeoutMs,
  );
  const deadline = setTimeout(stall(`The model had not finished after ${MAX_CALL_MS / 60_000} minutes.`), MAX_CALL_MS);
  let received = 0;
  const onBytes = (count: number) => {
    idle.refresh();
    if ((received += count) > MAX_STREAM_BYTES) guard.abort(new ModelError('broken', "The model's answer had no end."));
  };

  const began = Date.now();
  const viaResponses = apiFor(endpoint.baseUrl, model, prompt.profile) === 'responses';
  const usedIds = new Set(
    prompt.entries.flatMap((entry) => (entry.role === 'assistant' ? entry.toolCalls.map(({ id }) => id) : [])),
  );
  const aborted = AbortSignal.any([signal, guard.signal]);
  try {
    const client = clientFor(endpoint, MAX_CALL_MS, watchedFetch(onBytes));
    const { data, response: http } = await (
      viaResponses
        ? client.responses.create(responsesRequest(model, prompt), { signal: aborted })
        : client.chat.completions.create(chatRequest(endpoint.baseUrl, model, prompt), { signal: aborted })
    ).withResponse();
    // OpenRouter reports some failures as a plain JSON body with status 200.
    if (http.headers.get('content-type')?.includes('application/json')) {
      const { error = { message: 'it did not stream its answer' } } = (await http.json()) as { error?: object };
      throw new APIError(undefined, error, undefined, http.headers);
    }
    const { response, usage } = await (viaResponses ? gatherResponse : gatherChat)(data, model, usedIds);
    const tokens = usage ?? {
      input: estimateTokens([prompt.system, prompt.tools, prompt.entries]),
      cached: 0,
      output: estimateTokens(response),
    };
    return { response, usage: { ...tokens, model, estimated: !usage, durationMs: Date.now() - began } };
  } catch (error) {
    aborted.throwIfAborted();
    throw classify(error, endpoint);
  } finally {
    clearTimeout(idle);
    clearTimeout(deadline);
  }
}

/** Throws what the SDK throws. */
export async function listModels(endpoint: Endpoint, timeoutMs = CHECK_TIMEOUT_MS): Promise<string[]> {
  const { data } = await clientFor(endpoint, timeoutMs).models.list();
  return data.map(({ id }) => id);
}

/** Not every provider lists models, and a restricted key may not be allowed to: only a refused key is proof. */
export function refusesKey(error: unknown, endpoint: Endpoint): boolean {
  const aboutKey =
    error instanceof APIError && (error.status === 401 || error.status === 400) && !/scope/i.test(error.message);
  return aboutKey && classify(error, endpoint).fault === 'setup';
}

/** Finds a missing model or a refused key without spending a token. Other faults show when the model is called. */
export async function checkEndpoint(endpoint: Endpoint): Promise<string | undefined> {
  if (!endpoint.model) return NO_MODEL;
  try {
    await listModels(endpoint);
    return undefined;
  } catch (error) {
    return refusesKey(error, endpoint) ? classify(error, endpoint).message : undefined;
  }
}
