import { actsOnSite } from '../../domain/calls/browser.js';
import {
  type Call,
  type ClaimedCall,
  commandOf,
  isSettled,
  JOB_GRACE_MS,
  jobState,
  SERVER,
} from '../../domain/calls/calls.js';
import { type CallInput, isForServer, isJob, type ServerInput } from '../../domain/calls/inputs.js';
import type { CallResult } from '../../domain/calls/results.js';
import type { ForgeInput } from '../../domain/forge/actions.js';
import { newId } from '../../domain/ids.js';
import { coAuthorOf } from '../../domain/machines/co-authors.js';
import { nameOnMachine } from '../../domain/machines/names.js';
import { redactWithin } from '../../domain/secrets.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { machinesView } from '../machines/machines.js';
import { attachmentsTable } from '../messages/attachments.js';
import { imagesTable } from '../messages/images.js';
import { asksTable } from '../peers/asks.js';
import { auditTable } from '../people/audit.js';
import { settingsTable } from '../settings/settings.js';
import { count, json, type Session } from '../sql.js';
import { ticketsTable } from '../tickets/tickets.js';

const MAX_AUDITED_CHARS = 4000;
const SKIPPED: CallResult = { kind: 'skipped' };
const ABANDONED: CallResult = {
  kind: 'error',
  text: 'it was cancelled before it had answered. The server may have done some or all of it.',
};

const neverRan = (why: string): CallResult => ({ kind: 'error', text: `it never ran, because ${why}.` });

const auditName = (kind: string) => (kind === 'bash' ? 'command' : kind === 'push' ? 'forge' : kind);

const workflowOf = ({ kind }: CallInput) => (kind === 'peer' ? 'peerCall' : 'serverCall');

/** What the audit log keeps of a call, or undefined for a call that changes nothing. */
function forAudit(input: CallInput): object | undefined {
  if (input.kind === 'bash') return { command: input.command, needs: input.needs };
  if (input.kind === 'agenda' || (input.kind === 'forge' && !['publish', 'review', 'merge'].includes(input.action)))
    return undefined;
  if (input.kind === 'push' || isForServer(input)) return { command: commandOf({ input }, MAX_AUDITED_CHARS) };
  if (input.kind === 'browser')
    return actsOnSite(input) ? { did: input.action, url: input.url, target: input.target } : undefined;
  if (input.kind === 'write' || input.kind === 'edit') return { path: input.path };
  return input.kind === 'job' && input.action === 'input' ? { job: input.job, typed: input.text } : undefined;
}

