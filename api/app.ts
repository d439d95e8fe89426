import type { Client } from '@temporalio/client';
import express from 'express';
import type { Channel } from '../channels/channel.js';
import { Problem } from '../domain/errors.js';
import { createIntake } from '../intake/index.js';
import type { Environment } from '../runtime/environment.js';
import type { Database } from '../store/database.js';
import { authenticator, callerOf, requireToken } from './auth.js';
import { jsonBody } from './body.js';
import { sessionCookie } from './cookie.js';
import { changeEvents } from './events.js';
import type { Inspector } from './inspections.js';
import { browserHeaders, pageRoutes } from './pages.js';
import { peerRoutes } from './peers/index.js';
import { answerWithProblem } from './problems.js';
import { approvalRoutes } from './routes/approvals.js';
import { auditRoutes } from './routes/audit.js';
import { boardRoutes } from './routes/board.js';
import { fileLinks, fileRoutes, fileUpload } from './routes/files.js';
import { healthRoutes } from './routes/health.js';
import { imageRoutes, imageUpload } from './routes/images.js';
import { incidentRoutes } from './routes/incidents.js';
import { machineRoutes } from './routes/machines.js';
import { measureRoutes, metricRoutes } from './routes/measures.js';
import { memoryRoutes } from './routes/memory.js';
import { messageRoutes } from './routes/messages.js';
import { needRoutes } from './routes/needs.js';
import { peopleRoutes } from './routes/people.js';
import { previewPageRoutes, previewRoutes } from './routes/previews.js';
import { routineRoutes } from './routes/routines.js';
import { schemaRoutes } from './routes/schemas.js';
import { sessionRoutes, signInRoutes } from './routes/session.js';
import { settingsEditRoutes } from './routes/settings-edits.js';
import { settingsRoutes } from './routes/settings.js';
import { setupRoutes } from './routes/setup.js';
import { sharingRoutes } from './routes/sharing.js';
import { sourceRoutes } from './routes/sources.js';
import { steeringRoutes } from './routes/steering.js';
import { ticketRoutes } from './routes/tickets.js';
import { tokenRoutes } from './routes/tokens.js';
import { triggerRoutes } from './routes/triggers.js';
import { watchdogRoutes } from './routes/watchdog.js';
import { workRoutes } from './routes/work.js';

const ROUTES = [
  messageRoutes,
  triggerRoutes,
  ticketRoutes,
  steeringRoutes,
  sharingRoutes,
  workRoutes,
  previewRoutes,
  boardRoutes,
  needRoutes,
  memoryRoutes,
  routineRoutes,
  imageRoutes,
  fileRoutes,
  settingsRoutes,
  setupRoutes,
  machineRoutes,
  approvalRoutes,
  peopleRoutes,
  tokenRoutes,
  sourceRoutes,
  auditRoutes,
  incidentRoutes,
  watchdogRoutes,
  measureRoutes,
  sessionRoutes,
  settingsEditRoutes,
];

export interface AppDependencies {
  env: Environment;
  temporal: Client;
  inspector: Inspector;
  channels: Channel[];
  instanceToken: string;
  settingsFile?: string;
}

/** Mounts every route, in the order in which they are tried. `stop` ends the event streams, which would keep the server open. */
export function createApp(db: Database, dependencies: AppDependencies) {
  const { env, temporal, channels, instanceToken } = dependencies;
  const authenticate = authenticator(db, instanceToken, sessionCookie(env));
  const guard = requireToken(authenticate);
  const events = changeEvents(db, authenticate);
  const peers = peerRoutes(db, env);

  const app = express().disable('x-powered-by').disable('etag').use(browserHeaders);
  app.use(healthRoutes(db, temporal), schemaRoutes(env), metricRoutes(db, guard), peers.routes);
  app.use('/v1', signInRoutes(db, env), fileLinks());
  app.use(
    '/v1',
    guard,
    imageUpload(db),
    fileUpload(db),
    jsonBody,
    ...ROUTES.map((routesOn) => routesOn(db, dependencies)),
    events.routes,
  );
  for (const channel of channels) channel.receive?.(app, { ...createIntake(db), callerOf });
  app.use(previewPageRoutes(env), pageRoutes());
  app.use(({ method, path }) => {
    throw new Problem(
      404,
      `There is no route ${method} ${path}. Messages go to POST /v1/messages, or use "super-agent chat".`,
    );
  });
  app.use(answerWithProblem);
  return { app, stop: () => [events, peers].forEach((each) => each.stop()) };
}
