import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Request, RequestHandler } from 'express';
import { Problem } from '../domain/errors.js';
import { hasAuthority, personNamed, tokenHolder, type Caller, type Person } from '../domain/people/people.js';
import type { Settings } from '../domain/settings/settings.js';
import type { Database, Slice } from '../store/database.js';
import type { Token } from '../store/people/tokens.js';
import type { SessionCookie } from './cookie.js';
import { found } from './problems.js';

const digest = (text: string) => createHash('sha256').update(text).digest();

export const bearerOf = ({ authorization = '' }: IncomingHttpHeaders): string =>
  /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '';

/** A bridge carries messages in and replies out. */
const BRIDGE_ROUTES = /^(POST \/(messages|images)|GET \/threads\/[^/]+(\/messages)?)$/;

/** Who signs in while settings name no owner. Their session goes on as whoever is then named first. */
export const FIRST_OWNER = '(owner)';

interface Identity {
  caller: Caller;
  /** The instance's own token is none of these. */
  credential?: Token;
}

const identities = new WeakMap<Request, Identity>();

function identityOf(request: Request): Identity {
  const identity = identities.get(request);
  if (!identity) throw new Error(`${request.originalUrl} is not behind a token.`);
  return identity;
}

export const callerOf = (request: Request): Caller => identityOf(request).caller;
export const credentialOf = (request: Request): Token | undefined => identityOf(request).credential;

export const holderOf = (settings: Settings, { kind, name }: Token): Person =>
  kind === 'session' && name === FIRST_OWNER ? tokenHolder(settings) : personNamed(settings, name);

/** Loopback earns no trust: behind a proxy, every request comes from there. Roles are looked up anew each time. */
export function authenticator({ read }: Database<'tokens' | 'settings'>, instanceToken: string, cookie: SessionCookie) {
  async function asPerson(credential: Token): Promise<Identity> {
    const person = holderOf(await read.settings.current(), credential);
    if (!hasAuthority(person.role))
      throw new Problem(403, `${credential.name} is not a member; an owner can add them to people in settings.`);
    return { caller: { ...person, token: 'person' }, credential };
  }

  async function byCookie(request: Request, secret: string): Promise<Identity> {
    cookie.requireOwnPage(request);
    const session = await read.tokens.find(secret, 'session');
    if (!session) throw new Problem(401, 'Your sign-in has ended. "super-agent open" prints a new link.');
    return asPerson(session);
  }

  async function byToken(given: string): Promise<Identity> {
    if (timingSafeEqual(digest(given), digest(instanceToken)))
      return { caller: { ...tokenHolder(await read.settings.current()), token: 'instance' } };
    const token = given ? await read.tokens.find(given, 'person', 'bridge') : undefined;
    if (!token) {
      throw new Problem(
        401,
        `${given ? 'That token is wrong, or was revoked' : 'A token is needed'}. Send "Authorization: Bearer <token>" with your own, with SUPER_AGENT_TOKEN, or with the contents of the file "token" in SUPER_AGENT_HOME.`,
      );
    }
    if (token.kind === 'person') return asPerson(token);
    return { caller: { name: token.name, role: 'guest', token: 'bridge' }, credential: token };
  }

  return (request: Request): Promise<Identity> => {
    const [bearer, secret] = [bearerOf(request.headers), cookie.read(request)];
    return secret && !bearer ? byCookie(request, secret) : byToken(bearer);
  };
}

export function requireToken(authenticate: ReturnType<typeof authenticator>): RequestHandler {
  return async (request, _response, next) => {
    const identity = await authenticate(request);
    if (identity.caller.token === 'bridge' && !BRIDGE_ROUTES.test(`${request.method} ${request.path}`)) {
      throw new Problem(403, "A bridge's token can only send messages and read Threads.");
    }
    identities.set(request, identity);
    next();
  };
}

export function requireOwner(request: Request, what: string): Caller {
  const caller = callerOf(request);
  if (caller.role !== 'owner') throw new Problem(403, `Only an owner can ${what}.`);
  return caller;
}

/**
 * The thing, unless it belongs to someone else's chat. Whoever holds the instance's token or a bridge's relays for
 * other people, and so may open whatever they have the id of.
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

export async function visibleTicket(
  read: Slice<'threads' | 'tickets'>,
  request: Request,
  id: string,
  options?: { subagents: boolean },
) {
  return visible(read, request, await read.tickets.find(id, options), 'Ticket');
}
