import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../domain/errors.js';
import { log } from '../runtime/log.js';
import { VERSION } from '../runtime/version.js';
import type { Disk } from './disk.js';
import type { LivePolicy } from './policy/live.js';
import { settleConfirmed } from './policy/permit.js';
import { requestsOn } from './policy/requests.js';
import { NotAdmitted, type ServerLink } from './server-link.js';

const RETRY_MS = 2000;

/**
 * Tells the server that the machine is online, its terms, and its owner's new verdicts. Returns the milliseconds until
 * the next announcement.
 */
export async function announce(
  server: ServerLink,
  disk: Disk,
  policy: LivePolicy,
  returning: boolean,
): Promise<number> {
  const terms = { ...policy.terms(), version: VERSION };
  const inForce = policy.lastRead();
  if (inForce) settleConfirmed(disk, inForce);
  const requests = requestsOn(disk);
  const verdicts = requests
    .current()
    .flatMap(({ id, verdict, unreported }) => (verdict && unreported ? { id, verdict } : []));
  const { againInMs } = await server.announce({ terms, verdicts, returning });
  for (const request of verdicts.flatMap(({ id }) => requests.find(id) ?? []))
    requests.save({ ...request, unreported: false });
  return againInMs;
}

/**
 * Announces the machine until it is revoked. This is how the daemon learns of that, because Temporal's worker would
 * just go on polling.
 */
export async function keepAnnouncing(server: ServerLink, disk: Disk, policy: LivePolicy): Promise<void> {
  for (let lost = false; ;) {
    try {
      const againInMs = await announce(server, disk, policy, lost);
      if (lost) log.info('Reached the gateway again');
      lost = false;
      await sleep(againInMs);
    } catch (error) {
      if (error instanceof NotAdmitted) return;
      if (!lost) log.warn({ problem: messageOf(error) }, 'Lost the gateway; Jobs run on, and it is tried again');
      lost = true;
      await sleep(RETRY_MS);
    }
  }
}
