import { hasEnded } from '../../../domain/tickets/phase.js';
import { type TicketEvent, type TicketState, transition } from '../../../domain/tickets/transition.js';
import { json, only, type Session } from '../../sql.js';
import { askForSlot, releaseSlot } from './slot-wakes.js';

/** Stores what `transition` makes of an event. Returns false, having changed nothing, if the event does not apply. */
export async function apply(session: Session, id: string, event: TicketEvent): Promise<boolean> {
  const { sql, wake } = session;
  const before = only(await sql<TicketState>`SELECT phase, loop FROM tickets WHERE id = ${id}`);
  const after = transition(before, event);
  if (!after) return false;
  await sql`
    UPDATE tickets SET phase = ${json(after.phase)}, loop = ${json(after.loop)}, updated_at = now(),
      ended_at = CASE WHEN ${hasEnded(after.phase.status)} THEN clock_timestamp() END
    WHERE id = ${id}`;
  // A Router wakes the Ticket that has been granted a slot.
  if (event.type === 'granted') return true;
  if (before.phase.status === 'working' && after.phase.status !== 'working') await releaseSlot(session, id);
  if (after.phase.status === 'queued') await askForSlot(session, id);
  wake({ workflow: 'ticket', key: id, reason: 'status' });
  return true;
}
