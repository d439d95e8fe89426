/** A model's context size and prices: from settings, else from its provider, else from the catalogue. */
import { type CallTokens, costOf } from '../../domain/models/budgets.js';
import { providerAt, USUAL_MAX_OUTPUT } from '../../domain/models/providers.js';
import type { Price, Profile } from '../../domain/settings/settings.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { log } from '../../runtime/log.js';
import { type CatalogueEntry, lookUp } from './catalogue.js';
import { classify } from './errors.js';
import { fetchListing, type Listed } from './listing.js';
import { ollamaWindow, withTag } from './ollama.js';
import { type Target, targetOf } from './prompt.js';

export interface Facts {
  window: number;
  /** False if the window is only the default. */
  windowIsKnown: boolean;
  /** The size at which the server would cut a prompt in place of refusing it. */
  cutsAt?: number;
  /** The output limit to send, if any. */
  maxOutput?: number;
  /** The price per million tokens. */
  price?: Price;
  costOf(tokens: CallTokens): number | undefined;
}

/** Matches a name and a tag, but not Bedrock's names, which end like -v1:0. */
const OLLAMA_NAME = /^[^:]+:(?!\d$)[^:]+$/;
const USUAL_WINDOW = 128_000;
/** Compaction leaves this much of the window free, and many providers refuse an output limit that does not fit. */
const OUTPUT_SHARE = 0.2;
const LISTING_TIMEOUT_MS = 10_000;
const LOADING_TIMEOUT_MS = 120_000;
const KEPT_MS = 3_600_000;
/**
 * After a failure, the provider is left alone for this many times as long as the request took, so that a slow one never
 * delays work much.
 */
const RETRY_DELAY_FACTOR = 10;

interface ModelInfo {
  listed?: Listed;
  catalogued?: CatalogueEntry;
  isOllama?: boolean;
}

const remembered = new Map<string, { told: Promise<ModelInfo>; until: number }>();

/** Logs a failed look-up and goes on. If the fault matters, the model call itself will report it. */
function ignoreLookupFailure(error: unknown, { endpoint, model }: Target): undefined {
  log.debug({ model, problem: classify(error, endpoint).message }, 'The provider told nothing of its model');
  return undefined;
}

function lookUpModel(target: Target, saidToBeOllama: boolean): Promise<ModelInfo> {
  const { endpoint, model, dialect } = target;
  const key = JSON.stringify([endpoint.baseUrl, endpoint.apiKey, model, dialect.api === 'messages', saidToBeOllama]);
  const known = remembered.get(key);
  if (known && known.until > Date.now()) return known.told;

  async function ask(): Promise<ModelInfo> {
    const began = Date.now();
    const models = await fetchListing(target, AbortSignal.timeout(LISTING_TIMEOUT_MS)).catch((error: unknown) => {
      if (classify(error, endpoint).fault !== 'setup') entry.until = began + (Date.now() - began) * RETRY_DELAY_FACTOR;
      return ignoreLookupFailure(error, target);
    });
    const listed =
      models?.find(({ id }) => id === model) ??
      models?.find(({ id }) => id.replace(/-20\d{6}$/, '') === model || id.toLowerCase() === withTag(model));
    // Ollama's names always end in a tag, and its list gives no context size.
    const isOllama =
      saidToBeOllama || (OLLAMA_NAME.test(listed?.id ?? '') && !listed?.window && !providerAt(endpoint.baseUrl));
    return { listed, isOllama, catalogued: isOllama ? undefined : await lookUp(endpoint.baseUrl, model) };
  }
  const entry = { told: ask(), until: Date.now() + KEPT_MS };
  remembered.set(key, entry);
  return entry.told;
}

/** Throws only if `signal` is aborted. */
export async function factsOf(endpoint: Endpoint, profile?: Profile, signal?: AbortSignal): Promise<Facts> {
  const target = targetOf(endpoint, profile);
  const saidToBeOllama = (profile?.provider ?? providerAt(target.endpoint.baseUrl)) === 'ollama';
  const { listed, catalogued, isOllama } = target.model ? await lookUpModel(target, saidToBeOllama) : ({} as ModelInfo);
  // Ollama is asked every time, since a restart changes its answer.
  const loading = () => AbortSignal.any([AbortSignal.timeout(LOADING_TIMEOUT_MS), ...(signal ? [signal] : [])]);
  const cutsAt = isOllama
    ? await ollamaWindow(target, loading()).catch((error: unknown) => ignoreLookupFailure(error, target))
    : undefined;
  signal?.throwIfAborted();

  const known = profile?.window ?? cutsAt ?? listed?.window ?? catalogued?.window;
  const window = Math.min(known ?? USUAL_WINDOW, cutsAt ?? Infinity);
  const { api, maxOutput: usual = api === 'messages' ? USUAL_MAX_OUTPUT : undefined } = target.dialect;
  // A limit among a profile's extra fields must not be replaced by a default.
  const own = Number(profile?.extra?.max_tokens ?? profile?.extra?.max_completion_tokens) || undefined;
  const room = Math.floor((listed?.window ?? cutsAt ?? catalogued?.window ?? known ?? Infinity) * OUTPUT_SHARE);
  return {
    window,
    windowIsKnown: known !== undefined,
    cutsAt,
    maxOutput: profile?.maxOutput ?? (usual && (own ?? Math.min(usual, listed?.maxOutput ?? Infinity, room))),
    price: profile?.price ?? listed?.price ?? catalogued?.price,
    costOf(tokens) {
      if (profile?.price) return costOf(tokens, profile.price);
      return tokens.cost ?? (listed?.price ? costOf(tokens, listed.price) : catalogued?.costOf(tokens));
    },
  };
}
