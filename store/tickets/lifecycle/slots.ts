import type { Slots } from '../../../domain/workflows.js';
import type { Session } from '../../sql.js';
import { apply } from './apply.js';

/**
 * Fills the free slots and returns every holder. A Ticket that has had a slot before goes ahead of new ones.
 * Speculation comes last, and leaves `reserved` slots free.
 */
export async function grantSlots(session: Session, slots: number, reserved: number): Promise<Slots> {
  const { sql } = session;
  for (const speculative of [false, true]) {
    const granted = await sql<{ id: string }>`
      UPDATE tickets SET grants = grants + 1 WHERE id IN (
        SELECT id FROM tickets WHERE status = 'queued' AND speculative = ${speculative} ORDER BY grants = 0, position
        LIMIT greatest(0, ${speculative ? slots - reserved : slots} -
          (SELECT count(*) FROM tickets WHERE status = 'working' AND parent IS NULL)))
      RETURNING id`;
    for (const { id } of granted) await apply(session, id, { type: 'granted' });
  }
  const holders = await sql<{ id: string; grants: number }>`
    SELECT id, grants FROM tickets WHERE status = 'working' AND parent IS NULL ORDER BY position`;
  return Object.fromEntries(holders.map(({ id, grants }) => [id, grants]));
}
