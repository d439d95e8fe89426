/** The models in use, and a small call to each of those that the Ticket does not reach. */
import { randomInt } from 'node:crypto';
import { z } from 'zod';
import { argumentsFor, describeTool } from '../../../activities/conversation/tools.js';
import { callModel } from '../../../activities/model/client.js';
import { targetOf } from '../../../activities/model/prompt.js';
import { diagnose, type Diagnosis, failed, ok } from '../../../domain/operations/diagnosis.js';
import { profileOf, type Settings } from '../../../domain/settings/settings.js';
import { type Endpoint, endpointsOf } from '../../../runtime/endpoints.js';
import type { Environment } from '../../../runtime/environment.js';

export interface Models {
  router: Endpoint;
  worker: Endpoint;
  /** The Watchdog's and the fallbacks, by their use, where they differ from those two and from each other. */
  others: [use: string, endpoint: Endpoint][];
}

export const nameOf = ({ model, baseUrl }: Endpoint): string => `${model} at ${new URL(baseUrl).host}`;

export function modelsOf(env: Environment, settings: Settings): Models {
  // A profile that chooses the Messages API may choose another address with it.
  const called = (endpoint: Endpoint) => targetOf(endpoint, profileOf(settings, endpoint.model)).endpoint;
  const { router, worker, watchdog } = endpointsOf(env);
  const keyOf = ({ baseUrl, apiKey, model }: Endpoint) => JSON.stringify([baseUrl, apiKey, model]);
  const seen = new Set([router, worker].map(keyOf));
  const others: Models['others'] = [];
  for (const [use, endpoint] of Object.entries({
    "Watchdog's model": watchdog,
    "Router's fallback": router.fallback,
    "Workers' fallback": worker.fallback,
    "Watchdog's fallback": watchdog.fallback,
  })) {
    if (!endpoint || seen.has(keyOf(endpoint))) continue;
    seen.add(keyOf(endpoint));
    others.push([use, called(endpoint)]);
  }
  return { router: called(router), worker: called(worker), others };
}

const definition = describeTool('confirm', 'Confirms a number.', z.object({ number: z.int() }));

export function diagnoseModel(
  [use, endpoint]: Models['others'][number],
  settings: Settings,
  signal: AbortSignal,
): Promise<Diagnosis> {
  return diagnose(use, async () => {
    const number = randomInt(1000, 10_000);
    const { response } = await callModel(
      endpoint,
      {
        conversation: 'doctor',
        system: 'This is a test of the connection. Do what the message says, by calling the tool.',
        tools: [definition],
        entries: [{ role: 'user', cards: [{ kind: 'notice', text: `Call confirm with the number ${number}.` }] }],
        profile: profileOf(settings, endpoint.model),
      },
      { idleTimeoutMs: settings.models.idleTimeout, signal },
    );
    return response.toolCalls.some((call) => argumentsFor({ definition }, call).number === number)
      ? ok(`${nameOf(endpoint)} called a tool as it was asked to.`)
      : failed(`${nameOf(endpoint)} answered, but did not call the tool; choose a model that can call tools.`);
  });
}
