import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Refusal } from '../domain/errors.js';
import { type Credential, GATEWAY_NAMESPACE, PINNED_NAME } from '../domain/machines/gateway.js';
import { LOCAL_MACHINE } from '../domain/machines/machines.js';
import { machineQueue } from '../domain/workflows.js';
import type { Environment } from '../runtime/environment.js';
import { lock } from '../runtime/lock.js';
import { log } from '../runtime/log.js';
import { type Part, tellOperator } from '../runtime/part.js';
import { waitFor } from '../runtime/wait-for.js';
import { nodesAuthorities } from '../runtime/temporal-security.js';
import { startTemporalWorker } from '../runtime/temporal-worker.js';
import { readCredential } from '../runtime/tokens.js';
import { createDaemonActivities } from './activities.js';
import { cleanUp, ticketsOn } from './cleanup.js';
import { type Disk, openDisk } from './disk.js';
import { Job } from './jobs/job.js';
import { answerInspections } from './inspections/index.js';
import { MergeWatch } from './merge-watch.js';
import { ensurePolicy, type Flags, policyFile } from './policy/file.js';
import { type LivePolicy, livePolicy } from './policy/live.js';
import { preparedOn } from './prepared/store.js';
import { announce, keepAnnouncing } from './presence.js';
import { startPreviews } from './previews/index.js';
import { configuredPorts } from './sandbox/loopback.js';
import { probeSandbox } from './sandbox/probe.js';
import { createServerLink, NotAdmitted } from './server-link.js';
import { withMutex } from './mutexes.js';
import { describeWorkspaces } from './workspaces.js';

const CLEANUP_INTERVAL_MS = 3_600_000;
const REVOKED = 'This machine has been revoked, and its Jobs are stopped. To come back, join again with a new token.';

/**
 * Reads the daemon's credential. A local daemon waits for it, because the API that writes it may be starting at the
 * same moment.
 */
function awaitCredential(env: Environment, local: boolean): Promise<Credential> {
  return waitFor("the API's credential for this daemon", 'give both the folder "machine" of one home', () => {
    const credential = readCredential(env);
    if (credential) return Promise.resolve({ ...credential, url: env.SUPER_AGENT_GATEWAY_URL ?? credential.url });
    throw local
      ? new Error('it is not there')
      : new Refusal(
          'This machine has not joined; run the command that "super-agent machine add" prints, or add --local beside a server.',
        );
  });
}

function temporalThrough({ url, token, certificate }: Credential) {
  const { hostname, port } = new URL(url);
  const tls = certificate
    ? { serverRootCACertificate: Buffer.from(certificate), serverNameOverride: PINNED_NAME }
    : { serverRootCACertificate: Buffer.from(nodesAuthorities()) };
  return {
    address: `${hostname}:${port || 443}`,
    apiKey: token,
    tls,
    remedy: 'a proxy before the gateway must pass HTTP/2 through',
    // The daemon says in its own words when it has lost the gateway or is revoked.
    quiet: true,
  };
}

async function cleanUpPeriodically(disk: Disk, policy: LivePolicy): Promise<never> {
  for (; ; await sleep(Math.min(CLEANUP_INTERVAL_MS, policy.keepMs()))) {
    for (const ticket of ticketsOn(disk)) {
      await withMutex(ticket, () => cleanUp(disk, ticket, policy.current().keep)).catch((error: unknown) =>
        log.warn({ ticket, problem: messageOf(error) }, "Left a Ticket's folder as it is"),
      );
    }
    try {
      await preparedOn(disk).prune(policy.current());
    } catch (error) {
      log.warn({ problem: messageOf(error) }, 'Left what set-ups have built as it is');
    }
  }
}

/**
 * Starts the daemon, a Temporal activity worker on its machine's own task queue. Jobs keep running when the daemon
 * stops, and the next daemon finds them again.
 */
export async function startDaemon(env: Environment, flags: Flags & { local: boolean }): Promise<Part> {
  describeWorkspaces(flags.workspaces);
  const disk = openDisk(env.SUPER_AGENT_HOME);
  if (lock(disk.lockFile) === undefined) {
    throw new Refusal(
      `Another daemon is using ${env.SUPER_AGENT_HOME}; stop it, or set SUPER_AGENT_HOME to another folder.`,
    );
  }
  // The owner may turn the sandbox on in the policy later, so it is probed now unless a flag rules it out.
  const [credential, noSandbox] = await Promise.all([
    awaitCredential(env, flags.local),
    flags.sandboxOff ? undefined : probeSandbox(),
  ]);
  const { name, owner, url } = credential;
  ensurePolicy(policyFile(env), { workspaces: [], approvals: name === LOCAL_MACHINE ? 'server' : 'machine' });
  const policy = livePolicy(
    disk,
    policyFile(env),
    { ...flags, closedPorts: configuredPorts(env), isTeams: owner === null },
    credential.token,
    noSandbox,
  );
  const server = createServerLink(credential, policy.redact);

  async function shutDownRevoked(): Promise<void> {
    await Job.stopAll(disk, 'shutdown');
    tellOperator(REVOKED);
  }

  try {
    // A laptop may be off the network for days, so a joined machine waits without a limit.
    await waitFor(
      `the gateway at ${url}`,
      'check its address',
      () => announce(server, disk, policy, true),
      name === LOCAL_MACHINE ? undefined : Infinity,
    );
  } catch (error) {
    if (!(error instanceof NotAdmitted) || name === LOCAL_MACHINE) throw error;
    return { finished: shutDownRevoked(), stop: () => Promise.resolve() };
  }
  const untilRevoked = keepAnnouncing(server, disk, policy);
  const showPreview = startPreviews({ disk, owner, policy: policy.current }, server);
  const context = {
    disk,
    owner,
    policy: policy.current,
    keepImage: server.keepImage,
    transfers: server.transfers,
    showPreview,
    relayGit: server.relayGit,
  };
  const worker = await startTemporalWorker(temporalThrough(credential), {
    namespace: GATEWAY_NAMESPACE,
    taskQueue: machineQueue(name),
    activities: createDaemonActivities(context, server),
  });

  const { workspaces, sandbox, problem } = policy.terms();
  const summary = [
    `"${name}" is online as ${owner === null ? "the team's" : `${owner}'s`} machine.`,
    `  Workspaces  ${workspaces.map(({ path }) => path).join(', ') || 'none yet; list them in the policy'}`,
    `  Sandbox     ${problem ?? sandbox}`,
    `  Policy      ${policyFile(env)}`,
  ].join('\n');
  const loops = [
    new MergeWatch(disk, server.tellOfMerge).run(),
    cleanUpPeriodically(disk, policy),
    answerInspections(context, server),
  ];
  return {
    // Cancelling ends only the waits, such as for a Job, which the next daemon takes up. Clones, edits and pushes go on.
    stop: () => worker.stop(AbortSignal.abort()),
    summary,
    finished: Promise.race([untilRevoked.then(shutDownRevoked), worker.finished, ...loops]),
  };
}
