/** The one port that machines talk to: TLS, with gRPC for their Temporal workers and HTTP for their calls and previews. */
import { createHmac, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createSecureContext } from 'node:tls';
import type { Client } from '@temporalio/client';
import type { Forge } from '../../channels/github/forge.js';
import { messageOf, Refusal } from '../../domain/errors.js';
import { PINNED_NAME } from '../../domain/machines/gateway.js';
import { LOCAL_MACHINE } from '../../domain/machines/machines.js';
import { EVERY_ADDRESS, gatewayOf } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import { log } from '../../runtime/log.js';
import { type PerSpace, runPerSpace } from '../../runtime/per-space.js';
import { portRefusal } from '../../runtime/ports.js';
import { previewAddresses } from '../../runtime/preview-addresses.js';
import { forgetLocalCredential, writeCredential } from '../../runtime/tokens.js';
import { readText } from '../../runtime/user-files.js';
import type { Database, Spaces } from '../../store/database.js';
import { drainable } from '../draining.js';
import type { Inspector } from '../inspections.js';
import { daemonApp } from './app.js';
import { type Identity, loadIdentity } from './identity.js';
import { watchLiveness } from './liveness.js';
import { previewUpgrades } from './previews.js';
import { daemonRoutes } from './routes.js';
import { temporalGate } from './temporal.js';
import { createTunnels, type Tunnels } from './tunnels.js';

const MAX_STREAMS = 200;
const HANDSHAKE_MS = 10_000;
/** A connection may be idle for longer than a long poll lasts. */
const IDLE_MS = 120_000;

function operatorsCertificate({ SUPER_AGENT_TLS_CERT: certFile, SUPER_AGENT_TLS_KEY: keyFile }: Environment) {
  if (!certFile || !keyFile) return undefined;
  const pair = { cert: readText(certFile), key: readText(keyFile) };
  try {
    createSecureContext(pair);
  } catch (error) {
    throw new Refusal(
      `Cannot use ${certFile} with ${keyFile} (${messageOf(error)}); they must be a certificate and its key, in PEM.`,
    );
  }
  return pair;
}

/** The local daemon goes through the gateway like any other. It finds its credential in the home. */
async function admitLocalMachine(env: Environment, db: Database<'fleet'>, { cert, secret }: Identity): Promise<void> {
  forgetLocalCredential(env);
  const token = `sam_${createHmac('sha256', secret).update(LOCAL_MACHINE).digest('base64url')}`;
  await db.transaction((tx) => tx.fleet.addLocal(token));
  writeCredential(env, { name: LOCAL_MACHINE, owner: null, token, url: gatewayOf(env).localUrl, certificate: cert });
}

export async function startGateway(
  env: Environment,
  spaces: Spaces,
  temporal: Client,
  inspectors: PerSpace<Inspector>,
  forge?: Forge,
): Promise<{ tunnels: PerSpace<Tunnels>; stop(): Promise<void> }> {
  const db = spaces.first;
  const { host, port, url } = gatewayOf(env);
  const identity = await loadIdentity(db);
  const operators = operatorsCertificate(env);
  const pin = operators ? undefined : new X509Certificate(identity.cert).fingerprint256.replaceAll(':', '');
  await db.transaction((tx) => tx.gateway.set('address', { url, pin }));
  await admitLocalMachine(env, db, identity);

  const { cert, key } = identity;
  const pinned = createSecureContext({ cert, key });
  const ofSpaces = runPerSpace(spaces, (own) => ({
    router: daemonRoutes(own, inspectors.of(own.space), forge, env.GITHUB_API_URL, previewAddresses(env)),
    stop: watchLiveness(own),
  }));
  const app = daemonApp(spaces, (space) => ofSpaces.of(space).router);
  const requests = drainable(app, ({ url }) => url === '/looks/next');
  const tunnels = runPerSpace(spaces, (own) => createTunnels(own, identity));
  const gate = temporalGate(db, temporal, identity.secret);
  const server = createSecureServer(
    {
      ...(operators ?? { cert, key }),
      SNICallback: (name, use) => use(null, name === PINNED_NAME ? pinned : undefined),
      allowHTTP1: true,
      handshakeTimeout: HANDSHAKE_MS,
      settings: { maxConcurrentStreams: MAX_STREAMS },
    },
    (request, response) =>
      request.httpVersionMajor === 2
        ? void gate(request, response)
        : requests.listener(request as unknown as IncomingMessage, response as unknown as ServerResponse),
  );
  server
    .setTimeout(IDLE_MS)
    .on('upgrade', previewUpgrades(spaces, tunnels, EVERY_ADDRESS.includes(host)))
    .on('sessionError', (error) => log.debug({ problem: error.message }, "Lost a daemon's connection"));
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw portRefusal(error, host, port);
  });

  return {
    tunnels,
    stop() {
      tunnels.stop();
      ofSpaces.stop();
      server.close();
      return requests.drain();
    },
  };
}
