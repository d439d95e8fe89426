import type { Trigger } from '../../../domain/messages/triggers.js';
import type { IdlePhase, Obstacle } from '../../../domain/tickets/phase.js';
import type { Report } from '../../../domain/tickets/reports.js';
import type { Ticket } from '../../../domain/tickets/tickets.js';
import { attachmentsTable } from '../../messages/attachments.js';
import type { Session } from '../../sql.js';
import type { Passing } from '../inbox.js';
import { ticketsTable } from '../tickets.js';
import { apply } from './apply.js';
import { settle, stop } from './endings.js';
import { withFailedSetUps } from './failed-set-ups.js';
import { handBack, pass, returnUnread } from './messages.js';
import { type NewTicket, open } from './opening.js';
import { withPreviewLinks } from './preview-links.js';
import { relay, type Wording } from './relay.js';
import { report } from './reports.js';
import { contextsToTell, grantSlots, slotChanges } from './slots.js';

/** Every change of a Ticket's phase, with all that must go with it. Call these inside a transaction. */
export function lifecycle(session: Session) {
  return {
    async open(trigger: Trigger, work: NewTicket): Promise<string> {
      const id = await open(session, trigger, work);
      await attachmentsTable(session).bring(await ticketsTable(session).get(id), trigger);
      return id;
    },
    grantSlots: (slots: number, reserved: number, by: string) => grantSlots(session, slots, reserved, by),
    slotChanges: (context: string, after: number) => slotChanges(session, context, after),
    contextsToTellOfSlots: () => contextsToTell(session),

    pass: (ticket: Ticket, trigger: Trigger, how: Passing = {}) => pass(session, ticket, trigger, how),
    handBack: (ticket: Ticket, trigger: string, why: string) => handBack(session, ticket, trigger, why),
    returnUnread: (ticket: string) => returnUnread(session, ticket),

    report: async (ticket: Ticket, given: Report) =>
      report(session, ticket, await withPreviewLinks(session, ticket, await withFailedSetUps(session, ticket, given))),
    relay: (trigger: Trigger, wording?: Wording) => relay(session, trigger, wording),

    settle: (ticket: Ticket, phase: IdlePhase) => settle(session, ticket, phase),
    stop: (ticket: Ticket) => stop(session, ticket),

    /** Gives up the Ticket's slot while there is an obstacle, and queues it again when there is none. */
    setObstacle: ({ id }: Ticket, by: Obstacle | null) =>
      apply(session, id, by ? { type: 'blocked', by } : { type: 'unblocked' }),
  };
}
