/**
 * Ollama drops the start of a prompt that does not fit, and says nothing. Its context is 4,096 tokens on most laptops
 * whatever the model could take, and a request by OpenAI's API cannot ask for more. Only its own API tells the size.
 */
import { z } from 'zod';
import { SMALLEST_USEFUL_WINDOW } from '../../domain/models/providers.js';
import { count } from '../../domain/text.js';
import { figure } from './answer.js';
import { withoutVersion } from './apis.js';
import { ModelError } from './errors.js';
import { bearer, requestJson } from './listing.js';
import type { Target } from './prompt.js';

const running = z.object({ models: z.array(z.object({ name: z.string(), context_length: figure })) });

export const withTag = (model: string): string => (model.includes(':') ? model : `${model}:latest`).toLowerCase();

/** The size is settled when the model is loaded, so this loads it, which the coming call would do anyway. */
export async function ollamaWindow({ endpoint, model }: Target, signal: AbortSignal): Promise<number | undefined> {
  const ask = (path: string, init?: RequestInit) =>
    requestJson(`${withoutVersion(endpoint.baseUrl)}/api/${path}`, { ...init, headers: bearer(endpoint), signal });
  // Another kind of server on Ollama's port fails here, and so is never asked to load anything.
  const findLoaded = async () =>
    running.parse(await ask('ps')).models.find(({ name }) => withTag(name) === withTag(model));

  const loaded = await findLoaded();
  if (loaded) return loaded.context_length;
  await ask('generate', { method: 'POST', body: JSON.stringify({ model, stream: false }) });
  return (await findLoaded())?.context_length;
}

export function contextTooSmall(model: string, tokens: number): ModelError {
  return new ModelError(
    'setup',
    `The server gives ${model} a context of ${count(tokens, 'token')}, and cuts longer prompts without a word. It needs at least ${SMALLEST_USEFUL_WINDOW.toLocaleString('en-US')}: start Ollama with OLLAMA_CONTEXT_LENGTH=32768, or raise the context length in the server's settings.`,
  );
}
