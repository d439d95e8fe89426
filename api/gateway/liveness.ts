import { messageOf } from '../../domain/errors.js';
import { log } from '../../runtime/log.js';
import type { Database } from '../../store/database.js';

const INTERVAL_MS = 1000;
const LONGEST_GAP_MS = 5000;

/**
 * Marks silent machines as offline. That is the gateway's job and not a workflow's, because silence means something
 * only while it has been listening: not after a restart, an outage of the database or the server's own sleep.
 */
export function watchLiveness(db: Database<'fleet' | 'machines' | 'settings'>): () => void {
  let listeningSince = Date.now();
  let lastLook = Date.now();

  async function look(): Promise<void> {
    const { offlineAfter } = (await db.read.settings.current()).machines;
    const machines = await db.read.machines.list();
    const now = Date.now();
    if (now - lastLook > LONGEST_GAP_MS) listeningSince = now;
    lastLook = now;
    const silent = machines.some(({ state, seenAt }) => state === 'online' && now - Number(seenAt) > offlineAfter);
    if (silent && now - listeningSince > offlineAfter)
      await db.transaction((tx) => tx.fleet.markSilentOffline(offlineAfter));
  }

  const timer = setInterval(() => {
    look().catch((error: unknown) =>
      log.warn({ problem: messageOf(error) }, 'Could not check which machines are online'),
    );
  }, INTERVAL_MS);
  return () => clearInterval(timer);
}
