import { SERVER } from '../../domain/calls/calls.js';
import { OPEN_STATUSES } from '../../domain/tickets/phase.js';
import { count, only, type Session } from '../sql.js';

const MAX_ROWS = 5000;
const TOP_SPENDERS = 3;

/** The Watchdog's questions to the store. */
export function healthView({ sql }: Session) {
  return {
    /** The Tickets and subagents that may have a workflow. One that is `busy` must have one. */
    tickets() {
      return sql<{ id: string; busy: boolean; working: boolean; updatedAt: Date }>`
        WITH calling AS (SELECT DISTINCT ticket FROM calls WHERE NOT settled AND machine <> ${SERVER})
        SELECT id, status = 'working' AS working, updated_at AS "updatedAt",
          status = 'working' OR id IN (SELECT ticket FROM calling) AS busy
        FROM tickets WHERE status = ANY (${OPEN_STATUSES}) OR id IN (SELECT ticket FROM calling)
        ORDER BY busy DESC LIMIT ${MAX_ROWS}`;
    },

    /** The contexts whose Routers have Tickets at work. */
    async contextsWithSlots(): Promise<string[]> {
      return (await sql<{ context: string }>`SELECT DISTINCT context FROM slots WHERE held`).map(
        ({ context }) => context,
      );
    },

    /** The routines for which Temporal should be keeping the time. */
    routines() {
      return sql<{ id: string; repeats: boolean }>`
        SELECT id, timing ->> 'cron' IS NOT NULL AS repeats FROM routines WHERE active AND synced LIMIT ${MAX_ROWS}`;
    },

    sources() {
      return sql<{ name: string; listed: boolean; problem: string | null; since: Date }>`
        SELECT name, listed, problem, since FROM sources WHERE listed OR problem IS NOT NULL ORDER BY name LIMIT ${MAX_ROWS}`;
    },

    /** The offline machines, each with the number of Tickets that wait for it. */
    offlineMachines() {
      return sql<{ name: string; shared: boolean; seenAt: Date; waiting: number }>`
        SELECT name, owner IS NULL AS shared, seen_at AS "seenAt",
          (SELECT count(*) FROM tickets WHERE status = 'waiting' AND waits_for = 'machine' AND machine = m.name) AS waiting
        FROM machines m WHERE state = 'offline' AND pool IS NULL ORDER BY name LIMIT ${MAX_ROWS}`;
    },

    /** The model calls of a Worker so far. */
    async steps(ticket: string): Promise<number> {
      return count(await sql`SELECT count(*) FROM usage WHERE conversation = ${ticket}`);
    },

    async lastHour() {
      const spenders = await sql<{ spender: string; tokens: number }>`
        SELECT coalesce(ticket, split_part(conversation, ':', 1)) AS spender, sum(counted_tokens) AS tokens FROM usage
        WHERE at > now() - interval '1 hour' GROUP BY 1 ORDER BY 2 DESC`;
      return { tokens: spenders.reduce((sum, { tokens }) => sum + tokens, 0), top: spenders.slice(0, TOP_SPENDERS) };
    },

    /** The tokens of the busiest hour in the week before `then`, leaving out the last hour. */
    async busiestHour(then: Date): Promise<number> {
      const rows = await sql<{ tokens: number }>`
        SELECT coalesce(max(tokens), 0) AS tokens FROM (
          SELECT sum(counted_tokens) AS tokens FROM usage
          WHERE at <= ${then}::timestamptz - interval '1 hour' AND at > ${then}::timestamptz - interval '7 days'
          GROUP BY floor(extract(epoch FROM ${then}::timestamptz - at) / 3600)) hours`;
      return only(rows).tokens;
    },
  };
}
