/** Signing in: a token buys a link, and the link, once, buys a cookie. Both are kept hashed in the store. */
import { Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse, Problem } from '../../domain/errors.js';
import { memberNamed } from '../../domain/people.js';
import { word } from '../../domain/settings-fields.js';
import { apiUrl, type Environment } from '../../runtime/environment.js';
import type { Database } from '../../store/database.js';
import { callerOf, credentialOf, FIRST_OWNER } from '../auth.js';
import { jsonBody } from '../body.js';
import { sessionCookie } from '../cookie.js';

const LINK_LIFE_MS = 600_000;
const SESSION_LIFE_MS = 30 * 86_400_000;

export const newLink = z.object({ name: word.optional() }).default({});
export const signIn = z.object({ secret: z.string().max(200) });

type Tables = 'tokens' | 'audit' | 'settings' | 'problems';

/** These two need no token, so that a person whose sign-in has ended can still be rid of its cookie. */
export function signInRoutes(db: Database<Tables>, env: Environment): Router {
  const cookie = sessionCookie(env);
  return Router()
    .post('/session', jsonBody, async (request, response) => {
      cookie.requireOwnPage(request);
      const given = parseOrRefuse(signIn, request.body);
      const secret = await db.transaction(async (tx) => {
        const link = await tx.tokens.find(given.secret, 'link');
        if (!link) throw new Problem(401, 'That link has been used, or has expired. Get a new one.');
        await tx.tokens.revoke(link.id);
        const session = await tx.tokens.add('session', link.name, { lifeMs: SESSION_LIFE_MS, madeWith: link.madeWith });
        await tx.audit.add(link.name, 'signed in', session.id);
        return session.secret;
      });
      response.cookie(cookie.name, secret, { ...cookie.options, maxAge: SESSION_LIFE_MS }).sendStatus(204);
    })
    .delete('/session', async (request, response) => {
      cookie.requireOwnPage(request);
      await db.transaction(async (tx) => {
        const session = await tx.tokens.find(cookie.read(request) ?? '', 'session');
        if (session) await tx.tokens.revoke(session.id);
      });
      response.clearCookie(cookie.name, cookie.options).sendStatus(204);
    });
}

export function sessionRoutes(db: Database<Tables>, env: Environment): Router {
  return Router()
    .get('/session', async (request, response) => {
      const { name, role } = callerOf(request);
      const { name: agent } = await db.read.settings.current();
      response.json({ name, role, agent, problems: await db.read.problems.all() });
    })
    .post('/sign-in-links', async (request, response) => {
      const caller = callerOf(request);
      const credential = credentialOf(request);
      // Otherwise a stolen cookie would never run out.
      if (credential?.kind === 'session')
        throw new Problem(403, 'Links are made with a token: run "super-agent open".');
      const settings = await db.read.settings.current();
      const name = memberNamed(settings, parseOrRefuse(newLink, request.body).name ?? caller.name);
      if (name !== caller.name && caller.token !== 'instance')
        throw new Problem(403, "Links for others are made with the instance's own token, on the server.");
      const isListed = settings.people.some((person) => person.name === name);
      const { secret } = await db.transaction((tx) =>
        tx.tokens.add('link', isListed ? name : FIRST_OWNER, { lifeMs: LINK_LIFE_MS, madeWith: credential?.id }),
      );
      // A fragment reaches no server's log, and a chat's preview of the link does not use it up.
      const url = `${apiUrl(env)}/sign-in#${secret}`;
      response.status(201).json({ name, url, expiresAt: new Date(Date.now() + LINK_LIFE_MS) });
    });
}
