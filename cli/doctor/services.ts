/** The checks of the services that Super-agent uses, and of the instance itself. */
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Refusal } from '../../domain/errors.js';
import type { Credential } from '../../domain/machines/gateway.js';
import { endpointsOf } from '../../runtime/endpoints.js';
import { apiUrl, USUAL_TEMPORAL_PORT } from '../../runtime/addresses.js';
import { type Environment, inHome } from '../../runtime/environment.js';
import { isLocked } from '../../runtime/lock.js';
import { requireFreePorts } from '../../runtime/ports.js';
import { targetOfAddress } from '../../runtime/proxy.js';
import { type Security, securityOf } from '../../runtime/temporal-security.js';
import { whyNotReady } from '../client/survey.js';
import { findDamage, temporalFile } from '../embedded/temporal-file.js';
import { isRunning } from '../home.js';
import { isOutOfPatience, patienceMs, problemsOf, whyClosed } from './check.js';
import { checkSpaces } from './spaces.js';

/** Whether an instance should be answering: one in this home, or one whose parts run apart or elsewhere. */
export async function isServed(env: Environment): Promise<boolean> {
  if (isRunning(env)) return true;
  const isClient = env.SUPER_AGENT_TOKEN && !env.DATABASE_URL && !existsSync(inHome(env, 'database'));
  if (isClient && env.SUPER_AGENT_URL) return true;
  if (!isClient && !(env.DATABASE_URL && env.TEMPORAL_ADDRESS)) return false;
  const health = fetch(`${apiUrl(env)}/healthz`, { signal: AbortSignal.timeout(patienceMs() >> 1) });
  return health.then(async (response) => (await response.text()) === '{"status":"ok"}').catch(() => false);
}

/** This check spends no token, and so cannot tell whether a model calls tools or has credit. */
export async function checkModels(env: Environment, served: boolean): Promise<string[]> {
  const all = Object.values(endpointsOf(env)).flatMap((own) => [own, ...(own.fallback ? [own.fallback] : [])]);
  // An instance may have variables that this shell lacks, and says itself if it has no model.
  if (served && all.every(({ model }) => !model)) return [];
  const [{ problemAt }, { NO_MODEL }] = await Promise.all([
    import('../../activities/model/client.js'),
    import('../../activities/model/errors.js'),
  ]);
  const distinct = new Map(all.map((endpoint) => [`${endpoint.baseUrl} ${endpoint.apiKey}`, endpoint]));
  if (all.some(({ model }) => !model)) return [NO_MODEL];
  return problemsOf(
    [...distinct.values()].map(async (endpoint) => {
      const problem = await problemAt(endpoint, patienceMs());
      if (!isOutOfPatience()) return problem ? [problem] : [];
      return [
        `${new URL(endpoint.baseUrl).host} has not answered in time; if that lasts, check the network and ${endpoint.variables.baseUrl}.`,
      ];
    }),
  );
}

async function checkPostgres(url: string): Promise<string[]> {
  const [{ default: pg }, { formatOf, newestFormat }] = await Promise.all([
    import('pg'),
    import('../../store/migrate.js'),
  ]);
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: patienceMs() });
  try {
    await client.connect();
    const { rows } = await client.query<{ version: number; encoding: string; used: boolean }>(
      `SELECT current_setting('server_version_num')::int / 10000 AS version, current_setting('server_encoding') AS encoding,
         to_regclass('migrations') IS NOT NULL AS used`,
    );
    const { version, encoding, used } = rows[0]!;
    return [
      ...(version < 15 ? [`PostgreSQL is version ${version}; upgrade it to 15 or later.`] : []),
      ...(encoding === 'UTF8' ? [] : [`The database is in ${encoding}; name one in UTF8 in DATABASE_URL.`]),
      ...(used && (await formatOf(client)) > (await newestFormat())
        ? ['The database is from a newer Super-agent; upgrade this one.']
        : []),
    ];
  } catch (error) {
    return [`Cannot use PostgreSQL (${messageOf(error)}); start it, or correct DATABASE_URL.`];
  } finally {
    await client.end();
  }
}

