import { DELAY_KEY, ROUTER } from '../../domain/messages/triggers.js';
import type { Session } from '../sql.js';

/** How one process tells the API's readiness check that it cannot do its work. */
export function problemsTable({ sql }: Session) {
  return {
    async set(part: string, problem: string | undefined): Promise<void> {
      await sql`DELETE FROM problems WHERE part = ${part}`;
      if (problem) await sql`INSERT INTO problems VALUES (${part}, ${problem})`;
    },

    async all(): Promise<string[]> {
      const stated = await sql<{ problem: string }>`SELECT problem FROM problems ORDER BY part`;
      if (stated.length > 0) return stated.map(({ problem }) => problem);
      // An outage counts only once it delays a request, since a fallback may be standing in.
      const delayed = await sql`
        SELECT FROM deliveries d JOIN outbox o ON o.key = ${DELAY_KEY} || d.trigger
        WHERE d.recipient = ${ROUTER} AND EXISTS (SELECT FROM outages WHERE "lapsesAt" > now()) LIMIT 1`;
      return delayed.length > 0 ? ['The model is not answering, so messages wait. "super-agent doctor" says why.'] : [];
    },
  };
}
