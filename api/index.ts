import { once } from 'node:events';
import { connectChannels } from '../channels/index.js';
import { createIntake } from '../intake/index.js';
import { createSwitchboard, inEverySpace } from '../intake/spaces/switchboard.js';
import { localUrl } from '../runtime/addresses.js';
import { connect } from '../runtime/connections.js';
import type { Environment } from '../runtime/environment.js';
import { log } from '../runtime/log.js';
import { type Part, tellOperator } from '../runtime/part.js';
import { runPerSpace } from '../runtime/per-space.js';
import { portRefusal } from '../runtime/ports.js';
import { previewAddresses } from '../runtime/preview-addresses.js';
import { ownerToken } from '../runtime/tokens.js';
import { openDatabase } from '../store/database.js';
import { createApp } from './app.js';
import { drainable } from './draining.js';
import { startGateway } from './gateway/index.js';
import { createInspector } from './inspections.js';
import { servePreviews } from './previews/index.js';
import { createApiServer } from './server.js';
import { followSettingsFile } from './settings-file.js';

/** Proxies reuse an idle connection for a minute. After Node's 5 s, a request could meet one that is being closed. */
const KEEP_ALIVE_MS = 75_000;

export interface ApiOptions {
  settingsFile?: string;
  /** An instance that has neither settings nor Tickets gets the settings of a first run. */
  firstRun?: boolean;
}

/** The HTTP API, the previews and the daemons' gateway. They hold no state, so any number may run at once. */
export async function startApi(env: Environment, { settingsFile, firstRun }: ApiOptions = {}): Promise<Part> {
  const instanceToken = ownerToken(env);
  const addresses = previewAddresses(env);
  const { db, temporal, redact } = await connect(env, openDatabase);
  if (settingsFile) await followSettingsFile(db, settingsFile, tellOperator);
  else if (firstRun && (await db.read.settings.newest()).version === 0)
    await db.transaction((tx) => tx.settings.applyFirstRun());

  const { spaces } = db;
  const inspectors = runPerSpace(spaces, (own) => createInspector(own, redact));
  const { channels, forge } = await connectChannels(env);
  const { app, stop: endStreams } = createApp(spaces, {
    env,
    temporal,
    inspectors,
    channels,
    instanceToken,
    settingsFile,
  });

  const gateway = await startGateway(env, spaces, temporal, inspectors, forge);
  const previews = addresses && servePreviews(spaces, env, addresses, gateway.tunnels);
  const requests = drainable(app);
  const server = createApiServer(requests.listener, previews).listen(env.SUPER_AGENT_PORT, env.SUPER_AGENT_HOST);
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  await once(server, 'listening').catch((error: unknown) => {
    throw portRefusal(error, env.SUPER_AGENT_HOST, env.SUPER_AGENT_PORT);
  });
  // The API before this one may have died between a commit and its signal.
  await db.read.spaces.restartInAll('sweep');
  await inEverySpace(spaces, (own) => own.transaction((tx) => tx.sources.clearConnectionProblems()));
  const disconnects = channels.flatMap((channel) => channel.connect?.(createSwitchboard(spaces)) ?? []);
  const accounts = runPerSpace(spaces, (own) => {
    const closers = channels.flatMap((channel) => channel.connectAccounts?.(createIntake(own), own.feed) ?? []);
    return { stop: () => closers.forEach((close) => close()) };
  });
  log.info({ url: localUrl(env) }, 'The API is listening');

  return {
    async stop() {
      disconnects.forEach((disconnect) => disconnect());
      accounts.stop();
      previews?.stop();
      endStreams();
      server.close();
      // A request may be waiting for a machine's answer, so the gateway stops last.
      await requests.drain();
      await gateway.stop();
      inspectors.stop();
      await db.close();
    },
  };
}
