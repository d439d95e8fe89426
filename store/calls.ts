import {
  type Call,
  type CallInput,
  type CallResult,
  type ClaimedCall,
  isSettled,
  type McpInput,
} from '../domain/calls.js';
import { newId } from '../domain/ids.js';
import { MCP_HOST } from '../domain/mcp.js';
import type { Ticket } from '../domain/tickets.js';
import { count, json, type Session } from './sql.js';

const SKIPPED: CallResult = { kind: 'skipped' };
const ABANDONED: CallResult = {
  kind: 'error',
  text: 'it was cancelled before it had answered. The server may have done some or all of it.',
};

/** What is asked of machines. Whoever holds this table can run commands. */
export function callsTable({ sql, wake }: Session) {
  /** A call that no machine has claimed is settled on the spot, which is why it can never start later. */
  async function cancel(ticket: string, id: string | null): Promise<void> {
    await sql`
      UPDATE calls SET cancelled = true, settled = disk IS NULL,
                       result = CASE WHEN disk IS NULL THEN ${json(SKIPPED)} ELSE result END
      WHERE ticket = ${ticket} AND NOT settled AND kind <> 'end' AND (${id}::text IS NULL OR id = ${id})`;
    // MCP has no answer to a cancellation, so there is none to wait for.
    const abandoned = await sql<{ id: string }>`
      UPDATE calls SET settled = true, result = ${json(ABANDONED)}
      WHERE ticket = ${ticket} AND NOT settled AND cancelled AND kind = 'mcp' RETURNING id`;
    for (const call of abandoned) wake({ workflow: 'mcpCall', key: call.id, reason: 'stop' });
  }

  return {
    cancel: (ticket: string, id: string) => cancel(ticket, id),
    cancelAll: (ticket: string) => cancel(ticket, null),

    async add(ticket: Pick<Ticket, 'id' | 'machine'>, input: CallInput): Promise<string> {
      const isMcp = input.kind === 'mcp';
      const id = newId(isMcp || input.kind === 'bash' ? 'job' : 'call');
      await sql`
        INSERT INTO calls (id, ticket, machine, kind, input)
        VALUES (${id}, ${ticket.id}, ${isMcp ? MCP_HOST : ticket.machine}, ${input.kind}, ${json(input)})`;
      if (isMcp) wake({ workflow: 'mcpCall', key: id, reason: 'message' });
      return id;
    },

    /** The calls whose final result the Ticket has not yet taken in, oldest first. */
    outstanding(ticket: string): Promise<Call[]> {
      return sql<Call>`SELECT * FROM calls WHERE ticket = ${ticket} AND NOT consumed ORDER BY position`;
    },

    async countOpenJobs(ticket: string): Promise<number> {
      return count(
        await sql`SELECT count(*) FROM calls WHERE ticket = ${ticket} AND kind IN ('bash', 'mcp') AND NOT settled`,
      );
    },

    /** The commands that have not ended, or that left something behind. */
    async mayBeRunning(ticket: string): Promise<string[]> {
      const jobs = await sql<Call>`SELECT * FROM calls WHERE ticket = ${ticket} AND kind = 'bash' AND disk IS NOT NULL`;
      return jobs
        .filter((job) => !isSettled(job) || (job.result?.kind === 'ended' && job.result.ending.leftRunning))
        .map(({ id }) => id);
    },

    async consume(ids: string[]): Promise<void> {
      if (ids.length > 0) await sql`UPDATE calls SET consumed = true WHERE id = ANY (${ids})`;
    },

    /** Hands a machine one of its own calls, unless that is settled, and remembers the first disk to take it. */
    async claim(id: string, machine: string, disk: string): Promise<ClaimedCall | undefined> {
      const [call] = await sql<ClaimedCall>`
        UPDATE calls c SET disk = coalesce(c.disk, ${disk}) FROM tickets t
        WHERE c.id = ${id} AND c.machine = ${machine} AND NOT c.settled AND t.id = c.ticket
        RETURNING c.id, coalesce(t.parent, t.id) AS ticket, t.workspace, c.input, c.cancelled, c.disk`;
      return call;
    },

    /** `first` is false if an earlier attempt took it, and so may have sent it. */
    async claimMcp(id: string, attempt: string) {
      const [call] = await sql<{ ticket: string; input: McpInput; first: boolean }>`
        UPDATE calls SET disk = coalesce(disk, ${attempt}) WHERE id = ${id} AND kind = 'mcp' AND NOT settled
        RETURNING ticket, input, disk = ${attempt} AS first`;
      return call;
    },

    /** The first final result stands. */
    async answer(id: string, machine: string, result: CallResult): Promise<void> {
      await sql`
        UPDATE calls SET result = ${json(result)}, settled = ${result.kind !== 'running'}
        WHERE id = ${id} AND machine = ${machine} AND NOT settled`;
    },

    /** Calls that nobody has taken up, such as the one that carries a stop, and MCP answers that nobody has read. */
    unattended(ageMs: number) {
      return sql<{ id: string; ticket: string; unsent: boolean }>`
        SELECT c.id, c.ticket, c.kind = 'mcp' AND NOT c.settled AS unsent FROM calls c JOIN tickets t ON t.id = c.ticket
        WHERE NOT c.consumed AND c.at <= now() - ${ageMs} * interval '1 ms'
          AND (NOT c.settled AND c.disk IS NULL OR c.kind = 'mcp' AND c.settled AND t.status = 'working')`;
    },
  };
}

/** Jobs, to look at only. */
export function jobsView({ sql }: Session) {
  return {
    async find(id: string): Promise<Call | undefined> {
      return (await sql<Call>`SELECT * FROM calls WHERE id = ${id} AND kind IN ('bash', 'mcp')`)[0];
    },

    /** The last Jobs of a Ticket, oldest first. */
    async latest(ticket: string, limit: number): Promise<Call[]> {
      const newestFirst = await sql<Call>`
        SELECT * FROM calls WHERE ticket = ${ticket} AND kind IN ('bash', 'mcp') ORDER BY position DESC LIMIT ${limit}`;
      return newestFirst.reverse();
    },
  };
}
