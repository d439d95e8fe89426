/** Context sizes and list prices in US dollars, from a package that needs no network. */
import type { calcPrice } from '@pydantic/genai-prices';
import type { CallTokens } from '../../domain/models/budgets.js';
import { makerOf } from '../../domain/models/providers.js';
import type { Price } from '../../domain/settings/settings.js';

export interface CatalogueEntry {
  window?: number;
  price?: Price;
  /** Follows the prices that change with a prompt's length or with the time of day. */
  costOf(tokens: CallTokens): number | undefined;
}

const undated = (model: string) => model.replace(/-(latest|20\d\d-?\d\d-?\d\d)$/, '');

export async function lookUp(baseUrl: string, model: string): Promise<CatalogueEntry | undefined> {
  // The package is a megabyte of source, and knows nothing of what people serve themselves.
  if (!baseUrl.startsWith('https:') && !makerOf(model)) return undefined;
  const prices = await import('@pydantic/genai-prices');
  const atAddress = prices.findProvider({ providerApiUrl: baseUrl });
  const name = atAddress ? model : model.replace(/^(openai|anthropic|google|models)\//, '');
  const calculate = (usage: Parameters<typeof calcPrice>[0]) =>
    prices.calcPrice(usage, name, atAddress && { providerId: atAddress.id });

  const found = calculate({});
  // A gateway is assumed to charge the maker's price. A name that is only similar is probably a local model's.
  if (!found || (!atAddress && undated(found.model.id) !== undated(name))) return undefined;

  const [input, output, cached, cacheWrite] = ['input', 'output', 'cache_read', 'cache_write'].map((kind) => {
    const price = found.model_price[`${kind}_mtok`];
    return typeof price === 'object' ? price.base : price;
  });
  return {
    window: found.model.context_window,
    price: { input: input ?? 0, output: output ?? 0, cached, cacheWrite },
    costOf: ({ input, cached, written = 0, output }) =>
      calculate({
        input_tokens: Math.max(input, cached + written),
        cache_read_tokens: cached,
        cache_write_tokens: written,
        output_tokens: output,
      })?.total_price,
  };
}
