/** The routes that each space has, over its own store. */
import { Router } from 'express';
import type { Client } from '@temporalio/client';
import type { Channel } from '../../channels/channel.js';
import { Problem } from '../../domain/errors.js';
import { createIntake } from '../../intake/index.js';
import type { Environment } from '../../runtime/environment.js';
import type { Database } from '../../store/database.js';
import { type Authenticate, callerOf } from '../auth.js';
import { jsonBody } from '../body.js';
import { changeEvents } from '../events.js';
import type { Inspector } from '../inspections.js';
import { approvalRoutes } from '../routes/approvals.js';
import { auditRoutes } from '../routes/audit.js';
import { boardRoutes } from '../routes/board.js';
import { fileRoutes, fileUpload } from '../routes/files.js';
import { imageRoutes, imageUpload } from '../routes/images.js';
import { incidentRoutes } from '../routes/incidents.js';
import { machineRoutes } from '../routes/machines.js';
import { measureRoutes } from '../routes/measures.js';
import { memoryRoutes } from '../routes/memory.js';
import { messageRoutes } from '../routes/messages.js';
import { needRoutes } from '../routes/needs.js';
import { peopleRoutes } from '../routes/people.js';
import { previewRoutes } from '../routes/previews.js';
import { routineRoutes } from '../routes/routines.js';
import { sessionRoutes } from '../routes/session.js';
import { sharingRoutes } from '../routes/sharing.js';
import { sourceRoutes } from '../routes/sources.js';
import { steeringRoutes } from '../routes/steering.js';
import { ticketRoutes } from '../routes/tickets.js';
import { tokenRoutes } from '../routes/tokens.js';
import { triggerRoutes } from '../routes/triggers.js';
import { watchdogRoutes } from '../routes/watchdog.js';
import { workRoutes } from '../routes/work.js';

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
  machineRoutes,
  approvalRoutes,
  sourceRoutes,
  auditRoutes,
  incidentRoutes,
  watchdogRoutes,
  measureRoutes,
];

/** An owner who is in no space can use these too. */
const ACCOUNT_ROUTES = [peopleRoutes, tokenRoutes, sessionRoutes];

export interface RouteDependencies {
  env: Environment;
  temporal: Client;
  channels: Channel[];
  settingsFile?: string;
}

export const accountRoutes = (db: Database, dependencies: RouteDependencies): Router[] =>
  ACCOUNT_ROUTES.map((routesOn) => routesOn(db, dependencies));

/** `stop` ends the event streams, which would keep the server open. */
export function routesOfSpace(
  db: Database,
  dependencies: RouteDependencies & { inspector: Inspector },
  authenticate: Authenticate,
) {
  const events = changeEvents(db, async (request) => {
    const { spaces } = await authenticate(request);
    if (!spaces.some(({ key }) => key === db.space)) throw new Problem(403, 'You are no longer in this space.');
  });
  const router = Router().use(
    '/v1',
    imageUpload(db),
    fileUpload(db),
    jsonBody,
    ...ROUTES.map((routesOn) => routesOn(db, dependencies)),
    ...accountRoutes(db, dependencies),
    events.routes,
  );
  for (const channel of dependencies.channels) channel.serve?.(router, { ...createIntake(db), callerOf });
  return { router, stop: events.stop };
}
