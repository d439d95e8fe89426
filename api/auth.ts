import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Request, RequestHandler } from 'express';
import { Problem } from '../domain/errors.js';
import { readerOfCaller, spacesOfBridge, spacesOfPerson } from '../domain/people/access.js';
import { type Caller, hasAuthority, operatorOf, personWithId, stranger } from '../domain/people/people.js';
import type { Reader } from '../domain/people/reader.js';
import type { Settings } from '../domain/settings/settings.js';
import type { Space } from '../domain/spaces/spaces.js';
import type { Database } from '../store/database.js';
import type { Token } from '../store/people/tokens.js';
import type { SessionCookie } from './cookie.js';

const digest = (text: string) => createHash('sha256').update(text).digest();

export const isSameSecret = (given: string, known: string): boolean => timingSafeEqual(digest(given), digest(known));

export const bearerOf = ({ authorization = '' }: IncomingHttpHeaders): string =>
  /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '';

/** The only routes that a bridge may use, to carry messages in and replies out. */
const BRIDGE_ROUTES = /^(POST \/(messages|images|files)|GET \/(threads\/[^/]+(\/messages)?|files\/[^/]+))$/;

interface Identity {
  caller: Caller;
  /** The stored token. It is missing for the instance's own token, which is not in that table. */
  credential?: Token;
  /** The spaces that the caller may enter. */
  spaces: Space[];
}

const identities = new WeakMap<Request, Identity>();

function identityOf(request: Request): Identity {
  const identity = identities.get(request);
  if (!identity) throw new Error(`${request.originalUrl} is not behind a token.`);
  return identity;
}

export const isAuthenticated = (request: Request): boolean => identities.has(request);
export const callerOf = (request: Request): Caller => identityOf(request).caller;
export const credentialOf = (request: Request): Token | undefined => identityOf(request).credential;

export const spacesOpenTo = (request: Request): Space[] => identityOf(request).spaces;
export const readerOf = (request: Request): Reader => readerOfCaller(callerOf(request));

/** Loopback earns no trust: behind a proxy, every request comes from there. Roles are looked up anew each time. */
export function authenticator({ read }: Database<'tokens' | 'settings'>, instanceToken: string, cookie: SessionCookie) {
  async function asPerson(credential: Token): Promise<Identity> {
    const { whole, spaces } = await read.settings.directory();
    const person = personWithId(whole, credential.name);
    if (!hasAuthority(person.role))
      throw new Problem(403, `${person.name} is not a member; an owner can add them to people in settings.`);
    return { caller: { ...person, token: 'person' }, credential, spaces: spacesOfPerson(spaces, person.id) };
  }

  async function byCookie(request: Request, secret: string): Promise<Identity> {
    cookie.requireOwnPage(request);
    const session = await read.tokens.find(secret, 'session');
    if (!session) throw new Problem(401, 'Your sign-in has ended. "super-agent open" prints a new link.');
    return asPerson(session);
  }

  async function byToken(given: string): Promise<Identity> {
    if (isSameSecret(given, instanceToken)) {
      const { whole, spaces } = await read.settings.directory();
      return {
        caller: { ...operatorOf(whole), token: 'instance' },
        spaces: spaces.filter(({ deleting }) => !deleting),
      };
    }
    const token = given ? await read.tokens.findAnywhere(given, 'person', 'bridge') : undefined;
    if (!token) {
      throw new Problem(
        401,
        `${given ? 'That token is wrong, or was revoked' : 'A token is needed'}. Send "Authorization: Bearer <token>" with your own, with SUPER_AGENT_TOKEN, or with the contents of the file "token" in SUPER_AGENT_HOME.`,
      );
    }
    if (token.kind === 'person') return asPerson(token);
    const spaces = spacesOfBridge((await read.settings.directory()).spaces, token.space);
    return { caller: { ...stranger(token.name), token: 'bridge' }, credential: token, spaces };
  }

  return (request: Request): Promise<Identity> => {
    const [bearer, secret] = [bearerOf(request.headers), cookie.read(request)];
    return secret && !bearer ? byCookie(request, secret) : byToken(bearer);
  };
}

export type Authenticate = ReturnType<typeof authenticator>;

export function requireToken(authenticate: Authenticate): RequestHandler {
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

/** The operator calls with the instance's token, or with a sign-in that it has made for its holder. */
export function isOperator(request: Request, settings: Settings): boolean {
  const [{ token, id }, credential] = [callerOf(request), credentialOf(request)];
  return token === 'instance' || (credential?.kind === 'session' && !credential.madeWith && id === settings.operator);
}
