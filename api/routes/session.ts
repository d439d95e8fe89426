/** To sign in, a token is traded for a link, and the link, once, for a cookie. Both are kept hashed in the store. */
import type { RequestHandler, Router } from 'express';
import { ACCESS_API } from '../../domain/api/access.js';
import { Problem } from '../../domain/errors.js';
import { memberNamed } from '../../domain/people/people.js';
import { DAY_MS } from '../../domain/time.js';
import { forgeProduct } from '../../runtime/channel-names.js';
import { apiUrl } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import type { Database, Slice } from '../../store/database.js';
import type { Token } from '../../store/people/tokens.js';
import { credentialOf } from '../auth.js';
import { jsonBody } from '../body.js';
import { sessionCookie } from '../cookie.js';
import { routes, serve } from '../serve.js';

const LINK_LIFE_MS = 600_000;
const SESSION_LIFE_MS = 30 * DAY_MS;

type Tables = 'tokens' | 'audit' | 'settings' | 'problems';

async function requireLink(store: Slice<'tokens'>, secret: string): Promise<Token> {
  const link = await store.tokens.find(secret, 'link');
  if (!link) throw new Problem(401, 'That link has been used, or has expired. Get a new one.');
  return link;
}

/** Signing in and out need no token, so that a person whose sign-in has ended can still clear its cookie. */
export function signInRoutes(db: Database<Tables>, env: Environment): Router {
  const cookie = sessionCookie(env);
  const fromOwnPage: RequestHandler = (request, _response, next) => {
    cookie.requireOwnPage(request);
    next();
  };

  return routes(
    serve(
      ACCESS_API.signIn,
      async ({ body, response }) => {
        // The link is looked up first, so that strangers never make the database's writers wait.
        await requireLink(db.read, body.secret);
        const secret = await db.transaction(async (tx) => {
          const link = await requireLink(tx, body.secret);
          await tx.tokens.revoke(link.id);
          const session = await tx.tokens.add('session', link.name, {
            lifeMs: SESSION_LIFE_MS,
            madeWith: link.madeWith,
          });
          await tx.audit.add(link.name, 'signed in', session.id);
          return session.secret;
        });
        response.cookie(cookie.name, secret, { ...cookie.options, maxAge: SESSION_LIFE_MS });
      },
      fromOwnPage,
      jsonBody,
    ),

    serve(
      ACCESS_API.signOut,
      async ({ request, response }) => {
        const session = await db.read.tokens.find(cookie.read(request) ?? '', 'session');
        if (session) await db.transaction((tx) => tx.tokens.revoke(session.id));
        response.clearCookie(cookie.name, cookie.options);
      },
      fromOwnPage,
    ),
  );
}

export function sessionRoutes(db: Database<Tables>, { env }: { env: Environment }): Router {
  return routes(
    serve(ACCESS_API.getSession, async ({ caller: { id, name, role } }) => {
      const { name: agent } = await db.read.settings.current();
      return { id, name, role, agent, forge: forgeProduct(), problems: await db.read.problems.all() };
    }),

    serve(ACCESS_API.addSignInLink, async ({ body, caller, request }) => {
      const credential = credentialOf(request);
      // If a cookie could make links, a stolen one would never expire.
      if (credential?.kind === 'session')
        throw new Problem(403, 'Links are made with a token: run "super-agent open".');
      const { id, name } = memberNamed(await db.read.settings.whole(), body.name ?? caller.id);
      if (id !== caller.id && caller.token !== 'instance')
        throw new Problem(403, "Links for others are made with the instance's own token, on the server.");

      const { secret } = await db.transaction((tx) =>
        tx.tokens.add('link', id, { lifeMs: LINK_LIFE_MS, madeWith: credential?.id }),
      );
      // A fragment reaches no server's log, and a chat's preview of the link does not use it up.
      return { name, url: `${apiUrl(env)}/sign-in#${secret}`, expiresAt: new Date(Date.now() + LINK_LIFE_MS) };
    }),
  );
}
