import express, { type Express, type Router } from 'express';
import { Problem } from '../../domain/errors.js';
import type { Spaces } from '../../store/database.js';
import { bearerOf } from '../auth.js';
import { answerWithProblem } from '../problems.js';

/** Lets machines join, and serves each with the routes of the one space that its credential is for. */
export function daemonApp(spaces: Spaces, routesOf: (space: string) => Router): Express {
  const { tokens } = spaces.first.read;
  return express()
    .disable('x-powered-by')
    .post('/join', async (request, response) => {
      const secret = bearerOf(request.headers);
      // The token is looked up first, so that a wrong one never takes the write lock.
      const invitation = await tokens.findAnywhere(secret, 'join');
      const welcome = invitation && (await spaces.get(invitation.space!).transaction((tx) => tx.fleet.join(secret)));
      if (!welcome)
        throw new Problem(401, 'That join token is used or has expired; get another with "super-agent machine add".');
      response.json(welcome);
    })
    .use(async (request, response, next) => {
      const token = await tokens.findAnywhere(bearerOf(request.headers), 'machine');
      if (!token) throw new Problem(401, "That is no machine's credential, or it was revoked.");
      response.locals.machine = token.name;
      routesOf(token.space!)(request, response, next);
    })
    .use(({ method, path }) => {
      throw new Problem(404, `The gateway has no route ${method} ${path}.`);
    })
    .use(answerWithProblem);
}
