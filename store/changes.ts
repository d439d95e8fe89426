import type { Topic } from '../domain/api/dashboard.js';
import type { Session } from './sql.js';
import { WRITE_LOCK } from './transactions.js';

/** What the change feed polls when it cannot listen. */
export function changesView({ sql }: Pick<Session, 'sql'>) {
  return {
    /** A counter moves before its change commits. */
    counters: () => sql<{ topic: Topic; count: number | null }>`
      SELECT substr(sequencename, length('changed_') + 1) AS topic, last_value AS count FROM pg_sequences
      WHERE schemaname = current_schema() AND starts_with(sequencename, 'changed_')`,

    /** Resolves once the transaction that is writing, if there is one, has ended. */
    async writerEnded(): Promise<void> {
      await sql`SELECT pg_advisory_xact_lock_shared(${WRITE_LOCK})`;
    },
  };
}
