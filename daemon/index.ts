import { LOCAL_MACHINE, PRESENCE_INTERVAL_MS } from '../domain/calls.js';
import { messageOf, Refusal } from '../domain/errors.js';
import { machineQueue } from '../domain/workflows.js';
import { apiUrl, type Environment } from '../runtime/environment.js';
import { lock } from '../runtime/lock.js';
import { log } from '../runtime/log.js';
import type { Part } from '../runtime/part.js';
import { waitFor } from '../runtime/patience.js';
import { startTemporalWorker } from '../runtime/temporal-worker.js';
import { machineToken } from '../runtime/tokens.js';
import { createDaemonActivities } from './activities.js';
import { openDisk } from './disk.js';
import { createServerLink } from './server-link.js';
import { describeWorkspaces } from './workspaces.js';

/** A Temporal activity worker on its machine's own task queue. Jobs go on when it stops, and it finds them again. */
export async function startDaemon(env: Environment, folders: string[]): Promise<Part> {
  const workspaces = describeWorkspaces(folders);
  const disk = openDisk(env.SUPER_AGENT_HOME);
  if (lock(disk.lockFile) === undefined) {
    throw new Refusal(
      `Another daemon is using ${env.SUPER_AGENT_HOME}; stop it, or set SUPER_AGENT_HOME to another folder.`,
    );
  }

  const url = apiUrl(env);
  const server = createServerLink(url, machineToken(env));
  await waitFor(`the API at ${url}`, 'check SUPER_AGENT_URL', () => server.announce(workspaces));
  const worker = await startTemporalWorker(env, {
    taskQueue: machineQueue(LOCAL_MACHINE),
    activities: createDaemonActivities({ disk, workspaces, keepImage: server.keepImage }, server),
  });
  setInterval(() => {
    server
      .announce(workspaces)
      .catch((error: unknown) => log.warn({ problem: messageOf(error) }, 'Could not reach the API'));
  }, PRESENCE_INTERVAL_MS);
  log.info({ workspaces }, 'The daemon is running');
  return worker;
}
