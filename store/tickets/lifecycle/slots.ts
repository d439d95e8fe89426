/** Worker slots are common to a space. Any Router may fill the free ones, and each starts its own context's Tickets. */
import type { SlotChanges } from '../../../domain/workflows.js';
import { only, type Session } from '../../sql.js';
import { apply } from './apply.js';

/**
 * Slots go to whoever holds the fewest, and then to whoever has gone longest without a grant. Of one person's Tickets,
 * one that has had a slot before goes ahead of new ones.
 */
function nextInLine({ sql }: Session, speculative: boolean, slots: number) {
  return sql<{ id: string }>`
    WITH holders AS (SELECT author FROM tickets WHERE status = 'working' AND parent IS NULL)
    SELECT id FROM tickets t WHERE status = 'queued' AND speculative = ${speculative}
    ORDER BY row_number() OVER (PARTITION BY author ORDER BY grants = 0, position)
        + (SELECT count(*) FROM holders WHERE author = t.author),
      (SELECT max(last_grant) FROM tickets WHERE author = t.author) NULLS FIRST, grants = 0, position
    LIMIT greatest(0, ${slots} - (SELECT count(*) FROM holders))`;
}

/** Fills the free slots. Speculation comes last, and leaves `reserved` slots free. `by` is the granting Router's context. */
export async function grantSlots(session: Session, slots: number, reserved: number, by: string): Promise<void> {
  for (const speculative of [false, true]) {
    for (const { id } of await nextInLine(session, speculative, speculative ? slots - reserved : slots)) {
      await apply(session, id, { type: 'granted' });
      const { context } = only(
        await session.sql<{ context: string }>`
          WITH granted AS (
            UPDATE tickets SET grants = grants + 1, last_grant = nextval('positions') WHERE id = ${id} RETURNING chat, last_grant)
          INSERT INTO slots (context, ticket, position) SELECT context_of(chat), ${id}, last_grant FROM granted
          ON CONFLICT (context, ticket) DO UPDATE SET held = true, told = false, position = excluded.position
          RETURNING context`,
      );
      if (context !== by) session.wake({ workflow: 'router', key: context, reason: 'slots', id });
    }
  }
}

/** What has changed among a context's slots since `after`. From zero, that is every holder. */
export async function slotChanges({ sql }: Session, context: string, after: number): Promise<SlotChanges> {
  const rows = await sql<{ ticket: string; held: boolean; grants: number; position: number }>`
    WITH passed AS (DELETE FROM slots WHERE context = ${context} AND NOT held AND (position <= ${after} OR ${after} = 0))
    UPDATE slots s SET told = true FROM tickets t
    WHERE t.id = s.ticket AND s.context = ${context} AND s.position > ${after} AND (s.held OR ${after} > 0)
    RETURNING s.ticket, s.held, t.grants, s.position`;
  rows.sort((one, other) => one.position - other.position);
  return {
    position: rows.at(-1)?.position ?? after,
    granted: Object.fromEntries(rows.filter(({ held }) => held).map(({ ticket, grants }) => [ticket, grants])),
    released: rows.filter(({ held }) => !held).map(({ ticket }) => ticket),
  };
}

/** The contexts whose Routers have yet to read of a grant or a release. */
export async function contextsToTell({ sql }: Session): Promise<string[]> {
  return (await sql<{ context: string }>`SELECT DISTINCT context FROM slots WHERE NOT told`).map(
    ({ context }) => context,
  );
}
