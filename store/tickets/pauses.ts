import { Problem } from '../../domain/errors.js';
import { hasEnded } from '../../domain/tickets/phase.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { NamedPerson } from '../../domain/tickets/transition.js';
import { auditTable } from '../people/audit.js';
import type { Session } from '../sql.js';
import { apply } from './lifecycle/apply.js';

/** Pausing and resuming a Ticket, for a person or the Watchdog. */
export function pauses(session: Session) {
  const audit = auditTable(session);

  return {
    async pause({ id, status }: Ticket, by: NamedPerson): Promise<void> {
      if (hasEnded(status)) throw new Problem(409, `${id} is ${status}, so there is nothing to pause.`);
      if (!(await apply(session, id, { type: 'paused', by }))) return;
      // A model call that is in flight would have no effect, so it is cut short.
      session.wake({ workflow: 'ticket', key: id, reason: 'stop' });
      await audit.add(by.id, 'ticket paused', id);
    },

    /** Resumes the Ticket if it is paused. */
    async resume({ id }: Ticket, by: NamedPerson): Promise<void> {
      if (await apply(session, id, { type: 'resumed' })) await audit.add(by.id, 'ticket resumed', id);
    },
  };
}
