import { isId } from '../../domain/ids.js';
import { TEAM } from '../../domain/messages/contexts.js';
import { CANDIDATES, DELAY_KEY, laneOf, ROUTER, type Trigger } from '../../domain/messages/triggers.js';
import type { Observation } from '../../domain/operations/measures.js';
import type { Settings } from '../../domain/settings/settings.js';
import { secondsSince } from '../../domain/time.js';
import { WATCHDOG } from '../../domain/watchdog/incidents.js';
import { LANES } from '../../domain/workflows.js';
import { measuresTable } from '../operations/measures.js';
import { only, type Session } from '../sql.js';

export interface Delivery extends Trigger {
  omissions: number;
  failures: number;
}

const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 300_000;

const triggerIds = (triggers: Trigger[]) => triggers.map(({ id }) => id);

/**
 * Triggers on their way into a transcript. A recipient is one of a context's two lanes, the Watchdog, or a Ticket's
 * id.
 */
export function deliveriesTable(session: Session) {
  const { sql, wake } = session;
  async function add(recipient: string, trigger: string): Promise<void> {
    await sql`INSERT INTO deliveries (recipient, trigger) VALUES (${recipient}, ${trigger}) ON CONFLICT DO NOTHING`;
  }

  const among = <T extends Trigger>(triggers: T[], rows: { trigger: string }[]) =>
    triggers.filter(({ id }) => rows.some(({ trigger }) => trigger === id));

  return {
    add,

    /** Strangers' candidates share the team's lane, one chat to a batch, so that a flood of strangers is judged in turn. */
    async toRouter(trigger: Trigger): Promise<void> {
      const { id, chat } = trigger;
      const lane = laneOf(trigger);
      const ownChat = lane === ROUTER || isId('per', chat ?? '') ? chat : null;
      const { context } = only(
        await sql<{ context: string }>`
          INSERT INTO deliveries (recipient, trigger, context) VALUES (${lane}, ${id}, context_of(${ownChat}))
          ON CONFLICT (recipient, trigger) DO UPDATE SET context = excluded.context RETURNING context`,
      );
      wake({ workflow: lane, key: context, reason: 'message', id });
    },

    async toWatchdog({ id }: Trigger): Promise<void> {
      await add(WATCHDOG, id);
      wake({ workflow: 'consultation', reason: 'message', id });
    },

    /** Delivers between a Worker and its subagents. A person's message goes through the lifecycle instead. */
    async toTicket(ticket: string, trigger: Trigger): Promise<void> {
      await add(ticket, trigger.id);
      wake({ workflow: 'ticket', key: ticket, reason: 'message', id: trigger.id });
    },

    /**
     * Oldest first. A delivery that was in a failed call goes to the back of the queue for a while: it then holds up
     * nothing that waits already, and no stream of later messages can keep it waiting for ever.
     */
    pending(recipient: string, limit: number, context = TEAM): Promise<Delivery[]> {
      return sql<Delivery>`
        SELECT t.*, d.omissions, d.failures FROM deliveries d JOIN triggers t ON t.id = d.trigger
        WHERE d.recipient = ${recipient} AND d.context = ${context}
        ORDER BY coalesce(d.retry_at < (
            SELECT min(at) FROM deliveries WHERE recipient = ${recipient} AND context = ${context} AND failures = 0), false) DESC,
          d.retry_at NULLS FIRST, t.position LIMIT ${limit}`;
    },

    /**
     * The candidates of Threads that have fallen quiet or waited long enough, Thread by Thread, and how long until more
     * are due. Once any Thread is due, those that are half way come too, which makes for fewer and fuller batches.
     */
    async quietCandidates(context: string, { quiet, maxWait }: Settings['candidates'], limit: number) {
      const threads = await sql<{ thread: string; wait: number }>`
        SELECT t.thread, ceil(extract(epoch FROM least(max(d.at) + ${quiet} * interval '1 ms',
          min(d.at) + ${maxWait} * interval '1 ms') - now()) * 1000)::int AS wait
        FROM deliveries d JOIN triggers t ON t.id = d.trigger WHERE d.recipient = ${CANDIDATES} AND d.context = ${context}
        GROUP BY t.thread ORDER BY wait LIMIT ${limit}`;
      const waitMs = threads[0]?.wait;
      if (waitMs === undefined || waitMs > 0) return { due: [], waitMs };
      const ready = threads.filter(({ wait }) => wait <= quiet / 2).map(({ thread }) => thread);
      const due = await sql<Delivery>`
        SELECT t.*, d.omissions, d.failures FROM deliveries d JOIN triggers t ON t.id = d.trigger
        WHERE d.recipient = ${CANDIDATES} AND t.thread = ANY (${ready})
        ORDER BY coalesce(d.retry_at < (
            SELECT min(at) FROM deliveries WHERE recipient = ${CANDIDATES} AND context = ${context} AND failures = 0), false) DESC,
          d.retry_at NULLS FIRST, array_position(${ready}, t.thread), t.position LIMIT ${limit}`;
      return { due };
    },

    /** What the Router has yet to decide on, in a Thread, passed on from it, or from one person in their flat conversation. */
    undecidedRequests(where: { thread?: string; chat?: string }): Promise<Trigger[]> {
      return sql<Trigger>`
        SELECT t.* FROM deliveries d JOIN triggers t ON t.id = d.trigger
        WHERE d.recipient = ${ROUTER} AND t.kind = 'request' AND (t.thread = ${where.thread} OR t.chat = ${where.chat}
          OR EXISTS (SELECT FROM triggers WHERE id = t."passedFrom" AND thread = ${where.thread}))
        ORDER BY t.position`;
    },

    /** The reports that wait for a Router, and the requests whose authors have not been told of a delay. */
    awaitingNotice(context: string, limit: number): Promise<Trigger[]> {
      return sql<Trigger>`
        SELECT t.* FROM deliveries d JOIN triggers t ON t.id = d.trigger
        WHERE d.recipient = ${ROUTER} AND d.context = ${context} AND NOT EXISTS (SELECT FROM outbox WHERE key = ${DELAY_KEY} || t.id)
        ORDER BY t.position LIMIT ${limit}`;
    },

    async stillPending<T extends Trigger>(recipient: string, triggers: T[]): Promise<T[]> {
      return among(
        triggers,
        await sql`
        SELECT trigger FROM deliveries WHERE recipient = ${recipient} AND trigger = ANY (${triggerIds(triggers)})`,
      );
    },

    /** Removes the deliveries of these Triggers, and returns the Triggers that were still pending. */
    async take<T extends Trigger>(recipient: string, triggers: T[]): Promise<T[]> {
      if (triggers.length === 0) return [];
      const taken = await sql<{ trigger: string; at: Date }>`
        DELETE FROM deliveries WHERE recipient = ${recipient} AND trigger = ANY (${triggerIds(triggers)}) RETURNING trigger, at`;
      const label = LANES.has(recipient) ? recipient : 'ticket';
      await measuresTable(session).observe(
        ...taken.map(({ at }): Observation => ['trigger_seconds', [label], secondsSince(at)]),
      );
      return among(triggers, taken);
    },

    async countOmission(lane: string, trigger: string): Promise<void> {
      await sql`UPDATE deliveries SET omissions = omissions + 1 WHERE recipient = ${lane} AND trigger = ${trigger}`;
    },

    async countFailure(lane: string, triggers: Trigger[]): Promise<void> {
      await sql`
        UPDATE deliveries SET failures = failures + 1,
          retry_at = clock_timestamp() + least(${FIRST_RETRY_MS} * 2 ^ least(failures, 20), ${LONGEST_RETRY_MS}) * interval '1 ms'
        WHERE recipient = ${lane} AND trigger = ANY (${triggerIds(triggers)})`;
    },

    /** The recipients with a delivery of at least this age, each with its oldest Trigger. */
    recipientsWaiting(ageMs: number) {
      return sql<{ recipient: string; context: string; trigger: string; at: Date }>`
        SELECT DISTINCT ON (recipient, context) recipient, context, trigger, at FROM deliveries
        WHERE at <= now() - ${ageMs} * interval '1 ms' ORDER BY recipient, context, at`;
    },
  };
}
