import type { Call } from '../../domain/calls/calls.js';
import type { Session } from '../sql.js';

/** Jobs, to look at only. */
export function jobsView({ sql }: Session) {
  return {
    async find(id: string): Promise<Call | undefined> {
      return (await sql<Call>`SELECT * FROM calls WHERE id = ${id} AND starts_with(id, 'job_')`)[0];
    },

    /** Those of a Ticket and its subagents, oldest first. */
    after(ticket: string, job: string | undefined, limit: number): Promise<Call[]> {
      return sql<Call>`
        SELECT * FROM calls
        WHERE ticket IN (SELECT id FROM tickets WHERE id = ${ticket} OR parent = ${ticket}) AND starts_with(id, 'job_')
          AND (${job}::text IS NULL OR position > (SELECT position FROM calls WHERE id = ${job}))
        ORDER BY position LIMIT ${limit}`;
    },

    /** The last Jobs of a Ticket, oldest first. */
    async latest(ticket: string, limit: number): Promise<Call[]> {
      const newestFirst = await sql<Call>`
        SELECT * FROM calls WHERE ticket = ${ticket} AND starts_with(id, 'job_') ORDER BY position DESC LIMIT ${limit}`;
      return newestFirst.reverse();
    },
  };
}
