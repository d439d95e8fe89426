import type { EndedStatus, Report, Ticket } from '../../../domain/tickets/tickets.js';
import type { Trigger } from '../../../domain/messages/triggers.js';
import type { Session } from '../../sql.js';
import { settle, stop } from './endings.js';
import { handBack, pass, returnUnread } from './messages.js';
import { type NewTicket, open } from './opening.js';
import { report } from './reports.js';
import { grantSlots } from './slots.js';
import { setStatus } from './status.js';

/** Every change of a Ticket's status, with all that must go with it. Call these inside a transaction. */
export function lifecycle(session: Session) {
  return {
    open: (trigger: Trigger, work: NewTicket) => open(session, trigger, work),
    grantSlots: (slots: number, reserved: number) => grantSlots(session, slots, reserved),

    pass: (ticket: Ticket, trigger: Trigger, { byRouter = false } = {}) => pass(session, ticket, trigger, byRouter),
    handBack: (ticket: Ticket, trigger: string, why: string) => handBack(session, ticket, trigger, why),
    returnUnread: (ticket: string) => returnUnread(session, ticket),

    report: (ticket: Ticket, given: Report) => report(session, ticket, given),
    settle: (ticket: Ticket, status: EndedStatus | 'waiting') => settle(session, ticket, status),
    stop: (ticket: Ticket) => stop(session, ticket),

    /** Gives up its slot. */
    waitFor: ({ id }: Ticket, waitsFor: 'machine' | 'approval') => setStatus(session, id, 'waiting', { waitsFor }),

    pause: ({ id }: Ticket, pausedBy: string) => setStatus(session, id, 'waiting', { pausedBy }),

    /** For a Ticket that was dropped with its pull request, when that is reopened. */
    takeUpAgain: ({ id }: Ticket) => setStatus(session, id, 'waiting'),

    /** Ends a wait for a machine, an approval or a budget, or a pause; or queues a Ticket that is retried. */
    release: ({ id }: Ticket) => setStatus(session, id, 'queued'),
  };
}
