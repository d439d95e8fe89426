import { once } from 'node:events';
import express from 'express';
import { connectChannels } from '../channels/index.js';
import { Problem } from '../domain/errors.js';
import { createIntake } from '../intake/index.js';
import { connect } from '../runtime/connections.js';
import { localUrl, type Environment } from '../runtime/environment.js';
import { log } from '../runtime/log.js';
import { tellOperator, type Part } from '../runtime/part.js';
import { portRefusal } from '../runtime/ports.js';
import { ownerToken } from '../runtime/tokens.js';
import { openDatabase } from '../store/database.js';
import { authenticator, callerOf, requireToken } from './auth.js';
import { jsonBody } from './body.js';
import { sessionCookie } from './cookie.js';
import { changeEvents } from './events.js';
import { startGateway } from './gateway/index.js';
import { createLooks } from './looks.js';
import { browserHeaders, pageRoutes } from './pages.js';
import { answerWithProblem } from './problems.js';
import { approvalRoutes } from './routes/approvals.js';
import { auditRoutes } from './routes/audit.js';
import { boardRoutes } from './routes/board.js';
import { healthRoutes } from './routes/health.js';
import { imageRoutes, imageUpload } from './routes/images.js';
import { incidentRoutes } from './routes/incidents.js';
import { machineRoutes } from './routes/machines.js';
import { measureRoutes, metrics } from './routes/measures.js';
import { memoryRoutes } from './routes/memory.js';
import { messageRoutes } from './routes/messages.js';
import { needRoutes } from './routes/needs.js';
import { routineRoutes } from './routes/routines.js';
import { sessionRoutes, signInRoutes } from './routes/session.js';
import { settingsEditRoutes } from './routes/settings-edits.js';
import { settingsRoutes } from './routes/settings.js';
import { setupRoutes } from './routes/setup.js';
import { sourceRoutes } from './routes/sources.js';
import { steeringRoutes } from './routes/steering.js';
import { ticketRoutes } from './routes/tickets.js';
import { tokenRoutes } from './routes/tokens.js';
import { triggerRoutes } from './routes/triggers.js';
import { watchdogRoutes } from './routes/watchdog.js';
import { workRoutes } from './routes/work.js';
import { followSettingsFile } from './settings-file.js';

const ROUTES = [
  messageRoutes,
  triggerRoutes,
  ticketRoutes,
  steeringRoutes,
  workRoutes,
  boardRoutes,
  needRoutes,
  memoryRoutes,
  routineRoutes,
  imageRoutes,
  settingsRoutes,
  setupRoutes,
  machineRoutes,
  approvalRoutes,
  tokenRoutes,
  sourceRoutes,
  auditRoutes,
  incidentRoutes,
  watchdogRoutes,
  measureRoutes,
];

/** The HTTP API and the daemons' gateway. They hold no state, so any number may run at once. */
export async function startApi(env: Environment, settingsFile?: string): Promise<Part> {
  const instanceToken = ownerToken(env);
  const { db, temporal, wake, redact } = await connect(env, openDatabase);
  if (settingsFile) await followSettingsFile(db, settingsFile, tellOperator);

  const looks = createLooks(db, redact);
  const authenticate = authenticator(db, instanceToken, sessionCookie(env));
  const events = changeEvents(db, authenticate);

  const app = express().disable('x-powered-by').disable('etag').use(browserHeaders);
  app.use(healthRoutes(db, temporal));
  app.get('/metrics', requireToken(authenticate), metrics(db));
  app.use('/v1', signInRoutes(db, env));
  app.use(
    '/v1',
    requireToken(authenticate),
    imageUpload(db),
    jsonBody,
    ...ROUTES.map((routesOn) => routesOn(db, { env, looks })),
  );
  app.use('/v1', sessionRoutes(db, env), settingsEditRoutes(db, settingsFile), events.routes);
  const { channels, forge } = await connectChannels(env);
  const intake = { ...createIntake(db), callerOf };
  for (const channel of channels) channel.receive?.(app, intake);
  app.use(pageRoutes());
  app.use(({ method, path }) => {
    throw new Problem(
      404,
      `There is no route ${method} ${path}. Messages go to POST /v1/messages, or use "super-agent chat".`,
    );
  });
  app.use(answerWithProblem);

  const gateway = await startGateway(env, db, temporal, looks, forge);
  const server = app.listen(env.SUPER_AGENT_PORT, env.SUPER_AGENT_HOST);
  await once(server, 'listening').catch((error: unknown) => {
    throw portRefusal(error, env.SUPER_AGENT_HOST, env.SUPER_AGENT_PORT);
  });
  // The API before this one may have died between a commit and its signal.
  wake({ workflow: 'sweep', reason: 'restart' });
  await db.transaction((tx) => tx.sources.forgetLinks());
  const disconnects = channels.flatMap((channel) => channel.connect?.(intake) ?? []);
  log.info({ url: localUrl(env) }, 'The API is listening');

  return {
    async stop() {
      disconnects.forEach((disconnect) => disconnect());
      gateway.stop();
      looks.stop();
      events.stop();
      await once(server.close(), 'close');
      await db.close();
    },
  };
}
