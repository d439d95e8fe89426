import { followChanges } from '../../runtime/follow-changes.js';
import type { Database } from '../../store/database.js';

/** A check that ends this much later than planned means that the server slept, or that the database was away. */
const LATE_MS = 5000;

/**
 * Marks silent machines as offline. That is the gateway's job and not a workflow's, because silence means something
 * only while the gateway has been listening: not after a restart, an outage of the database or the server's own sleep.
 *
 * An outage between two checks can go unnoticed. So a machine first becomes a suspect, after half of `offlineAfter`,
 * and has the other half to speak from the moment at which a check found that.
 */
export function watchLiveness(db: Database<'fleet' | 'presence' | 'settings'>): () => void {
  let listeningSince = Date.now();
  let plannedAt = Infinity;
  /** When each suspect was found, by its name and the start of its silence. */
  let suspects = new Map<string, number>();

  /** Returns the time until the next deadline, unless no machine is online. */
  async function check(): Promise<number | undefined> {
    const { offlineAfter } = (await db.read.settings.current()).machines;
    const online = await db.read.presence.online();
    const now = Date.now();
    if (now - plannedAt > LATE_MS) listeningSince = now;

    const half = offlineAfter / 2;
    const earlier = suspects;
    suspects = new Map();
    const deadlines = online.map(({ name, seenAt, silentMs }) => {
      if (silentMs < half) return { silentMs, at: now + half - silentMs };
      const key = `${name} ${seenAt.getTime()}`;
      const foundAt = earlier.get(key) ?? now;
      suspects.set(key, foundAt);
      return { silentMs, at: Math.max(foundAt + half, now + offlineAfter - silentMs, listeningSince + offlineAfter) };
    });

    const overdue = deadlines.filter(({ at }) => at <= now).map(({ silentMs }) => silentMs);
    // A machine that fell silent later than these keeps the rest of its time.
    if (overdue.length > 0) await db.transaction((tx) => tx.fleet.markSilentOffline(Math.min(...overdue)));
    plannedAt = Math.min(...deadlines.map(({ at }) => at));
    return online.length > 0 ? Math.max(0, plannedAt - Date.now()) : undefined;
  }

  // New settings may move the deadlines, and a machine that comes online adds one.
  return followChanges(db.feed, {
    topics: ['settings', 'system'],
    failure: 'Could not check which machines are online',
    update: check,
  });
}
