/** What the run will cost, worked out before a token is spent. */
import { factsOf } from '../../../activities/model/facts.js';
import { profileOf, type Settings } from '../../../domain/settings/settings.js';
import type { Endpoint } from '../../../runtime/endpoints.js';
import { type Models, nameOf } from './models.js';

/** The scratch instance's budget. The call that passes it is the last. */
export const MAX_TOKENS = 150_000;

/** A model that follows the steps, with nothing cached: two calls of the Router, and four of the Worker. */
const USUAL = {
  router: { input: 8000, output: 500 },
  worker: { input: 42_000, output: 1500 },
  other: { input: 200, output: 100 },
};

export interface Estimate {
  input: number;
  output: number;
  /** For the models that have a price. */
  cost: number;
  unpriced: string[];
  maxTokens: number;
}

export async function estimate({ router, worker, others }: Models, settings: Settings): Promise<Estimate> {
  const uses: [Endpoint, { input: number; output: number }][] = [
    [router, USUAL.router],
    [worker, USUAL.worker],
    ...others.map(([, endpoint]): (typeof uses)[number] => [endpoint, USUAL.other]),
  ];
  const total = { input: 0, output: 0, cost: 0 };
  const unpriced = new Set<string>();
  for (const [endpoint, { input, output }] of uses) {
    const facts = await factsOf(endpoint, profileOf(settings, endpoint.model));
    const cost = facts.costOf({ input, cached: 0, output });
    if (cost === undefined) unpriced.add(nameOf(endpoint));
    total.input += input;
    total.output += output;
    total.cost += cost ?? 0;
  }
  return { ...total, unpriced: [...unpriced], maxTokens: MAX_TOKENS };
}

const figure = (value: number) => value.toLocaleString('en-US');
export const money = (cost: number): string => cost.toLocaleString('en-US', { maximumSignificantDigits: 2 });

export function describeEstimate({ input, output, cost, unpriced, maxTokens }: Estimate): string {
  return [
    `It will use about ${figure(input)} tokens in and ${figure(output)} out, and more if a model reasons at length.`,
    ...(cost > 0 || unpriced.length === 0
      ? [`That costs about ${money(cost)} (US dollars, unless settings give prices in another currency).`]
      : []),
    ...(unpriced.length > 0 ? [`No price is known for ${unpriced.join(' or ')}.`] : []),
    `If a model strays, the Ticket is stopped once it has used ${figure(maxTokens)} tokens, cached ones counting a tenth.`,
  ].join('\n');
}
