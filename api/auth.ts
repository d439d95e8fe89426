import { createHash, timingSafeEqual } from 'node:crypto';
import type { RequestHandler } from 'express';
import { Problem } from './problems.js';

const digest = (text: string) => createHash('sha256').update(text).digest();

/** Loopback earns no trust: behind a proxy, every request comes from there. */
export function requireToken(token: string, whereToFindIt: string): RequestHandler {
  const expected = digest(token);
  return (request, _response, next) => {
    const given = /^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1];
    if (given !== undefined && timingSafeEqual(digest(given), expected)) return next();
    throw new Problem(
      401,
      `${given ? 'That token is wrong' : 'A token is needed'}. Send "Authorization: Bearer <token>" with ${whereToFindIt}.`,
    );
  };
}
