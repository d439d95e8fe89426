import { ROUTER_OF_EVERYONE } from '../../domain/messages/contexts.js';
import { CANDIDATES, JUDGE } from '../../domain/messages/triggers.js';
import { ENDED_STATUSES } from '../../domain/tickets/phase.js';
import { consultationOf, reviewsOf } from '../../domain/watchdog/incidents.js';
import { documentsTable } from '../memory/documents.js';
import type { Session } from '../sql.js';

/** Every other writer waits for a batch, so batches are small. */
const ROWS = 500;
const TICKETS = 10;
const FILES = 10;

/** Deletes what is past its retention. Each function deletes one batch, and returns whether it found anything. */
export function retention(session: Session) {
  const { sql } = session;
  const documents = documentsTable(session);

  /** Takes the rows out of search, and deletes their Threads if nothing is left in them. */
  async function forget(rows: { id: string; thread: string }[]): Promise<boolean> {
    if (rows.length === 0) return false;
    await documents.remove(...rows.map(({ id }) => id));
    const gone = await sql<{ id: string }>`
      DELETE FROM threads t WHERE id = ANY (${rows.map(({ thread }) => thread)})
        AND NOT EXISTS (SELECT FROM triggers WHERE thread = t.id) AND NOT EXISTS (SELECT FROM tickets WHERE thread = t.id)
        AND NOT EXISTS (SELECT FROM outbox WHERE thread = t.id) AND NOT EXISTS (SELECT FROM outbox WHERE receipt = t.id)
        AND NOT EXISTS (SELECT FROM subscriptions WHERE thread = t.id) AND NOT EXISTS (SELECT FROM routines WHERE thread = t.id)
        AND NOT EXISTS (SELECT FROM drafts WHERE shown_in = t.id)
        AND NOT EXISTS (SELECT FROM incidents WHERE told = 'escalated' AND strpos(threads::text, t.id) > 0)
      RETURNING id`;
    await sql`DELETE FROM entries WHERE conversation = ANY (${gone.map(({ id }) => consultationOf(id))})`;
    return true;
  }

  return {
    /** Deletes entries that no model will see again. Every conversation keeps its present context, so it can go on. */
    async transcripts(before: Date): Promise<boolean> {
      const rows = await sql`
        WITH kept AS (
          SELECT conversation, max(least(seq, tail_start)) AS seq FROM entries
            WHERE tail_start IS NOT NULL AND at < ${before} GROUP BY conversation
          UNION ALL SELECT lane || context, (SELECT max(seq) FROM entries WHERE conversation = lane || context)
            FROM unnest(${[CANDIDATES, JUDGE]}::text[]) lane, (SELECT '' UNION ALL SELECT '-' || id FROM people) contexts (context)
          UNION ALL SELECT conversation, max(seq) + 1 FROM entries WHERE conversation = ${ROUTER_OF_EVERYONE} GROUP BY conversation)
        DELETE FROM entries WHERE (conversation, seq) IN (
          SELECT e.conversation, e.seq FROM kept JOIN entries e ON e.conversation = kept.conversation AND e.seq < kept.seq
          WHERE e.at < ${before} LIMIT ${ROWS})
        RETURNING 1`;
      return rows.length > 0;
    },

    async tickets(before: Date): Promise<boolean> {
      const rows = await sql<{ id: string; thread: string }>`
        WITH old AS (
          SELECT id FROM tickets t WHERE parent IS NULL AND status = ANY (${ENDED_STATUSES}) AND updated_at < ${before}
            AND NOT EXISTS (SELECT FROM calls WHERE ticket = t.id AND NOT settled)
            AND NOT EXISTS (SELECT FROM deliveries WHERE trigger = t.report)
            AND NOT EXISTS (SELECT FROM drafts d JOIN outbox o ON o.draft = d.id WHERE d.ticket = t.id)
          LIMIT ${TICKETS})
        SELECT id, thread FROM tickets WHERE id IN (SELECT id FROM old) OR parent IN (SELECT id FROM old)`;
      if (rows.length === 0) return false;
      const ids = rows.map(({ id }) => id);
      await sql`DELETE FROM approvals WHERE ticket = ANY (${ids})`;
      await sql`DELETE FROM calls WHERE ticket = ANY (${ids})`;
      await sql`DELETE FROM drafts WHERE ticket = ANY (${ids})`;
      await sql`DELETE FROM passes WHERE ticket = ANY (${ids})`;
      await sql`DELETE FROM subscriptions WHERE ticket = ANY (${ids})`;
      await sql`DELETE FROM renewals WHERE budget = ANY (${ids})`;
      await sql`DELETE FROM entries WHERE conversation = ANY (${[...ids, ...ids.map(reviewsOf)]})`;
      await sql`DELETE FROM tickets WHERE id = ANY (${ids})`;
      return forget(rows);
    },

    async outbox(before: Date): Promise<boolean> {
      return forget(
        await sql`
          DELETE FROM outbox WHERE id IN (SELECT id FROM outbox WHERE at < ${before} AND state <> 'pending' LIMIT ${ROWS})
          RETURNING id, thread`,
      );
    },

    /** A Trigger stays for as long as a Ticket, a memory, a routine or a reply refers to it. */
    async triggers(before: Date): Promise<boolean> {
      await sql`DELETE FROM routines r USING triggers g WHERE NOT active AND synced AND g.id = r.source AND g.at < ${before}`;
      return forget(
        await sql`
          DELETE FROM triggers WHERE id IN (
            SELECT id FROM triggers g WHERE at < ${before}
              AND NOT EXISTS (SELECT FROM deliveries WHERE trigger = g.id) AND NOT EXISTS (SELECT FROM passes WHERE trigger = g.id)
              AND NOT EXISTS (SELECT FROM tickets WHERE mandate ->> 'trigger' = g.id)
              AND NOT EXISTS (SELECT FROM tickets WHERE report = g.id) AND NOT EXISTS (SELECT FROM tickets WHERE adopted_by = g.id)
              AND NOT EXISTS (SELECT FROM outbox WHERE answers = g.id) AND NOT EXISTS (SELECT FROM outbox WHERE question = g.id)
              AND NOT EXISTS (SELECT FROM routines WHERE source = g.id) AND NOT EXISTS (SELECT FROM routines WHERE trigger = g.id)
              AND NOT EXISTS (SELECT FROM memories WHERE source = g.id)
            LIMIT ${ROWS})
          RETURNING id, thread`,
      );
    },

    /** A Ticket's usage is kept as long as the Ticket, because its budget counts all of it. */
    async records(before: Date): Promise<boolean> {
      const deleted = [
        await sql`
          DELETE FROM usage WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM usage u WHERE at < ${before} AND NOT EXISTS (SELECT FROM tickets WHERE id = u.ticket) LIMIT ${ROWS}))
          RETURNING 1`,
        await sql`
          DELETE FROM images WHERE id IN (
            SELECT id FROM images i WHERE at < ${before}
              AND NOT EXISTS (SELECT FROM triggers WHERE images <> '{}' AND images @> ARRAY[i.id]) LIMIT ${ROWS})
          RETURNING 1`,
        await sql`
          DELETE FROM files WHERE id IN (
            SELECT id FROM files f, jsonb_build_array(jsonb_build_object('id', f.id)) AS held
            WHERE at < ${before} AND ticket IS NULL AND NOT EXISTS (SELECT FROM attachments WHERE file = f.id)
              AND NOT EXISTS (SELECT FROM triggers WHERE files <> '[]' AND files @> held)
              AND NOT EXISTS (SELECT FROM outbox WHERE files <> '[]' AND files @> held) LIMIT ${FILES})
          RETURNING 1`,
        await sql`DELETE FROM audit WHERE position IN (SELECT position FROM audit WHERE at < ${before} LIMIT ${ROWS}) RETURNING 1`,
        await sql`DELETE FROM incidents WHERE "closedAt" < ${before} RETURNING 1`,
        await sql`DELETE FROM tokens WHERE ends_at < ${before} RETURNING 1`,
        await sql`
          DELETE FROM machines m WHERE torn_down AND seen_at < ${before} AND NOT EXISTS (SELECT FROM tickets WHERE machine = m.name)
          RETURNING 1`,
        await sql`
          DELETE FROM placements WHERE (channel, post) IN (
            SELECT channel, post FROM placements
            WHERE at < ${before} AND (space = ${session.space} OR space IN (SELECT key FROM spaces WHERE deleted)) LIMIT ${ROWS})
          RETURNING 1`,
        await sql`
          DELETE FROM present_spaces p
          WHERE EXISTS (SELECT FROM present_spaces WHERE person = p.person AND since > p.since AND since < ${before}) RETURNING 1`,
        await sql`DELETE FROM terms WHERE term IN (SELECT term FROM terms WHERE documents = 0 LIMIT ${ROWS}) RETURNING 1`,
      ];
      return deleted.some(({ length }) => length > 0);
    },

    /** Old hours are added up in one row, so that counters never fall. */
    async measures(before: Date): Promise<boolean> {
      await sql`
        WITH old AS (DELETE FROM measures WHERE hour > 'epoch' AND hour < ${before} RETURNING *)
        INSERT INTO measures SELECT 'epoch', name, labels, bucket, sum(count), sum(sum) FROM old GROUP BY name, labels, bucket
        ON CONFLICT (hour, name, labels, bucket)
        DO UPDATE SET count = measures.count + excluded.count, sum = measures.sum + excluded.sum`;
      return false;
    },
  };
}
