import express, { Router } from 'express';
import { Problem } from '../domain/errors.js';
import { createSwitchboard } from '../intake/spaces/switchboard.js';
import { type PerSpace, runPerSpace } from '../runtime/per-space.js';
import type { Spaces } from '../store/database.js';
import { authenticator, isAuthenticated, requireToken, spacesOpenTo } from './auth.js';
import { jsonBody } from './body.js';
import { sessionCookie } from './cookie.js';
import type { Inspector } from './inspections.js';
import { browserHeaders, pageRoutes } from './pages.js';
import { peerRoutes } from './peers/index.js';
import { answerWithProblem } from './problems.js';
import { fileLinks } from './routes/files.js';
import { healthRoutes } from './routes/health.js';
import { metricRoutes } from './routes/measures.js';
import { previewPageRoutes } from './routes/previews.js';
import { schemaRoutes } from './routes/schemas.js';
import { signInRoutes } from './routes/session.js';
import { settingsEditRoutes } from './routes/settings-edits.js';
import { settingsRoutes } from './routes/settings.js';
import { setupRoutes } from './routes/setup.js';
import { spaceRoutes } from './routes/spaces.js';
import { chooseSpace } from './spaces/choose.js';
import { accountRoutes, type RouteDependencies, routesOfSpace } from './spaces/routes.js';

export interface AppDependencies extends RouteDependencies {
  inspectors: PerSpace<Inspector>;
  instanceToken: string;
}

/** Mounts every route, in the order in which they are tried. `stop` ends the event streams, which would keep the server open. */
export function createApp(spaces: Spaces, dependencies: AppDependencies) {
  const { env, temporal, channels, instanceToken, inspectors } = dependencies;
  const db = spaces.first;
  const authenticate = authenticator(db, instanceToken, sessionCookie(env));
  const guard = requireToken(authenticate);
  const ofSpaces = runPerSpace(spaces, (own) =>
    routesOfSpace(own, { ...dependencies, inspector: inspectors.of(own.space) }, authenticate),
  );
  const peers = peerRoutes(spaces, env);
  const inNoSpace = Router().use('/v1', jsonBody, ...accountRoutes(db, dependencies), () => {
    throw new Problem(403, 'You are in no space; an owner can add you to one in settings.');
  });

  const app = express().disable('x-powered-by').disable('etag').use(browserHeaders);
  app.use(healthRoutes(db, temporal), schemaRoutes(env), metricRoutes(spaces, guard), peers.routes);
  app.use('/v1', signInRoutes(db, env), fileLinks());
  app.use('/v1', guard);
  // These bodies are parsed before a space is chosen. A message can name its space, and settings belong to none.
  app.use(['/v1/messages', '/v1/settings', '/v1/setup'], jsonBody);
  app.use('/v1', settingsRoutes(db), settingsEditRoutes(db, dependencies), setupRoutes(db), spaceRoutes(spaces));
  app.use(async (request, response, next) => {
    if (!isAuthenticated(request)) return next();
    const space = await chooseSpace(spaces, spacesOpenTo(request), request);
    (space ? ofSpaces.of(space.key).router : inNoSpace)(request, response, next);
  });
  for (const channel of channels) channel.receive?.(app, createSwitchboard(spaces));
  app.use(previewPageRoutes(env), pageRoutes());
  app.use(({ method, path }) => {
    throw new Problem(
      404,
      `There is no route ${method} ${path}. Messages go to POST /v1/messages, or use "super-agent chat".`,
    );
  });
  app.use(answerWithProblem);
  return { app, stop: () => [ofSpaces, peers].forEach((each) => each.stop()) };
}
