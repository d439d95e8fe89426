import { WAITS_FOR_BUDGET } from '../domain/budgets.js';
import { recipientOf } from '../domain/channels.js';
import { awaitsReview } from '../domain/forge.js';
import { newId } from '../domain/ids.js';
import { WATCHDOG } from '../domain/incidents.js';
import { hasAuthority } from '../domain/people.js';
import type { Placement } from '../domain/placement.js';
import {
  hasEnded,
  isGuests,
  leavesBranch,
  MAX_SUBAGENTS,
  OPEN_STATUSES,
  summarise,
  type EndedStatus,
  type Loop,
  type Report,
  type Ticket,
} from '../domain/tickets.js';
import { secondsSince } from '../domain/time.js';
import type { Trigger } from '../domain/triggers.js';
import type { Slots } from '../domain/workflows.js';
import { callsTable } from './calls.js';
import { deliveriesTable } from './deliveries.js';
import { documentsTable } from './documents.js';
import { machinesView } from './machines.js';
import { measuresTable } from './measures.js';
import { outboxTable } from './outbox.js';
import { passesTable, type PassState } from './passes.js';
import { json, type Session } from './sql.js';
import { subscriptionsTable } from './subscriptions.js';
import { ticketsTable } from './tickets.js';
import { triggersTable } from './triggers.js';

export interface NewTicket {
  goal: string;
  /** Without one it has no machine. */
  placement?: Placement;
  policy?: string;
}

