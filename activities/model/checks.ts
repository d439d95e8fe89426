/** What can be found out about an address and a key without spending a token. */
import type { Endpoint } from '../../runtime/endpoints.js';
import { classify, lacksVersion, quoted, withVersion, KeyRefused, NO_MODEL, WrongAddress } from './errors.js';
import { fetchListing } from './listing.js';
import { targetOf } from './prompt.js';

const CHECK_TIMEOUT_MS = 4000;

/** Lists the provider's models, or throws a ModelError. */
export async function listModels(endpoint: Endpoint, timeoutMs = CHECK_TIMEOUT_MS): Promise<string[]> {
  const target = targetOf(endpoint);
  try {
    return (await fetchListing(target, AbortSignal.timeout(timeoutMs), true)).map(({ id }) => id);
  } catch (error) {
    throw classify(error, { ...endpoint, api: target.dialect.api });
  }
}

/** Not every provider lists models, and a restricted key may not be allowed to: only a refused key is proof. */
export function refusesKey(error: unknown, endpoint: Endpoint): boolean {
  const fault = classify(error, endpoint);
  // Settings may yet choose the Messages API, and with it another key.
  const isCertain = endpoint.viaMessages?.apiKey === undefined;
  return isCertain && fault instanceof KeyRefused && !/scope/i.test(fault.message);
}

/** Finds a missing model or a refused key. Other faults show when the model is called. */
export async function checkEndpoint(endpoint: Endpoint): Promise<string | undefined> {
  if (!endpoint.model) return NO_MODEL;
  return listModels(endpoint).then(
    () => undefined,
    (error: unknown) => (refusesKey(error, endpoint) ? classify(error, endpoint).message : undefined),
  );
}

/** Says what is wrong if the provider is out of reach or refuses the key, or the address is a web page's or lacks /v1. */
export async function problemAt(endpoint: Endpoint, timeoutMs = CHECK_TIMEOUT_MS): Promise<string | undefined> {
  const faultAt = (at: Endpoint) =>
    listModels(at, timeoutMs).then(
      () => undefined,
      (error: unknown) => classify(error, at),
    );
  const fault = await faultAt(endpoint);
  if (!fault) return undefined;
  if (fault.fault === 'busy' || refusesKey(fault, endpoint)) return fault.message;

  const { status = 0, isPage = false, withStatus = '' } = fault.failure ?? {};
  if (fault instanceof WrongAddress && isPage && status < 300) return fault.message;
  // A provider may simply have no list, so a missing version is named only where the list is found with it.
  const baseUrl = withVersion(endpoint.baseUrl);
  if (!baseUrl || status !== 404 || targetOf(endpoint).dialect.api === 'messages') return undefined;
  const there = await faultAt({ ...endpoint, baseUrl });
  return !there || there instanceof KeyRefused
    ? lacksVersion(endpoint, quoted(withStatus, endpoint)).message
    : undefined;
}
