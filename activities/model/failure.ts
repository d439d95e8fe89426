/** Reads a provider's failure into one shape, whichever form its body has and wherever in the answer it came. */
import { z } from 'zod';

const MAX_RETRY_AFTER_MS = 3_600_000;
const MAX_BODY_CHARS = 20_000;

/** A failure inside a stream has no status of its own, so it gets the one that its code would have had outside. */
const STATUS_OF_CODE: [RegExp, number][] = [
  [/authentication|unauthenticated|invalid_api_key/i, 401],
  [/billing/i, 402],
  [/permission/i, 403],
  [/model_not_found|not_found_error/i, 404],
  [/too_large/i, 413],
  [/rate_?limit|too_many_requests|resource_exhausted|quota|throttl|slow_down/i, 429],
  [/overloaded|unavailable|timeout|no_capacity/i, 503],
  [/invalid|image|policy|content_filter|mismatch|bad_?request|validation|context_length/i, 400],
];

const text = z.string().optional().catch(undefined);
const code = z.union([z.string(), z.number()]).optional().catch(undefined);
const report = z.object({
  error: z.unknown().optional(),
  errors: z.unknown().optional(),
  message: z.unknown().optional(),
  detail: z.unknown().optional(),
  msg: text,
  code,
  type: code,
  status: code,
  // OpenRouter says only "Provider returned error", and keeps that provider's own answer here.
  metadata: z.object({ raw: z.unknown().optional() }).optional().catch(undefined),
});

export function jsonIn(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    // Callers use this to ask whether the text is JSON, so a parse error is an answer and not a fault.
    return undefined;
  }
}

interface ErrorText {
  words: string[];
  codes: string[];
}

function read(value: unknown): ErrorText {
  const merge = (parts: ErrorText[]) => ({
    words: parts.flatMap(({ words }) => words),
    codes: parts.flatMap(({ codes }) => codes),
  });
  if (typeof value === 'string') {
    const inner = jsonIn(value);
    return typeof inner === 'object' ? read(inner) : { words: value.trim() ? [value] : [], codes: [] };
  }
  if (Array.isArray(value)) return merge(value.map(read));
  const { data } = report.safeParse(value);
  if (!data) return { words: [], codes: [] };
  const codes = [data.code, data.status, data.type].flatMap((each) => (each === undefined ? [] : String(each)));
  const nested = [data.error, data.errors, data.message, data.detail, data.msg, data.metadata?.raw];
  return merge([{ words: [], codes }, ...nested.map(read)]);
}

function retryAfterMs(headers: Headers | undefined, details: string): number | undefined {
  const value = headers?.get('retry-after') ?? '';
  // Gemini, and OpenAI inside a stream, give the wait only in the message's text.
  const [, amount, unit] = /(?:retry|try again) in ([\d.]+) ?(ms|s)\b/i.exec(details) ?? [];
  const millis = [
    Number(headers?.get('retry-after-ms')),
    /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now(),
    Number(amount) * (unit === 's' ? 1000 : 1),
  ].find((each) => each > 0);
  return millis && Math.min(Math.ceil(millis), MAX_RETRY_AFTER_MS);
}

/** What a provider, or whatever else is at its address, answered in place of a model's response. */
export class Failure extends Error {
  readonly status: number;
  /** The whole body, in which codes and phrases can be looked for. */
  readonly details: string;
  readonly retryAfterMs?: number;
  /** The answer is a page for people, or other text that no API would send. */
  readonly isPage: boolean;
  /** The request was accepted, and the failure came as part of the answer. */
  readonly isInAnswer: boolean;

  /** The message is the provider's own words. `http` is absent for a failure inside a stream. */
  constructor(body: unknown, http?: { status?: number; headers?: Headers }) {
    const raw = (typeof body === 'string' ? body : (JSON.stringify(body) ?? '')).slice(0, MAX_BODY_CHARS);
    const isHtml =
      /^\s*<(!doctype|html|head|body|!--)/i.test(raw) || /html/.test(http?.headers?.get('content-type') ?? '');
    const isJson = typeof body !== 'string' || jsonIn(body) !== undefined;
    const { words, codes } = read(isJson ? body : raw);
    const title = /<title[^>]*>([^<]*)/i.exec(raw)?.[1] ?? raw.replace(/<[^<>]*>/g, ' ');
    super(isHtml && !isJson ? title : [...new Set(words)].join(': ') || codes.join(' ') || raw);

    const implied =
      codes.map(Number).find((each) => each >= 400 && each < 600) ??
      STATUS_OF_CODE.find(([pattern]) => pattern.test(codes.join(' ')))?.[1];
    const succeeded = http?.status === undefined || http.status < 300;
    this.isPage = !isJson && (isHtml || (succeeded && http?.status !== undefined && raw.trim() !== ''));
    this.isInAnswer = succeeded && !this.isPage;
    this.status = http?.status !== undefined && (!succeeded || this.isPage) ? http.status : (implied ?? 500);
    this.details = isHtml && !isJson ? title : `${this.message} ${raw}`;
    this.retryAfterMs = retryAfterMs(http?.headers, this.details);
  }

  get withStatus(): string {
    const { status, message } = this;
    return status < 300 || message.startsWith(`${status} `) ? message : `${status} ${message}`;
  }
}

/** No answer came at all. */
export class Unreachable extends Error {}

const marks = z.object({ error: z.unknown().optional(), object: text, type: text, message: z.unknown().optional() });

/** Throws if this part of a stream, or this body with the status 200, reports a failure. */
export function refuseFailure(chunk: unknown): void {
  const first: unknown = Array.isArray(chunk) ? chunk[0] : chunk;
  const { error, object, type, message } = marks.safeParse(first).data ?? {};
  const isFlat = typeof message === 'string' && !('choices' in (first as object));
  if (error || object === 'error' || type === 'error' || isFlat) throw new Failure(chunk);
}

/** Both SDKs throw an error of their own for a failure inside a stream, with its body in `error`. */
export function failureOf(error: unknown): Failure | undefined {
  if (error instanceof Failure) return error;
  const { data } = z.object({ error: z.unknown(), status: z.number().optional() }).safeParse(error);
  return data?.error ? new Failure(data.error, { status: data.status }) : undefined;
}
