/**
 * The table of providers cannot know every gateway. When a refusal says what the request should have been, the request
 * is changed to match and sent again.
 */
import { ANTHROPIC_URL, type Dialect, OPTIONAL_FIELDS, providerAt } from '../../domain/models/providers.js';
import type { Profile } from '../../domain/settings/settings.js';
import type { Failure } from './failure.js';
import type { ModelError } from './model-error.js';
import type { Target } from './prompt.js';

/** With less room than this, a model would only be cut off. */
const SMALLEST_OUTPUT = 2000;
/** The request asks for less than the credit allows, because other Tickets' calls use it up too. */
const AFFORDABLE_SHARE = 0.9;

const OUTPUT_LIMIT =
  /max_(?:completion_|output_)?tokens\b(?:: \d+ > |.{0,80}?(?:at most|less than or equal to|\[1,|<=) ?[`"]?)(\d+)/i;
const UNKNOWN_FIELD = /unknown|unrecogni[sz]ed|unsupported|unexpected|not (supported|permitted|allowed)|extra/i;
const NO_RESPONSES =
  /not implemented|(not support\w*|unsupported|invalid|unknown).{0,30}(\/responses|responses API|endpoint)/i;
const BAD_REASONING = /signature|encrypted.content|thinking|reasoning(_content|_details|['"` ])/i;

const isRefusal = ({ status }: Failure) => status === 400 || status === 422;

export interface Amendment {
  change: Partial<Dialect>;
  /** The change applies to later calls too. */
  lasting: boolean;
}

/** The change to the dialect for which this failure asks. An API that settings name is never changed. */
export function amendmentFor(failure: Failure, dialect: Dialect, profile?: Profile): Amendment | undefined {
  const { status, details } = failure;
  const lasting = (change: Partial<Dialect>) => ({ change, lasting: true });
  const isLower = (tokens: number) => tokens >= SMALLEST_OUTPUT && tokens < (dialect.maxOutput ?? Infinity);

  const affordable = Math.floor(Number(/can only afford (\d+)/i.exec(details)?.[1]) * AFFORDABLE_SHARE);
  if (isLower(affordable)) return { change: { maxOutput: affordable }, lasting: false };

  const lacksRoute = [404, 405, 501].includes(status) || (failure.isPage && status < 300) || NO_RESPONSES.test(details);
  if (!profile?.api && dialect.api === 'responses' && lacksRoute) return lasting({ api: 'chat' });
  const wantsResponses = (isRefusal(failure) || status === 404) && /v1\/responses|responses API/i.test(failure.message);
  if (!profile?.api && dialect.api === 'chat' && wantsResponses) return lasting({ api: 'responses' });
  if (!isRefusal(failure)) return undefined;

  const most = Number(OUTPUT_LIMIT.exec(details)?.[1]);
  if (isLower(most)) return lasting({ maxOutput: most });
  if (!UNKNOWN_FIELD.test(details)) return undefined;
  if (dialect.api === 'chat' && dialect.maxOutput && details.includes('max_completion_tokens'))
    return lasting({ outputField: dialect.outputField === 'max_tokens' ? 'max_completion_tokens' : 'max_tokens' });
  const isSent = (field: keyof Dialect['sends']) => dialect.sends[field] ?? dialect.api !== 'chat';
  const refused = OPTIONAL_FIELDS.find((field) => isSent(field) && new RegExp(`\\b${field}\\b`).test(details));
  return refused && lasting({ sends: { [refused]: false } });
}

/** A provider refuses earlier reasoning when its signatures differ, as after a change to another account's key. */
export const refusesReasoning = (failure: Failure): boolean =>
  isRefusal(failure) && BAD_REASONING.test(failure.details);

/** The statuses with which gateways answer a route that they lack or forbid, or a field that is meant for another API. */
const MAY_MEAN_OTHER_API = [400, 401, 403, 404, 405, 415, 422, 500, 502];

/**
 * A model's name or an address's path can suggest Responses or Messages where only Chat Completions is served, or where
 * the profile's `extra` and `reasoning` were written for that. Refusals say so in too many ways to list.
 */
export function mayNeedChat(
  { failure, fault, retryAfterMs }: ModelError,
  { endpoint, dialect }: Target,
  profile?: Profile,
): boolean {
  const isGuess = dialect.api !== 'chat' && !(profile?.api ?? profile?.provider ?? endpoint.api);
  if (!isGuess || !failure || failure.isInAnswer || fault === 'overflow') return false;
  // A server that asks to wait must not be called again at once, by any API.
  if (retryAfterMs || providerAt(endpoint.baseUrl) === 'openai') return false;
  // Anthropic itself serves every request by its own API, except for the fields that a profile adds.
  const isAnthropic = endpoint.baseUrl.startsWith(ANTHROPIC_URL);
  if (isAnthropic) return isRefusal(failure) && Boolean(profile?.extra ?? profile?.reasoning);
  return MAY_MEAN_OTHER_API.includes(failure.status);
}

/** Whether the failure shows that the address does not serve Chat Completions, or not for this model. */
export const lacksChat = (failure: Failure): boolean => [404, 405].includes(failure.status) || failure.isPage;
