/** What every signed webhook must read from its request. */
import { timingSafeEqual } from 'node:crypto';
import type { Request } from 'express';

const MAX_AGE_S = 300;

/** The bytes that were signed. Express gives none for a request without a body. */
export const rawBody = (request: Request): Buffer => (Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0));

/** The JSON, whether it comes bare or as a form's `payload`. */
export const payloadIn = (body: string): string =>
  (body.startsWith('payload=') && new URLSearchParams(body).get('payload')) || body;

export function hasSignature(request: Request, header: string, signature: string): boolean {
  const given = Buffer.from(request.get(header) ?? '');
  const expected = Buffer.from(signature);
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** Whether a time in Unix seconds is within five minutes of now. An older request may be a replay. */
export const isFresh = (timestamp: string | undefined): boolean =>
  Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_AGE_S;
