import { randomInt } from 'node:crypto';
import { APIConnectionError } from 'openai';
import { callModel, listModels, refusesKey } from '../../activities/model/client.js';
import { classify, KeyRefused, ModelError } from '../../activities/model/errors.js';
import { Refusal } from '../../domain/errors.js';
import type { ModelChoice, ProviderChoice } from '../../domain/setup.js';
import type { Endpoint } from '../../runtime/endpoints.js';

/** A local server may have to load the model first. */
const PATIENCE_MS = 120_000;
const MAX_MODELS = 2000;

const endpointOf = ({ baseUrl, key, model }: ProviderChoice & { model?: string }): Endpoint => ({
  baseUrl,
  apiKey: key || undefined,
  model,
  variables: { baseUrl: 'the address', apiKey: 'the key', model: "the model's name" },
});

/** The usual remedies speak of `.env` and of restarting, and neither applies here. */
function refusalOf(error: ModelError, { baseUrl, key }: ProviderChoice): Refusal {
  if (error instanceof KeyRefused)
    return new Refusal(`${new URL(baseUrl).host} ${key ? 'refused that key; copy it again, whole' : 'needs a key'}.`);
  return new Refusal(error.message.replace(/, (then restart|and work goes on by itself)\.$/, '.'));
}

/** Empty where the provider does not tell. */
export function modelsAt(provider: ProviderChoice): Promise<string[]> {
  const endpoint = endpointOf(provider);
  return listModels(endpoint).then(
    (names) =>
      names
        .filter((name) => typeof name === 'string')
        .slice(0, MAX_MODELS)
        .sort(),
    (error: unknown) => {
      if (error instanceof APIConnectionError || refusesKey(error, endpoint))
        throw refusalOf(classify(error, endpoint), provider);
      return [];
    },
  );
}

/** One call of the kind that Workers make. It passes only if the model calls the tool, with the right argument. */
export async function checkModel(choice: ModelChoice): Promise<{ durationMs: number }> {
  const number = randomInt(1000, 10_000);
  const parameters = { type: 'object', properties: { number: { type: 'integer' } }, required: ['number'] };
  const { response, usage } = await callModel(
    endpointOf(choice),
    {
      conversation: 'setup',
      system: 'This is a test of the connection. Do what the message says, by calling the tool.',
      tools: [{ name: 'confirm', description: 'Confirms a number.', parameters }],
      entries: [{ role: 'user', cards: [{ kind: 'notice', text: `Call confirm with the number ${number}.` }] }],
    },
    { idleTimeoutMs: PATIENCE_MS, signal: new AbortController().signal },
  ).catch((error: unknown) => {
    throw error instanceof ModelError ? refusalOf(error, choice) : error;
  });
  if (response.toolCalls.some((call) => call.name === 'confirm' && call.arguments.includes(String(number))))
    return { durationMs: usage.durationMs };
  throw new Refusal(
    `${choice.model} answered, but did not call the tool as it was asked to. Choose a model that can call tools; a local server may need that turned on.`,
  );
}
