import { DAY_MS } from '../../domain/time.js';
import type { Database } from '../../store/database.js';

/** Hourly measures are kept as far back as the dashboard's charts reach. */
const HOURLY_MEASURES_MS = 31 * DAY_MS;

/** Deletes one batch of each kind, with rows that refer to others first. Returns true if there may be more. */
export async function prune(db: Database<'retention' | 'settings'>): Promise<boolean> {
  const { transcripts, history } = (await db.read.settings.current()).retention;
  const ages = [
    ['transcripts', transcripts],
    ['outbox', history],
    ['tickets', history],
    ['triggers', history],
    ['records', history],
    ['measures', HOURLY_MEASURES_MS],
  ] as const;
  let found = false;
  for (const [what, ageMs] of ages) {
    const before = new Date(Math.max(0, Date.now() - ageMs));
    if (await db.transaction((tx) => tx.retention[what](before))) found = true;
  }
  return found;
}
