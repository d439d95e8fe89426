import type { Failure } from './failure.js';

/**
 * - `setup`: no model, a wrong key or name, no credit. Only a person can mend it.
 * - `busy`: the provider is overloaded or out of reach, whatever is sent.
 * - `stalled`: it went silent.
 * - `broken`: it failed on this request, perhaps because of what the request held.
 * - `overflow`, `rejected`: the request is too long or unacceptable, and will be so again.
 */
export type ModelFault = 'setup' | 'busy' | 'stalled' | 'broken' | 'overflow' | 'rejected';

/** The message is one sentence that anyone may be shown. It goes into logs, histories and other people's Threads. */
export class ModelError extends Error {
  /** The message with what the provider has quoted of the request. It is only for those whose request that was. */
  inFull?: string;
  /** On a fallback's error, this is the error of the first model. */
  inPlaceOf?: ModelError;
  /** What the provider answered, if it did. */
  failure?: Failure;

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

/** Something answers at the address, but it is no model's API. */
export class WrongAddress extends ModelError {
  constructor(message: string) {
    super('setup', message);
  }
}

export class Overflow extends ModelError {
  /** `limitTokens` is the most that the provider would take, if it has said so. */
  constructor(
    message: string,
    readonly limitTokens?: number,
  ) {
    super('overflow', message);
  }
}

/** How often Temporal tries a step before the fallback is called, the workflow pauses or the work is given up. */
const ATTEMPTS: Record<ModelFault, number> = { setup: 1, overflow: 1, rejected: 1, stalled: 2, busy: 4, broken: 4 };
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 10_000;

/** Returns undefined once quick retries are of no more use. */
export function retryDelayMs({ fault, retryAfterMs }: ModelError, attempt: number): number | undefined {
  const delayMs = retryAfterMs ?? FIRST_RETRY_MS * 2 ** (attempt - 1);
  return attempt < ATTEMPTS[fault] && delayMs <= LONGEST_RETRY_MS ? delayMs : undefined;
}

/** Whether the same request would fail again. */
export const isFinal = ({ fault }: ModelError): boolean => fault === 'overflow' || fault === 'rejected';

export const NO_MODEL =
  'No model is configured. Choose one in the dashboard or with "super-agent init", or set SUPER_AGENT_MODEL and OPENAI_API_KEY in .env and restart.';
