import { APIConnectionError, APIError } from 'openai';
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';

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
  constructor(
    readonly fault: ModelFault,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

export const NO_MODEL =
  'No model is configured: set SUPER_AGENT_MODEL and OPENAI_API_KEY (and OPENAI_BASE_URL for another provider) in .env, then restart.';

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
export function classify(error: unknown, { baseUrl, apiKey }: { baseUrl: string; apiKey?: string }): ModelError {
  if (error instanceof ModelError) return error;
  const host = new URL(baseUrl).host;
  const quote = (text: string) => oneLine(apiKey ? text.replaceAll(apiKey, '[key]') : text, 300);
  if (error instanceof APIConnectionError) {
    return new ModelError(
      'busy',
      `The model's provider at ${host} cannot be reached; check the network and OPENAI_BASE_URL.`,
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
    return new ModelError('setup', `${host} refused the model key: set a valid OPENAI_API_KEY in .env, then restart.`);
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
  // OpenRouter's moderation answers 403 too, and that concerns one request alone.
  if (status === 404 || (status === 403 && !/moderation|flagged/i.test(details))) {
    return new ModelError(
      'setup',
      `${host} does not serve this model (${said}): check SUPER_AGENT_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY, then restart.`,
    );
  }
  if ([402, 408, 409, 429].includes(status) || status > 500)
    return new ModelError('busy', `The model's provider is busy or down (${said}).`, wait);
  if (status === 500) return new ModelError('broken', `The model's provider failed (${said}).`, wait);
  return new ModelError('rejected', `The model's provider refused the request (${said}).`);
}