/** Every change of a Ticket's status, with all that must go with it. Call these inside a transaction. */
export function lifecycle(session: Session) {
  const { sql, wake } = session;
  const calls = callsTable(session);
  const deliveries = deliveriesTable(session);
  const documents = documentsTable(session);
  const passes = passesTable(session);
  const subscriptions = subscriptionsTable(session);
  const tickets = ticketsTable(session);
  const triggers = triggersTable(session);

  async function setStatus(
    id: string,
    status: Ticket['status'],
    { budget, waitsFor, pausedBy }: Partial<Ticket> = {},
  ): Promise<void> {
    await sql`
      UPDATE tickets SET status = ${status}, budget = ${budget}, waits_for = ${waitsFor}, paused_by = ${pausedBy},
        takeover = CASE WHEN ${pausedBy}::text IS NOT NULL THEN takeover END, updated_at = now() WHERE id = ${id}`;
    wake({ workflow: 'router', reason: 'slots', id });
  }

  /** A message returns to the Router once no Ticket holds it. */
  async function letGo(ticket: string, id: string, state: PassState, why: string): Promise<void> {
    await passes.release(id, ticket, state);
    const held = [...(await passes.of(id)).values()].includes('held');
    if (!held) await deliveries.toRouter(await triggers.get(id));
    await triggers.record(id, held ? why : `returned to the Router, because ${why}`);
  }

  async function returnUnread(ticket: string): Promise<void> {
    const unread = await sql<{ trigger: string }>`DELETE FROM deliveries WHERE recipient = ${ticket} RETURNING trigger`;
    const why = `${ticket} ended before reading it`;
    for (const { trigger } of unread) {
      // What passes between a Worker and its subagents is of no concern to the Router.
      await ((
        await triggers.get(trigger)
      ).report
        ? triggers.record(trigger, why)
        : letGo(ticket, trigger, 'unread', why));
    }
  }

  async function leaveSummary(id: string): Promise<void> {
    const ticket = await tickets.get(id);
    const text = summarise(ticket, (await triggers.get(ticket.mandate.trigger)).text);
    await sql`UPDATE tickets SET summary = ${text} WHERE id = ${id}`;
    await documents.remove(id);
    await documents.add({ id, kind: 'ticket', text, thread: ticket.thread, guest: isGuests(ticket) });
  }

  /** False if it had ended already. */
  async function stop(ticket: Ticket): Promise<boolean> {
    if (hasEnded(ticket.status)) return false;
    wake({ workflow: 'ticket', key: ticket.id, reason: 'stop' });
    await end(ticket, 'stopped');
    return true;
  }

  /** Its own, and not all in its folder. */
  async function endJobs(ticket: Ticket): Promise<void> {
    await calls.cancel(ticket.id);
    const jobs = await calls.mayBeRunning(ticket.id);
    if (jobs.length > 0) await calls.add(ticket, { kind: 'end', publish: false, jobs });
  }

  async function end(ticket: Ticket, status: EndedStatus): Promise<void> {
    await setStatus(ticket.id, status);
    await returnUnread(ticket.id);
    if (ticket.parent) return endJobs(ticket);
    await calls.cancel(ticket.id);
    await leaveSummary(ticket.id);
    await measuresTable(session).observe(['ticket_seconds', [status], secondsSince(ticket.createdAt)]);
    for (const each of await tickets.list({ parent: ticket.id, statuses: OPEN_STATUSES, limit: MAX_SUBAGENTS }))
      await stop(each);

    if (ticket.place) await calls.add(ticket, { kind: 'end', publish: leavesBranch(ticket, status) });
  }

  /** Lets the Ticket wait or end. A message that came in meanwhile may be what it would wait for. */
  async function settle(ticket: Ticket, status: EndedStatus | 'waiting'): Promise<void> {
    if (status !== 'waiting') await end(ticket, status);
    else if (ticket.budget || (await deliveries.pending(ticket.id, 1)).length === 0)
      await setStatus(ticket.id, status, { budget: ticket.budget });
  }

  return {
    returnUnread,
    settle,
    stop,

    /** Gives up its slot. */
    waitFor: ({ id }: Ticket, waitsFor: 'machine' | 'approval') => setStatus(id, 'waiting', { waitsFor }),

    pause: ({ id }: Ticket, pausedBy: string) => setStatus(id, 'waiting', { pausedBy }),

    /** A dropped Ticket waits for its review again. */
    takeUpAgain: ({ id }: Ticket) => setStatus(id, 'waiting'),

    /** Ends a wait for a machine, an approval or a budget, or a pause; or queues a Ticket that is retried. */
    release: ({ id }: Ticket) => setStatus(id, 'queued'),

    /** Queues a new Ticket on the Thread of the Trigger that is its Mandate. With a policy it is speculative. */
    async open(trigger: Trigger, { goal, placement, policy }: NewTicket): Promise<string> {
      const id = newId('tkt');
      const machine = placement && (await machinesView(session).take(placement.machine));
      const { thread, author, role } = trigger;
      const loop: Loop = { answers: [] };
      const origin = policy ? 'speculative' : 'requested';
      const mandate: Ticket['mandate'] = {
        trigger: trigger.id,
        author,
        role: role ?? 'guest',
        origin,
        policy,
        recipient: recipientOf(trigger),
      };
      await sql`
        INSERT INTO tickets (id, status, thread, author, mandate, speculative, goal, machine, workspace, loop)
        VALUES (${id}, 'queued', ${thread}, ${author}, ${json(mandate)}, ${origin === 'speculative'}, ${goal},
                ${machine}, ${placement?.workspace}, ${json(loop)})`;
      await subscriptions.add(id, thread, author);
      wake({ workflow: 'router', reason: 'slots', id });
      return id;
    },

    /**
     * Puts a message in the Ticket's inbox and subscribes to its Thread. A waiting or finished Ticket is queued again,
     * and a request adopts a speculative one.
     */
    async pass(ticket: Ticket, trigger: Trigger, { byRouter = false } = {}): Promise<void> {
      const { id, status } = ticket;
      const asks = trigger.kind === 'request';
      await subscriptions.add(id, trigger.thread, asks ? trigger.author : null);
      await passes.add(trigger.id, id, { byRouter });
      await deliveries.add(id, trigger.id);
      if (hasAuthority(trigger.role) && ticket.pull) await tickets.update(id, { pull: { ...ticket.pull, failed: [] } });
      if (asks && ticket.speculative) {
        await sql`
          UPDATE tickets SET speculative = false, adopted_by = ${trigger.id}, author = ${trigger.author} WHERE id = ${id}`;
        await triggers.record(trigger.id, `adopted ${id}`);
        wake({ workflow: 'router', reason: 'slots', id });
      }
      if (status === 'working') return wake({ workflow: 'ticket', key: id, reason: 'message', id: trigger.id });
      if (status === 'queued' || status === 'stopped') return;
      if (ticket.pausedBy) {
        // The Watchdog has asked a question, which this answers. A person's pause is theirs to end.
        if (asks && ticket.pausedBy === WATCHDOG) await setStatus(id, 'queued');
        else if (asks) {
          const words = `Saved. ${ticket.pausedBy} has paused this work; say \`continue ${id}\` to resume it.`;
          await outboxTable(session).say(trigger.thread, words, { key: `held:${trigger.id}` });
        }
        return;
      }
      if (ticket.budget) {
        if (asks) await outboxTable(session).say(trigger.thread, WAITS_FOR_BUDGET, { key: `held:${trigger.id}` });
        return;
      }
      if (!ticket.waitsFor) await tickets.update(id, { loop: { ...ticket.loop, rest: { status, unanswered: [] } } });
      await setStatus(id, 'queued');
    },

    /** The message was not for this Ticket, so it did not adopt it either. */
    async handBack({ id }: Ticket, trigger: string, why: string): Promise<void> {
      await sql`
        UPDATE tickets SET speculative = true, adopted_by = NULL, author = mandate ->> 'author'
        WHERE id = ${id} AND adopted_by = ${trigger}`;
      await letGo(id, trigger, 'handed back', `${id} handed it back (${why})`);
    },

    /** Files a report, and lets the Ticket wait or end as it says. Speculation is heard only when it is done, and work with a pull request then waits for its review. */
    async report(ticket: Ticket, { text, ...details }: Report): Promise<void> {
      const silent = ticket.speculative && details.status !== 'done';
      const status =
        silent && details.status !== 'progress' && details.status !== 'answer' ? 'dropped' : details.status;
      const trigger = await triggers.add({
        thread: ticket.thread,
        kind: 'report',
        event: 'report',
        author: ticket.id,
        // What a guest's Ticket writes is no more to be trusted than the guest.
        role: isGuests(ticket) ? 'guest' : null,
        text,
        report: { ...details, status, ticket: ticket.id },
      });
      if (ticket.parent) await deliveries.toTicket(ticket.parent, trigger);
      else if (silent) await triggers.record(trigger.id, 'kept quiet, because nobody asked');
      else if (details.only && !details.to?.length)
        await triggers.record(trigger.id, 'kept quiet, because nobody awaits it');
      else await deliveries.toRouter(trigger);
      await sql`UPDATE tickets SET result = ${trigger.text}, report = ${trigger.id} WHERE id = ${ticket.id}`;
      if (status === 'progress' || status === 'answer') return;

      const inReview = status === 'done' && awaitsReview(ticket);
      if (ticket.pull) await tickets.update(ticket.id, { pull: { ...ticket.pull, inReview } });
      if (inReview) await endJobs(ticket);
      await settle(ticket, inReview || status === 'question' ? 'waiting' : status);
    },

    /**
     * Fills the free slots and returns every holder. A Ticket that has had a slot before goes ahead of new ones.
     * Speculation comes last, and leaves `reserved` slots free.
     */
    async grantSlots(slots: number, reserved: number): Promise<Slots> {
      for (const speculative of [false, true]) {
        await sql`
          UPDATE tickets SET status = 'working', grants = grants + 1, updated_at = now() WHERE id IN (
            SELECT id FROM tickets WHERE status = 'queued' AND speculative = ${speculative} ORDER BY grants = 0, position
            LIMIT greatest(0, ${speculative ? slots - reserved : slots} -
              (SELECT count(*) FROM tickets WHERE status = 'working' AND parent IS NULL)))`;
      }
      const holders = await sql<{ id: string; grants: number }>`
        SELECT id, grants FROM tickets WHERE status = 'working' AND parent IS NULL ORDER BY position`;
      return Object.fromEntries(holders.map(({ id, grants }) => [id, grants]));
    },
  };
}