/** What is asked of machines and of the server. Whoever holds this table can run commands. */
export function callsTable(session: Session) {
  const { sql, wake } = session;
  const audit = auditTable(session);

  /** Audits the end of these calls, and withdraws any request for approval that they had open. */
  async function afterSettling(calls: Call[]): Promise<void> {
    for (const call of calls.filter(({ input }) => forAudit(input))) {
      await audit.add(call.machine, `${auditName(call.input.kind)} ended`, call.id, { state: jobState(call) });
    }
    if (!calls.some(({ input }) => isJob(input))) return;
    const withdrawn = await sql<{ id: string; ticket: string }>`
      UPDATE approvals a SET state = 'withdrawn' FROM calls c
      WHERE a.state = 'pending' AND c.id = a.job AND c.settled RETURNING a.id, a.ticket`;
    for (const { id, ticket } of withdrawn) await audit.add(ticket, 'approval withdrawn', id);
  }

  /** Cancels a Ticket's calls. An unclaimed or unapproved call is settled at once, so that it can never start later. */
  async function cancel(ticket: string, { id, machine }: { id?: string; machine?: string } = {}): Promise<void> {
    await sql`
      UPDATE calls SET cancelled = true
      WHERE ticket = ${ticket} AND NOT settled AND kind <> 'end'
        AND (${id}::text IS NULL OR id = ${id}) AND (${machine}::text IS NULL OR machine = ${machine})`;
    const skipped = await sql<Call>`
      UPDATE calls SET settled = true, result = ${json(SKIPPED)}
      WHERE ticket = ${ticket} AND NOT settled AND cancelled
        AND (disk IS NULL OR id IN (SELECT job FROM approvals WHERE state = 'pending'))
      RETURNING *`;
    // The server's Jobs give no answer to a cancellation, so there is none to wait for.
    const abandoned = await sql<Call>`
      UPDATE calls SET settled = true, result = ${json(ABANDONED)}
      WHERE ticket = ${ticket} AND NOT settled AND cancelled AND machine = ${SERVER} RETURNING *`;
    await afterSettling([...skipped, ...abandoned]);
    for (const call of abandoned) wake({ workflow: workflowOf(call.input), key: call.id, reason: 'stop' });
    if (!machine) await asksTable(session).withdraw(ticket, id);
  }

  /** A machine may show a Worker only the images that it has uploaded itself, even if it knows the ids of others. */
  async function withOwnImages(id: string, machine: string, result: CallResult): Promise<CallResult> {
    if (result.kind !== 'text' || !result.images) return result;
    const [call] = await sql<{ ticket: string }>`SELECT ticket FROM calls WHERE id = ${id} AND machine = ${machine}`;
    return { ...result, images: call ? await imagesTable(session).giveTo(call.ticket, result.images, machine) : [] };
  }

  return {
    cancel,

    async add(
      ticket: Pick<Ticket, 'id' | 'machine' | 'author' | 'chat'>,
      input: CallInput,
      { waitMs = 0, follows }: { waitMs?: number; follows?: string } = {},
    ): Promise<string> {
      const id = newId(isJob(input) ? 'job' : 'call');
      const machine = isForServer(input) ? SERVER : ticket.machine;
      const { state, pool } = (machine && (await machinesView(session).find(machine))) || {};
      const result = state === 'revoked' ? neverRan('its machine is gone') : null;
      await sql`
        INSERT INTO calls (id, ticket, machine, kind, input, result, settled, "waitMs", follows)
        VALUES (${id}, ${ticket.id}, ${machine}, ${input.kind}, ${json(input)}, ${json(result)}, ${result !== null}, ${waitMs}, ${follows})`;
      const details = forAudit(input);
      if (details)
        await audit.add(
          ticket.author,
          `${auditName(input.kind)} asked for`,
          id,
          {
            ticket: ticket.id,
            machine,
            ...details,
          },
          ticket.chat,
        );
      if (machine === SERVER) wake({ workflow: workflowOf(input), key: id, reason: 'message' });
      if (machine && pool && state === 'invited') wake({ workflow: 'machine', key: machine, reason: 'message' });
      return id;
    },

    /** Sends an approved Job to its machine again. */
    async reopen(id: string): Promise<void> {
      const [call] = await sql<Call>`UPDATE calls SET result = NULL WHERE id = ${id} AND NOT settled RETURNING *`;
      if (call?.machine === SERVER) wake({ workflow: workflowOf(call.input), key: id, reason: 'message' });
    },

    /** After a machine has pushed, the same Job goes on at the server, with this new input. */
    async handOver(id: string, input: ForgeInput): Promise<void> {
      await sql`
        UPDATE calls SET machine = ${SERVER}, kind = ${input.kind}, input = ${json(input)}, disk = NULL, result = NULL
        WHERE id = ${id} AND NOT settled`;
      wake({ workflow: 'serverCall', key: id, reason: 'message' });
    },

    /** The call, if it is this machine's and neither settled nor cancelled. */
    async openOn(machine: string, id: string): Promise<Call | undefined> {
      return (
        await sql<Call>`SELECT * FROM calls WHERE id = ${id} AND machine = ${machine} AND NOT settled AND NOT cancelled`
      )[0];
    },

    /** Settles all the open calls of a machine that will never answer. */
    async giveUpOn(machine: string, why: string): Promise<void> {
      const unknown: CallResult = { kind: 'error', text: `the outcome is unknown, because ${why}.` };
      const lost = await sql<Call>`
        UPDATE calls SET settled = true, result = CASE WHEN disk IS NULL THEN ${json(neverRan(why))}::json ELSE ${json(unknown)} END
        WHERE machine = ${machine} AND NOT settled RETURNING *`;
      await afterSettling(lost);
      for (const { ticket } of lost) wake({ workflow: 'ticket', key: ticket, reason: 'message' });
    },

    /** The calls whose final result the Ticket has not yet taken in, oldest first. */
    outstanding(ticket: string): Promise<Call[]> {
      return sql<Call>`SELECT * FROM calls WHERE ticket = ${ticket} AND NOT consumed ORDER BY position`;
    },

    async countOpenJobs(ticket: string): Promise<number> {
      return count(
        await sql`SELECT count(*) FROM calls WHERE ticket = ${ticket} AND starts_with(id, 'job_') AND NOT settled`,
      );
    },

    /** The Ticket's commands that have not ended, or that left a process running. */
    async mayBeRunning(ticket: string): Promise<string[]> {
      const jobs = await sql<Call>`SELECT * FROM calls WHERE ticket = ${ticket} AND kind = 'bash' AND disk IS NOT NULL`;
      return jobs
        .filter((job) => !isSettled(job) || (job.result?.kind === 'ended' && job.result.ending.leftRunning))
        .map(({ id }) => id);
    },

    async consume(ids: string[]): Promise<void> {
      if (ids.length > 0) await sql`UPDATE calls SET consumed = true, shown = NULL WHERE id = ANY (${ids})`;
    },

    /** Ends calls that change nothing, and whose answer nobody needs any more. */
    async discard(ids: string[]): Promise<void> {
      if (ids.length === 0) return;
      await sql`UPDATE calls SET consumed = true, settled = true, result = ${json(SKIPPED)} WHERE id = ANY (${ids})`;
    },

    /** Records the output that the Worker has seen of each Job. */
    async markShown(shown: Map<string, string>): Promise<void> {
      for (const [id, output] of shown) await sql`UPDATE calls SET shown = ${output} WHERE id = ${id}`;
    },

    /** Begins a new wait for a Job: now if it runs, and else once it does. */
    async waitAgain(id: string, waitMs: number): Promise<void> {
      await sql`
        UPDATE calls SET "waitMs" = ${waitMs},
          "waitsUntil" = CASE WHEN result ->> 'kind' = 'running' THEN ${new Date(Date.now() + waitMs)}::timestamptz END
        WHERE id = ${id}`;
    },

    /** Hands a machine one of its own calls, unless that is settled, and remembers the first disk to take it. */
    async claim(id: string, machine: string, disk: string, noReplyDomain: string): Promise<ClaimedCall | undefined> {
      const [row] = await sql<
        Omit<ClaimedCall, 'for' | 'coAuthor' | 'attachments' | 'handover'> & { keeper: string | null }
      >`
        UPDATE calls c SET disk = coalesce(c.disk, ${disk}) FROM tickets t
        WHERE c.id = ${id} AND c.machine = ${machine} AND NOT c.settled AND t.id = c.ticket
        RETURNING c.id, coalesce(t.parent, t.id) AS ticket, t.workspace, c.input, c.cancelled, c.disk, (
          SELECT json_build_object('verdict', state, 'by', coalesce((SELECT name FROM people WHERE id = a."by"), "by")) FROM approvals a
          WHERE job = c.id AND state IN ('once', 'ticket') AND "by" IS NOT NULL) AS approved,
          (SELECT "by" FROM approvals WHERE job = c.id AND "keepsHosts") AS keeper`;
      if (!row) return undefined;
      const { keeper, ...call } = row;
      const [ticket, settings] = [await ticketsTable(session).get(call.ticket), await settingsTable(session).current()];
      const machines = machinesView(session);
      const coAuthor =
        call.input.kind === 'bash'
          ? coAuthorOf(ticket, await machines.get(machine), settings, noReplyDomain)
          : undefined;
      if (call.approved && keeper)
        call.approved.hostsKeptBy = nameOnMachine(await machines.get(machine), keeper, settings);
      const attachments = await attachmentsTable(session).of(call.ticket);
      const handover = ticket.chat !== null && ticket.mandate.handedBy ? ticket.mandate.trigger : undefined;
      return { ...call, handover, for: await machines.principalOn(machine, ticket, settings), coAuthor, attachments };
    },

    /** `first` is false if an earlier attempt claimed the call, and so may have sent its request. */
    async claimForServer(id: string, attempt: string) {
      const [call] = await sql<Call & { input: ServerInput; first: boolean }>`
        UPDATE calls SET disk = coalesce(disk, ${attempt}) WHERE id = ${id} AND machine = ${SERVER} AND NOT settled
        RETURNING *, disk = ${attempt} AS first`;
      return call;
    },

    /** Stores a call's result, unless the call has a final result already. */
    async answer(id: string, machine: string, given: CallResult): Promise<void> {
      const result = await withOwnImages(id, machine, given);
      const settled = isSettled({ result });
      const runsSince = result.kind === 'running' ? new Date(Date.now() - JOB_GRACE_MS) : null;
      const readyAt = result.kind === 'running' && result.ready ? runsSince : null;
      const answered = await sql<Call>`
        UPDATE calls SET result = ${json(redactWithin(result, session.redact))}, settled = ${settled},
          "waitsUntil" = coalesce(${readyAt}, "waitsUntil", ${runsSince}::timestamptz + "waitMs" * interval '1 ms')
        WHERE id = ${id} AND machine = ${machine} AND NOT settled RETURNING *`;
      if (settled) await afterSettling(answered);
    },

    /**
     * The calls of this age that nobody has claimed, or whose Ticket has not read their answer. The sweep uses this.
     */
    unattended(ageMs: number) {
      return sql<{ id: string; ticket: string; unsent: boolean }>`
        SELECT c.id, c.ticket, c.machine = ${SERVER} AND NOT c.settled AS unsent FROM calls c JOIN tickets t ON t.id = c.ticket
        WHERE NOT c.consumed AND c.at <= now() - ${ageMs} * interval '1 ms' AND (
          c.result IS NULL AND c.kind <> 'peer' AND (c.disk IS NULL OR c.kind IN ('bash', 'forge', 'agenda', 'web'))
            AND (${ageMs} = 0 OR c.machine NOT IN (SELECT name FROM machines WHERE state = 'offline'))
          OR c.settled AND (c.machine = ${SERVER} AND t.status = 'working' OR c.kind = 'peer' AND t.waits_for = 'peer'
            OR c.id IN (SELECT job FROM approvals WHERE ticket = t.id AND t.waits_for = 'approval')))`;
    },
  };
}
