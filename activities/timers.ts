/** What is done when the timer for an approval, for a preview or for midnight fires. */
import { DateTime } from 'luxon';
import { DAY_MS } from '../domain/time.js';
import { LANES, type Wakeup, type WorkflowType } from '../domain/workflows.js';
import type { Database } from '../store/database.js';

type BudgetTables = 'budgetWaits' | 'settings';

export const TIMER_WORKFLOWS: WorkflowType[] = ['approvalExpiry', 'previewExpiry', 'budgetRelease'];

/** A machine says when its approvals expire, and may name a time beyond Temporal's longest timer. */
const LONGEST_WAIT_MS = 365 * DAY_MS;

export function expireApprovals(db: Database<'approvals'>): Promise<number | null> {
  return db.transaction(async ({ approvals }) => {
    await approvals.expire();
    const waitMs = await approvals.msUntilNextExpiry();
    return waitMs === null ? null : Math.min(Math.max(1, waitMs), LONGEST_WAIT_MS);
  });
}

export function expirePreviews(db: Database<'previews'>): Promise<number | null> {
  return db.transaction(async ({ previews }) => {
    await previews.expire();
    const waitMs = await previews.msUntilNextExpiry();
    return waitMs === null ? null : Math.max(1, waitMs);
  });
}

/** The day on which the clocks change is not 24 hours long, and may have no midnight, or two. */
export function nextMidnight(zone: string, nowMs: number): number {
  return DateTime.fromMillis(nowMs, { zone }).startOf('day').plus({ days: 1 }).startOf('day').toMillis();
}

export async function releaseBudgets(
  db: Database<BudgetTables | 'deliveries'>,
  wake: (wakeup: Wakeup) => void,
  newDay: boolean,
): Promise<number> {
  const midnight = await db.transaction(async (tx) => {
    const settings = await tx.settings.current();
    // The time is read first, so that a midnight that passes during the release is not skipped.
    const next = nextMidnight(settings.timezone, Date.now());
    for (const period of ['day', 'ticket'] as const) {
      for (const ticket of await tx.budgetWaits.fundedAgain(period)) await tx.budgetWaits.release(ticket);
    }
    return next;
  });
  for (const { recipient, context } of newDay ? await db.read.deliveries.recipientsWaiting(0) : []) {
    const workflow = LANES.get(recipient);
    if (workflow) wake({ workflow, key: context, reason: 'midnight' });
  }
  return Math.max(1, midnight - Date.now());
}

/** The workflows whose timer should have fired: one has missed a signal, or the computer has slept through its timer. */
export async function overdueTimers(
  { read }: Database<BudgetTables | 'approvals' | 'previews'>,
  lateMs: number,
): Promise<WorkflowType[]> {
  const overdue: WorkflowType[] = [];
  if (((await read.approvals.msUntilNextExpiry()) ?? 0) < -lateMs) overdue.push('approvalExpiry');
  if (((await read.previews.msUntilNextExpiry()) ?? 0) < -lateMs) overdue.push('previewExpiry');
  if ((await read.budgetWaits.fundedAgain('day')).length > 0) overdue.push('budgetRelease');
  return overdue;
}
