import type { Ticket } from '../../../domain/tickets/tickets.js';
import type { Session } from '../../sql.js';

/** Whatever it waited for before is cleared. The Router is woken, since a slot may have come free or be wanted. */
export async function setStatus(
  session: Session,
  id: string,
  status: Ticket['status'],
  { budget, waitsFor, pausedBy }: Partial<Ticket> = {},
): Promise<void> {
  await session.sql`
    UPDATE tickets SET status = ${status}, budget = ${budget}, waits_for = ${waitsFor}, paused_by = ${pausedBy},
      takeover = CASE WHEN ${pausedBy}::text IS NOT NULL THEN takeover END, updated_at = now() WHERE id = ${id}`;
  session.wake({ workflow: 'router', reason: 'slots', id });
  session.wake({ workflow: 'ticket', key: id, reason: 'status' });
}
