import type { Call, CallInput, CallResult, ClaimedCall } from '../domain/calls.js';
import { newId } from '../domain/ids.js';
import type { Ticket } from '../domain/tickets.js';
import { count, json, type Session } from './sql.js';

const SKIPPED: CallResult = { kind: 'skipped' };

/** What is asked of machines. Whoever holds this table can run commands. */
export function callsTable({ sql }: Session) {
  /** A call that no machine has claimed is settled on the spot, which is why it can never start later. */
  async function cancel(ticket: string, id: string | null): Promise<void> {
    await sql`
      UPDATE calls SET cancelled = true, settled = disk IS NULL,
                       result = CASE WHEN disk IS NULL THEN ${json(SKIPPED)} ELSE result END
      WHERE ticket = ${ticket} AND NOT settled AND kind <> 'end' AND (${id}::text IS NULL OR id = ${id})`;
  }

  return {
    cancel: (ticket: string, id: string) => cancel(ticket, id),
    cancelAll: (ticket: string) => cancel(ticket, null),

    async add(ticket: Pick<Ticket, 'id' | 'machine'>, input: CallInput): Promise<string> {
      const id = newId(input.kind === 'bash' ? 'job' : 'call');
      await sql`
        INSERT INTO calls (id, ticket, machine, kind, input)
        VALUES (${id}, ${ticket.id}, ${ticket.machine}, ${input.kind}, ${json(input)})`;
      return id;
    },

    /** The calls whose final result the Ticket has not yet taken in, oldest first. */
    outstanding(ticket: string): Promise<Call[]> {
      return sql<Call>`SELECT * FROM calls WHERE ticket = ${ticket} AND NOT consumed ORDER BY position`;
    },

    async countOpenJobs(ticket: string): Promise<number> {
      return count(await sql`SELECT count(*) FROM calls WHERE ticket = ${ticket} AND kind = 'bash' AND NOT settled`);
    },

    async consume(ids: string[]): Promise<void> {
      if (ids.length > 0) await sql`UPDATE calls SET consumed = true WHERE id = ANY (${ids})`;
    },

    /** Hands a machine one of its own calls, unless that is settled, and remembers the first disk to take it. */
    async claim(id: string, machine: string, disk: string): Promise<ClaimedCall | undefined> {
      const [call] = await sql<ClaimedCall>`
        UPDATE calls c SET disk = coalesce(c.disk, ${disk}) FROM tickets t
        WHERE c.id = ${id} AND c.machine = ${machine} AND NOT c.settled AND t.id = c.ticket
        RETURNING c.id, c.ticket, t.workspace, c.input, c.cancelled, c.disk`;
      return call;
    },

    /** The first final result stands. */
    async answer(id: string, machine: string, result: CallResult): Promise<void> {
      await sql`
        UPDATE calls SET result = ${json(result)}, settled = ${result.kind !== 'running'}
        WHERE id = ${id} AND machine = ${machine} AND NOT settled`;
    },

    /** Tickets with a call that no machine has taken up, such as the one that carries a stop. */
    async ticketsUnattended(ageMs: number): Promise<string[]> {
      const rows = await sql<{ ticket: string }>`
        SELECT DISTINCT ticket FROM calls WHERE NOT settled AND disk IS NULL AND at <= now() - ${ageMs} * interval '1 ms'`;
      return rows.map(({ ticket }) => ticket);
    },
  };
}

/** Jobs, to look at only. */
export function jobsView({ sql }: Session) {
  return {
    async find(id: string): Promise<Call | undefined> {
      return (await sql<Call>`SELECT * FROM calls WHERE id = ${id} AND kind = 'bash'`)[0];
    },

    /** The last Jobs of a Ticket, oldest first. */
    async latest(ticket: string, limit: number): Promise<Call[]> {
      const newestFirst = await sql<Call>`
        SELECT * FROM calls WHERE ticket = ${ticket} AND kind = 'bash' ORDER BY position DESC LIMIT ${limit}`;
      return newestFirst.reverse();
    },
  };
}
