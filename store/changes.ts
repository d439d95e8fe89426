import type { Topic } from '../domain/api/dashboard.js';
import type { Session } from './sql.js';

export function changesView({ sql }: Session) {
  return {
    /** A counter moves before its change commits. Read them in a transaction, which waits for the others to end. */
    counters: () => sql<{ topic: Topic; count: number | null }>`
      SELECT substr(sequencename, length('changed_') + 1) AS topic, last_value AS count FROM pg_sequences
      WHERE schemaname = current_schema() AND starts_with(sequencename, 'changed_')`,
  };
}
