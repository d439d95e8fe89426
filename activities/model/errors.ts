import { APIConnectionError, APIError } from 'openai';
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import type { Endpoint } from '../../runtime/endpoints.js';

/**
 * - `setup`: no model, a wrong key or name, no credit. Only a person can mend it.
 * - `busy`: the provider is overloaded or out of reach, whatever is sent.
 * - `stalled`: it went silent.
 * - `broken`: it failed on this request, perhaps because of what the request held.
 * - `overflow`, `rejected`: the request is too long or unacceptable, and will be so again.
 */
export type ModelFault = 'setup' | 'busy' | 'stalled' | 'broken' | 'overflow' | 'rejected';

/** The message is one sentence that a person may be shown. */
export class ModelError extends Error {
  /** Set on a fallback's error: the one for which it stood in. */
  inPlaceOf?: ModelError;

  constructor(
    readonly fault: ModelFault,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

export class KeyRefused extends ModelError {
  constructor(message: string) {
    super('setup', message);
  }
}

/** How often Temporal tries a step before the fallback is called, the workflow pauses or the work is given up. */
const ATTEMPTS: Record<ModelFault, number> = { setup: 1, overflow: 1, rejected: 1, stalled: 2, busy: 4, broken: 4 };
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 10_000;

/** Undefined once quick retries are of no more use. */
export function retryDelayMs({ fault, retryAfterMs }: ModelError, attempt: number): number | undefined {
  const delayMs = retryAfterMs ?? FIRST_RETRY_MS * 2 ** (attempt - 1);
  return attempt < ATTEMPTS[fault] && delayMs <= LONGEST_RETRY_MS ? delayMs : undefined;
}

/** The same request would fail again. */
export const isFinal = ({ fault }: ModelError): boolean => fault === 'overflow' || fault === 'rejected';

export const NO_MODEL =
  'No model is configured. Choose one in the dashboard or with "super-agent init", or set SUPER_AGENT_MODEL and OPENAI_API_KEY in .env and restart.';

const OVERFLOW =
  /context_length_exceeded|maximum context length|context window|prompt is too long|input token count|available context size/i;
const NO_CREDIT =
  /insufficient_quota|credit_balance_exhausted|_(spend|usage)_limit_exceeded|credit balance is too low/i;
/** Gemini answers a wrong key with 400. */
const BAD_KEY = /invalid_api_key|API_KEY_INVALID|API key not valid|pass a valid API key/i;
const MAX_RETRY_AFTER_MS = 3_600_000;

function retryAfterMs(headers: Headers | undefined): number | undefined {
  const value = headers?.get('retry-after');
  if (!value) return undefined;
  const millis = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return millis > 0 ? Math.min(Math.ceil(millis), MAX_RETRY_AFTER_MS) : undefined;
}

/** `apiKey` is taken out of whatever the provider says, because some quote it back. */
export function classify(error: unknown, { baseUrl, apiKey, variables }: Endpoint): ModelError {
  if (error instanceof ModelError) return error;
  const host = new URL(baseUrl).host;
  const quote = (text: string) => oneLine(apiKey ? text.replaceAll(apiKey, '[key]') : text, 300);
  if (error instanceof APIConnectionError) {
    return new ModelError(
      'busy',
      `The model's provider at ${host} cannot be reached; check the network and ${variables.baseUrl}.`,
    );
  }
  const said = quote(messageOf(error));
  if (!(error instanceof APIError)) return new ModelError('broken', `The model's answer broke off (${said}).`);

  const { status: httpStatus, code, headers, error: body } = error as APIError;
  // An error inside a stream has no status of its own; OpenRouter puts one in its code.
  const status = httpStatus ?? (Number(code) || 500);
  const details = `${error.message} ${JSON.stringify(body)}`;
  const wait = retryAfterMs(headers);

  if (status === 401 || BAD_KEY.test(details)) {
    return new KeyRefused(
      `${host} refused the model key: set a valid ${variables.apiKey} in .env and restart, or run "super-agent init".`,
    );
  }
  if (NO_CREDIT.test(details) || (status === 402 && wait === undefined)) {
    return new ModelError('setup', `The account at ${host} has no credit left: add some, and work goes on by itself.`);
  }
  if (status !== 429 && (status === 413 || OVERFLOW.test(details))) {
    return new ModelError(
      'overflow',
      `The request was too long for the model; set models.window in settings to its context size (${said}).`,
    );
  }
  // A model that cannot see is a 404 at OpenRouter and a 500 at llama.cpp.
  if (status !== 429 && /image input/i.test(details)) {
    return new ModelError('rejected', `The model cannot see images (${said}).`);
  }
  // OpenRouter's moderation answers 403 too, and that concerns one request alone.
  if (status === 404 || (status === 403 && !/moderation|flagged/i.test(details))) {
    return new ModelError(
      'setup',
      `${host} does not serve this model (${said}): check ${variables.model}, ${variables.baseUrl} and ${variables.apiKey}, then restart.`,
    );
  }
  if ([402, 408, 409, 429].includes(status) || status > 500)
    return new ModelError('busy', `The model's provider is busy or down (${said}).`, wait);
  if (status === 500) return new ModelError('broken', `The model's provider failed (${said}).`, wait);
  return new ModelError('rejected', `The model's provider refused the request (${said}).`);
}
