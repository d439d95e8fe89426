import type { Topic } from '../domain/api/dashboard.js';
import { FIRST_SPACE } from '../domain/spaces/keys.js';
import { WRITE_LOCK } from './spaces/schemas.js';
import type { Session } from './sql.js';

/** What the change feed polls when it cannot listen. */
export function changesView({ sql, space }: Pick<Session, 'sql' | 'space'>) {
  return {
    /** A counter moves before its change commits. */
    counters: () => sql<{ topic: Topic; count: number | null }>`
      SELECT substr(sequencename, length('changed_') + 1) AS topic, last_value AS count FROM pg_sequences
      WHERE schemaname = current_schema() AND starts_with(sequencename, 'changed_')`,

    /** Resolves once the transactions that are writing to the directory and to this space, if any are, have ended. */
    async writerEnded(): Promise<void> {
      await sql`SELECT pg_advisory_xact_lock_shared(${WRITE_LOCK})`;
      if (space !== FIRST_SPACE) await sql`SELECT pg_advisory_xact_lock_shared(${WRITE_LOCK}, hashtext(${space}))`;
    },
  };
}
