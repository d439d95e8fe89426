import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Request, RequestHandler } from 'express';
import { Problem } from '../domain/errors.js';
import { hasAuthority, personNamed, tokenHolder, type Caller } from '../domain/people.js';
import type { Database, Slice } from '../store/database.js';
import { found } from './problems.js';

const digest = (text: string) => createHash('sha256').update(text).digest();

export const bearerOf = ({ authorization = '' }: IncomingHttpHeaders): string =>
  /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '';

/** A bridge carries messages in and replies out. */
const BRIDGE_ROUTES = /^(POST \/(messages|images)|GET \/threads\/[^/]+(\/messages)?)$/;

const callers = new WeakMap<Request, Caller>();

export function callerOf(request: Request): Caller {
  const caller = callers.get(request);
  if (!caller) throw new Error(`${request.originalUrl} is not behind a token.`);
  return caller;
}

/** Loopback earns no trust: behind a proxy, every request comes from there. Roles are looked up anew each time. */
export function requireToken({ read }: Database<'tokens' | 'settings'>, instanceToken: string): RequestHandler {
  async function identify(given: string): Promise<Caller> {
    if (timingSafeEqual(digest(given), digest(instanceToken)))
      return { ...tokenHolder(await read.settings.current()), token: 'instance' };
    const token = given ? await read.tokens.find(given, 'person', 'bridge') : undefined;
    if (!token) {
      throw new Problem(
        401,
        `${given ? 'That token is wrong, or was revoked' : 'A token is needed'}. Send "Authorization: Bearer <token>" with your own, with SUPER_AGENT_TOKEN, or with the contents of the file "token" in SUPER_AGENT_HOME.`,
      );
    }
    if (token.kind === 'bridge') return { name: token.name, role: 'guest', token: 'bridge' };
    const person = personNamed(await read.settings.current(), token.name);
    if (!hasAuthority(person.role))
      throw new Problem(403, `${token.name} is not a member; an owner can add them to people in settings.`);
    return { ...person, token: 'person' };
  }

  return async (request, _response, next) => {
    const caller = await identify(bearerOf(request.headers));
    if (caller.token === 'bridge' && !BRIDGE_ROUTES.test(`${request.method} ${request.path}`)) {
      throw new Problem(403, "A bridge's token can only send messages and read Threads.");
    }
    callers.set(request, caller);
    next();
  };
}

export function requireOwner(request: Request, what: string): Caller {
  const caller = callerOf(request);
  if (caller.role !== 'owner') throw new Problem(403, `Only an owner can ${what}.`);
  return caller;
}

/**
 * The thing, unless it belongs to someone else's chat. The instance's token and bridges' relay for other people, and so
 * may open whatever they have the id of.
 */
export async function visible<T extends { thread: string }>(
  read: Slice<'threads'>,
  request: Request,
  thing: T | undefined,
  what: string,
): Promise<T> {
  const { token, name } = callerOf(request);
  const chat = thing && token === 'person' ? (await read.threads.get(thing.thread)).chat : null;
  return found(chat === null || chat === name ? thing : undefined, what);
}
