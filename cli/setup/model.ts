import { randomInt } from 'node:crypto';
import { callModel, listModels, refusesKey } from '../../activities/model/client.js';
import { ModelError } from '../../activities/model/errors.js';
import { factsOf } from '../../activities/model/facts.js';
import { contextTooSmall } from '../../activities/model/ollama.js';
import { Refusal } from '../../domain/errors.js';
import { providerAt, SMALLEST_USEFUL_WINDOW } from '../../domain/models/providers.js';
import type { ModelChoice, ProviderChoice } from '../../domain/settings/setup.js';
import { count } from '../../domain/text.js';
import type { Card } from '../../domain/models/transcript.js';
import type { Endpoint } from '../../runtime/endpoints.js';

/** A local server may have to load the model first. */
const PATIENCE_MS = 120_000;
const LONG_PROMPT_PATIENCE_MS = 45_000;
const MAX_MODELS = 2000;

/** Each word is a token at the least, so the long prompt is above the 4,096 at which servers cut by default. */
const FILLER_WORDS = 5000;
const FILLER = 'red fox and old dog run up the big hill '.repeat(FILLER_WORDS / 10);
/** A smaller count is that of a server that leaves out what it had cached. */
const SMALLEST_CUT = 1000;

const endpointOf = ({ baseUrl, key, model }: ProviderChoice & { model?: string }): Endpoint => ({
  baseUrl,
  apiKey: key || undefined,
  model,
  source: 'typed',
  variables: { baseUrl: 'the address', apiKey: 'the key', model: "the model's name" },
});

/** Empty where the provider does not tell. A wrong address is left to the check, which can be sure of it. */
export function modelsAt(provider: ProviderChoice): Promise<string[]> {
  const endpoint = endpointOf(provider);
  return listModels(endpoint).then(
    (names) => names.slice(0, MAX_MODELS).sort(),
    (error: ModelError) => {
      if ((error.fault === 'busy' && !error.failure) || refusesKey(error, endpoint)) throw new Refusal(error.message);
      return [];
    },
  );
}

/** One call of the kind that Workers make. The instruction comes first, where a server that cuts prompts loses it. */
async function askToConfirm(endpoint: Endpoint, idleTimeoutMs: number, after: Card[] = []) {
  const number = randomInt(1000, 10_000);
  const parameters = { type: 'object', properties: { number: { type: 'integer' } }, required: ['number'] };
  const { response, usage } = await callModel(
    endpoint,
    {
      conversation: 'setup',
      system: 'This is a test of the connection. Do what the message says, by calling the tool.',
      tools: [{ name: 'confirm', description: 'Confirms a number.', parameters }],
      entries: [
        { role: 'user', cards: [{ kind: 'notice', text: `Call confirm with the number ${number}.` }, ...after] },
      ],
    },
    { idleTimeoutMs, signal: new AbortController().signal },
  );
  const confirmed = response.toolCalls.some((call) => call.name === 'confirm' && call.arguments.includes(`${number}`));
  return { confirmed, usage };
}

/** For a server that does not tell its context size. One that is too slow for this gets the benefit of the doubt. */
async function requireLongPrompts(endpoint: Endpoint, model: string): Promise<void> {
  const long = await askToConfirm(endpoint, LONG_PROMPT_PATIENCE_MS, [{ kind: 'notice', ignore: FILLER }]).catch(
    (error: unknown) => {
      if (error instanceof ModelError && (error.fault === 'stalled' || error.fault === 'busy')) return undefined;
      throw error;
    },
  );
  if (!long) return;
  const { input, estimated } = long.usage;
  if (!estimated && input >= SMALLEST_CUT && input < FILLER_WORDS) throw contextTooSmall(model, input);
  if (!long.confirmed && (estimated || input < FILLER_WORDS))
    throw new Refusal(
      `${model} missed the start of a prompt of ${count(FILLER_WORDS, 'word')}, so its server seems to cut prompts. Give it a context of 32,000 tokens or more; for Ollama, with OLLAMA_CONTEXT_LENGTH.`,
    );
}

async function check(endpoint: Endpoint, model: string): Promise<{ durationMs: number }> {
  const { window, windowIsKnown, cutsAt } = await factsOf(endpoint);
  if (cutsAt && cutsAt < SMALLEST_USEFUL_WINDOW) throw contextTooSmall(model, cutsAt);
  if (window < SMALLEST_USEFUL_WINDOW)
    throw new Refusal(
      `${model} has a context of ${count(window, 'token')}, too few to work in. Give it 32,000 or more, or choose another model.`,
    );
  const { confirmed, usage } = await askToConfirm(endpoint, PATIENCE_MS);
  if (!confirmed)
    throw new Refusal(
      `${model} answered, but did not call the tool as it was asked to. Choose a model that can call tools; a local server may need that turned on.`,
    );
  const isHosted = ![undefined, 'ollama'].includes(providerAt(endpoint.baseUrl));
  if (!windowIsKnown && !isHosted) await requireLongPrompts(endpoint, model);
  return { durationMs: usage.durationMs };
}

/** Passes only if the model calls a tool with the right argument, and has room for real work. */
export function checkModel(choice: ModelChoice): Promise<{ durationMs: number }> {
  return check(endpointOf(choice), choice.model).catch((error: unknown) => {
    throw error instanceof ModelError ? new Refusal(error.message) : error;
  });
}
