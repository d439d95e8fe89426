/** Says what a failed call amounts to, and what a person can do about it. The provider is always quoted. */
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { type Failure, failureOf, Unreachable } from './failure.js';
import { KeyRefused, ModelError, Overflow, WrongAddress } from './model-error.js';

export * from './model-error.js';

/** Takes out of a provider's words what only some may read. */
type Conceal = (said: string) => string;

const MAX_QUOTE_CHARS = 400;

const OVERFLOW =
  /context_length_exceeded|maximum (context|prompt|model) length|context (window|limit)|(prompt|input) is too long|input token count|available context size|exceeded model token limit|reduce the length of the messages|greater than the context length|range of input length/i;
/** Matches the token limit, in the ways in which providers word it. */
const LIMIT =
  /(?:maximum (?:context|prompt|model) length (?:is|of) |tokens > |tokens allowed \(?|context size \(|"n_ctx":|\bLimit:? )([\d,]+)/i;
const NO_CREDIT =
  /insufficient[_ ](quota|balance|credits)|credit_balance_exhausted|_(spend|usage)_limit_exceeded|credit balance is too low|billing_(error|not_active|hard_limit)|specified (workspace )?API usage limits|credits are depleted/i;
/** Gemini and xAI answer a wrong key with 400, and some gateways with 403. */
const BAD_KEY =
  /invalid[_ ](x-)?api[_ -]?key|API_KEY_(INVALID|EXPIRED)|API key (is )?(not valid|invalid|expired)|pass a valid API key|incorrect API key|missing (or invalid )?Authorization header/i;
const NO_SUCH_MODEL =
  /model_not_found|DeploymentNotFound|model not exist|(invalid|unknown|unsupported) model\b|not a valid model|unexpected model name|supported API model names|model\b.{0,80}(does not exist|decommissioned)|does not support tools|enable-auto-tool-choice|requires --jinja|location is not supported/i;
/** A model that cannot see is a 404 at OpenRouter and a 500 at llama.cpp and Ollama. */
const NO_IMAGES = /image input|support (images|vision)|not a multimodal|(process|decode|load) image/i;
/** OpenRouter's moderation answers 403 too, and that concerns one request alone. */
const MODERATED = /moderation|flagged|content.policy|guardrail/i;

const numberIn = (text: string, pattern: RegExp) => Number(pattern.exec(text)?.[1]?.replaceAll(',', '')) || undefined;

/** Whether the request alone exceeds the account's tokens per minute, in which case waiting does not help. */
function exceedsRate({ details }: Failure): boolean {
  const [limit, requested] = [numberIn(details, /\bLimit:? ([\d,]+)/), numberIn(details, /\bRequested:? ~?([\d,]+)/)];
  if (limit && requested) return requested > limit && /token/i.test(details);
  return /request too large/i.test(details);
}

/** What a person must do for a change to count, which depends on where the present value came from. */
function remedy({ source }: Endpoint, inVariables: string, inWords: string): string {
  if (source === 'saved') return `run "super-agent init", and ${inWords}`;
  return source === 'typed' ? inWords : `${inVariables} in .env or the environment, then restart`;
}

/** Some providers quote the key back, whole or with its middle masked. */
export function quoted(text: string, { apiKey }: Endpoint): string {
  const hidden = apiKey ? text.replaceAll(apiKey, '[key]') : text;
  return oneLine(hidden.replace(/[\w-]{0,24}\*{4,}[\w-]*/g, '[key]'), MAX_QUOTE_CHARS).replace(/\.$/, '');
}

/** The address with /v1 added, or undefined if it has a version in it already. */
export function withVersion(baseUrl: string): string | undefined {
  const { origin, pathname } = new URL(baseUrl);
  return /\/v\d/.test(pathname) ? undefined : `${origin}${pathname.replace(/\/+$/, '')}/v1`;
}

export function lacksVersion(endpoint: Endpoint, said: string): WrongAddress {
  const { baseUrl, variables } = endpoint;
  const meant = withVersion(baseUrl);
  const advice = remedy(endpoint, `set ${variables.baseUrl} to ${meant}`, `give the address ${meant}`);
  return new WrongAddress(
    `${new URL(baseUrl).host} does not serve this model there (${said}). The address seems to lack /v1: ${advice}.`,
  );
}

function wrongAddress(endpoint: Endpoint, found: string, example?: string): WrongAddress {
  const what = `the address of the provider's API${example ? `, which may be ${example}, with /v1` : ''}`;
  const advice = remedy(endpoint, `set ${endpoint.variables.baseUrl}`, 'give another address');
  return new WrongAddress(`${new URL(endpoint.baseUrl).host} ${found}: ${advice}. It must be ${what}.`);
}

function toModelError(failure: Failure, endpoint: Endpoint, conceal: Conceal): ModelError {
  const { status, details, isPage, retryAfterMs: wait } = failure;
  const { baseUrl, apiKey, variables, source, api } = endpoint;
  const { host } = new URL(baseUrl);
  const said = conceal(quoted(failure.withStatus, endpoint));
  // The Messages API is found with or without the version.
  const better = api === 'messages' ? undefined : withVersion(baseUrl);

  if (status >= 300 && status < 400) return wrongAddress(endpoint, `redirects elsewhere (${said})`);
  if (isPage && status < 406 && status !== 400)
    return wrongAddress(endpoint, `answered with a web page (${said}), not as a model's API`, better);
  if (status === 401 || (status !== 429 && BAD_KEY.test(details))) {
    if (source === 'typed')
      return new KeyRefused(`${host} ${apiKey ? 'refused that key; copy it again, whole' : 'needs a key'} (${said}).`);
    const advice = remedy(endpoint, `set a valid ${variables.apiKey}`, 'give a valid one in place of the saved key');
    return new KeyRefused(`${host} refused the model key: ${advice} (${said}).`);
  }
  if (status === 402 && /can only afford [1-9]|prompt tokens limit exceeded/i.test(details)) {
    const advice = "add credit, or raise the key's limit";
    return new ModelError(
      'setup',
      `The account at ${host} has too little credit for a request of this size: ${advice} (${said}).`,
    );
  }
  if (NO_CREDIT.test(details) || (status === 402 && wait === undefined)) {
    const then = source === 'typed' ? '' : ', and work goes on by itself';
    return new ModelError('setup', `The account at ${host} has no credit left: add some${then} (${said}).`);
  }
  if ((status === 429 || status === 413) && exceedsRate(failure)) {
    return new Overflow(
      `The request alone is above the account's rate limit; have the provider raise that, or set models.window in settings below it (${said}).`,
      numberIn(details, LIMIT),
    );
  }
  // Gemini's free tier lists models for which its quota is zero.
  if (status === 429 && /\blimit: 0\b/i.test(details))
    return new ModelError(
      'setup',
      `The account at ${host} has no quota for this model: turn on billing, or choose another (${said}).`,
    );
  if (status !== 429 && NO_IMAGES.test(details))
    return new ModelError('rejected', `The model cannot see images (${said}).`);
  if (status !== 429 && (status === 413 || OVERFLOW.test(details))) {
    return new Overflow(
      `The request was too long for the model; set models.window in settings to its context size (${said}).`,
      numberIn(details, LIMIT),
    );
  }
  if (better && [404, 405].includes(status) && !/model|deployment/i.test(failure.message))
    return lacksVersion(endpoint, said);
  const isForbidden = [403, 407].includes(status) && !MODERATED.test(details);
  if (
    [404, 405, 410].includes(status) ||
    isForbidden ||
    (status <= 500 && status !== 429 && NO_SUCH_MODEL.test(details))
  ) {
    const names = `${variables.model}, ${variables.baseUrl} and ${variables.apiKey}`;
    const advice = remedy(endpoint, `check ${names}`, "check the model's name, the address and the key");
    return new ModelError('setup', `${host} does not serve this model (${said}): ${advice}.`);
  }
  if ([402, 408, 409, 425, 429, 498, 499].includes(status) || status > 500)
    return new ModelError('busy', `The model's provider is busy or down (${said}).`, wait);
  if (status === 500) return new ModelError('broken', `The model's provider failed (${said}).`, wait);
  return new ModelError('rejected', `The model's provider refused the request (${said}).`);
}

export function classify(error: unknown, endpoint: Endpoint, conceal: Conceal = (said) => said): ModelError {
  if (error instanceof ModelError) return error;
  const failure = failureOf(error);
  if (failure) return Object.assign(toModelError(failure, endpoint, conceal), { failure });

  const said = conceal(quoted(messageOf(error), endpoint));
  if (!(error instanceof Unreachable)) return new ModelError('broken', `The model's answer broke off (${said}).`);
  const { baseUrl, variables, source } = endpoint;
  const address = { saved: 'the address that "super-agent init" has saved', typed: 'the address' };
  return new ModelError(
    'busy',
    `The model's provider at ${new URL(baseUrl).host} cannot be reached; check the network and ${source ? address[source] : variables.baseUrl} (${said}).`,
  );
}