/** Temporal's client takes long to load, so it is tried only where there is a login to check. */
async function checkLogin(env: Environment, address: string, security: Security): Promise<string[]> {
  if (!security.tls && !security.apiKey) {
    const { faultOfTls } = await import('../../runtime/temporal-diagnosis.js');
    const fault = await faultOfTls(targetOfAddress(address, USUAL_TEMPORAL_PORT), security);
    return fault ? [`Temporal at ${address} ${fault}.`] : [];
  }
  const { CHECK_ADDRESS, openClient } = await import('../../runtime/temporal-client.js');
  return openClient(env).then(
    ({ connection }) => connection.close().then(() => []),
    (error: unknown) => [
      error instanceof Refusal
        ? error.message
        : `Cannot use Temporal at ${address} (${messageOf(error)}); ${CHECK_ADDRESS}.`,
    ],
  );
}

async function checkTemporal(env: Environment): Promise<string[]> {
  const { TEMPORAL_ADDRESS: address, TEMPORAL_CLI: program } = env;
  // Where none is named, `start` finds or fetches one.
  if (!address && program) await (await import('../embedded/temporal-cli.js')).findTemporalCli(program, () => {});
  if (!address) return [];
  const security = securityOf(env);
  const why = await whyClosed(address, USUAL_TEMPORAL_PORT);
  if (why) return [`Cannot reach Temporal at ${address} (${why}); start it, or correct TEMPORAL_ADDRESS.`];
  const slow = `Temporal at ${address} has not answered in time; if that lasts, check TEMPORAL_ADDRESS.`;
  return Promise.race([checkLogin(env, address, security), sleep(patienceMs(), [slow])]);
}

async function checkTemporalFile(env: Environment): Promise<string[]> {
  const file = temporalFile(env);
  try {
    const damage = await findDamage(file);
    const remedy = `${isRunning(env) ? 'restart' : 'start'} Super-agent, which sets it aside and rebuilds it from the database`;
    return damage ? [`${file} is damaged (${damage}); ${remedy}.`] : [];
  } catch (error) {
    return [`Cannot check ${file} (${messageOf(error)}); it must be a file that you can read and write.`];
  }
}

export async function checkInstance(env: Environment, served: boolean): Promise<string[]> {
  const stores = [
    checkTemporal(env),
    ...(env.TEMPORAL_ADDRESS ? [] : [checkTemporalFile(env)]),
    ...(env.DATABASE_URL ? [checkPostgres(env.DATABASE_URL)] : []),
  ];
  if (!served) return problemsOf([...stores, requireFreePorts(env)]);
  const stuck = `It takes too long to say whether it is ready; see the logs in ${inHome(env, 'logs')}, and "super-agent status".`;
  const readiness = whyNotReady(env, patienceMs()).then(
    (why) => (why ? [why] : []),
    (error: unknown) => [isOutOfPatience() ? stuck : messageOf(error)],
  );
  const inTime = (check: Promise<string[]>) => Promise.race([check, sleep(patienceMs(), [stuck])]);
  return problemsOf([...stores, readiness, checkSpaces(env, inTime)]);
}

/** The checks for a machine that has joined a server. */
export async function checkGateway(env: Environment, { url: joined }: Credential): Promise<string[]> {
  const url = env.SUPER_AGENT_GATEWAY_URL ?? joined;
  const why = await whyClosed(new URL(url).host, 443);
  const lockFile = inHome(env, 'tickets', '.daemon.lock');
  return [
    ...(why ? [`Cannot reach the gateway at ${url} (${why}); check the network, and that the server is running.`] : []),
    ...(existsSync(lockFile) && isLocked(lockFile)
      ? []
      : ['The daemon is not running; run "super-agent daemon", with --install to keep it so.']),
  ];
}
