import { isClosed, mayNotKeepHosts } from '../../domain/calls/approval-texts.js';
import {
  type Approval,
  approvalOf,
  type Decision,
  isOnlyForHosts,
  type Verdict,
  VERDICT_WORDS,
  verdictOf,
} from '../../domain/calls/approvals.js';
import { type Call, SERVER } from '../../domain/calls/calls.js';
import type { ResultOf } from '../../domain/calls/results.js';
import { Refusal } from '../../domain/errors.js';
import { whoMayKeepHosts } from '../../domain/machines/ownership.js';
import {
  approversOfMachine,
  approversOfPeer,
  approversOfRepo,
  mayDecide,
  maySeeTicket,
} from '../../domain/people/access.js';
import { eitherOf, nameOf, ownersOf } from '../../domain/people/people.js';
import type { Reader } from '../../domain/people/reader.js';
import { oneLine } from '../../domain/text.js';
import { machinesView } from '../machines/machines.js';
import { auditTable } from '../people/audit.js';
import { settingsTable } from '../settings/settings.js';
import { json, only, type Session } from '../sql.js';
import { ticketsTable } from '../tickets/tickets.js';
import { waitingView } from '../tickets/waiting.js';
import { approvalRequests } from './approval-requests.js';
import { callsTable } from './calls.js';
import { jobsView } from './jobs.js';

const MAX_LISTED = 200;
/** An answer that comes sooner after a request may have been begun before it. */
const READING_MS = 10_000;

/** `root` is the approval's Ticket or, for a subagent's, the parent. */
export type RootedApproval = Approval & { root: string };

/** `isRead` says that a pending request has been shown for long enough to have been read. */
export type AskedApproval = RootedApproval & { isRead: boolean };

/** Asks people for approvals and takes their answers. No model takes part, so no role's slice of the store has this. */
export function approvalsTable(session: Session) {
  const { sql, wake } = session;
  const audit = auditTable(session);
  const calls = callsTable(session);
  const tickets = ticketsTable(session);

  async function approvers({ machine, job }: Pick<Approval, 'machine' | 'job'>): Promise<string[]> {
    const settings = await settingsTable(session).current();
    if (machine !== SERVER) return approversOfMachine(await machinesView(session).get(machine), settings);
    const call = await jobsView(session).withId(job);
    if (call?.input.kind === 'peer') return approversOfPeer(settings, call.input.peer);
    if (call?.input.kind !== 'web')
      return approversOfRepo(settings, call?.input.kind === 'forge' ? call.input.repo : undefined);
    // An address could carry off what is on the Ticket's machine, so those who answer for that machine decide.
    const { machine: own } = await tickets.rootOf(await tickets.get(call.ticket));
    const found = own === null ? undefined : await machinesView(session).find(own);
    return found ? approversOfMachine(found, settings) : ownersOf(settings);
  }

  async function hostKeepers(approval: Approval): Promise<string[]> {
    if (!approval.offersHosts) return [];
    const machine = await machinesView(session).get(approval.machine);
    return whoMayKeepHosts(machine, await settingsTable(session).current());
  }

  /** The Ticket's person, and whoever's request has led to what it is doing. */
  async function askers({ ticket }: Approval): Promise<string[]> {
    const root = await tickets.rootOf(await tickets.get(ticket));
    return [root.author, (await waitingView(session).askerOf(root)).person];
  }

  /** An approval concerns its approvers, who may not be able to read its Ticket, and the person who asked for the work. */
  async function concerns(approval: Approval, person: string): Promise<boolean> {
    return mayDecide(person, 'denied', await approvers(approval), await askers(approval));
  }

  /** The pending approvals, oldest first. */
  const pending = () =>
    sql<Approval>`SELECT * FROM approvals WHERE state = 'pending' ORDER BY position LIMIT ${MAX_LISTED}`;

  async function withId(id: string): Promise<Approval | undefined> {
    return (await sql<Approval>`SELECT * FROM approvals WHERE id = ${id}`)[0];
  }

  async function close(
    { id, job, ticket, machine }: Approval,
    ending: Decision | 'expired',
    by: string | null,
    words?: string,
  ): Promise<void> {
    const state = ending === 'expired' ? ending : verdictOf(ending);
    await sql`UPDATE approvals SET state = ${state}, "by" = ${by}, "keepsHosts" = ${ending === 'host'} WHERE id = ${id}`;
    await audit.add(by ?? machine, `approval ${VERDICT_WORDS[ending]}`, id, { job, machine });
    const name = by && nameOf(await settingsTable(session).current(), by);
    if (state === 'once' || state === 'ticket') await calls.reopen(job);
    else
      await calls.answer(job, machine, {
        kind: 'error',
        text: `it did not run, because it was ${VERDICT_WORDS[state]}${words ? ` (${name} wrote ${JSON.stringify(oneLine(words, 1000))})` : ''}. Do not try to reach the same end another way: do without, or report that you are blocked.`,
      });
    wake({ workflow: 'ticket', key: ticket, reason: 'message', id });
  }

  return {
    approvers,
    hostKeepers,
    concerns,
    pending,

    /** An approval is open to those whom it concerns, and to whoever may read its Ticket. */
    async find(id: string, reader: Reader): Promise<Approval | undefined> {
      const approval = await withId(id);
      if (!approval) return undefined;
      const isOpen =
        (await concerns(approval, reader.person ?? '')) || maySeeTicket(reader, await tickets.get(approval.ticket));
      return isOpen ? approval : undefined;
    },

    /** The pending approvals that concern the person, oldest first. */
    async pendingFor(person: string): Promise<Approval[]> {
      const theirs: Approval[] = [];
      for (const approval of await pending()) if (await concerns(approval, person)) theirs.push(approval);
      return theirs;
    },

    /** The pending approvals of these Tickets and their subagents, oldest first. */
    pendingOn: (roots: string[]) => sql<RootedApproval>`
      SELECT a.*, coalesce(t.parent, t.id) AS root FROM approvals a JOIN tickets t ON t.id = a.ticket
      WHERE a.state = 'pending' AND coalesce(t.parent, t.id) = ANY (${roots}) ORDER BY a.position LIMIT ${MAX_LISTED}`,

    /** Whether the person has been asked to approve something for this Ticket, and so may follow a link to its outline. */
    async wasAskedToApprove(ticket: string, person: string): Promise<boolean> {
      const asked = await sql<Approval>`
        SELECT * FROM approvals WHERE ticket IN (SELECT id FROM tickets WHERE id = ${ticket} OR parent = ${ticket})
        ORDER BY position DESC LIMIT ${MAX_LISTED}`;
      for (const approval of asked) if (await concerns(approval, person)) return true;
      return false;
    },

    /** The approvals that were last asked for in a Thread, or anywhere in a person's chat, newest first. */
    askedIn({ thread, chat }: { thread?: string; chat?: string }): Promise<AskedApproval[]> {
      return sql<AskedApproval>`
        SELECT a.*, coalesce(k.parent, k.id) AS root, a.state = 'pending' AND EXISTS (
            SELECT FROM outbox o WHERE o.thread = ANY (a.threads) AND o.approval = a.id AND o.state = 'sent'
              AND o.at < now() - ${READING_MS} * interval '1 ms') AS "isRead"
        FROM approvals a JOIN tickets k ON k.id = a.ticket
        WHERE EXISTS (SELECT FROM threads t WHERE t.id = ANY (a.threads) AND (t.id = ${thread} OR t.chat = ${chat}))
        ORDER BY a.position DESC LIMIT ${MAX_LISTED}`;
    },

    /** Asks people to approve a Job for which a machine, or the server, wants approval. They are asked only once. */
    async ask(job: Call, request: ResultOf<'approval'>): Promise<void> {
      const { action, where, expiresAt } = request;
      const { id: jobId, machine, input } = job;
      const id = approvalOf(jobId);
      const known = await withId(id);
      if (known?.state === 'pending') return;
      const deciders = await approvers({ machine, job: jobId });
      if (
        known ||
        !['bash', 'forge', 'web', 'peer'].includes(input.kind) ||
        (where === 'server' && deciders.length === 0)
      ) {
        const why = known
          ? `${machine} did not accept the approval`
          : `it needs approval, and ${input.kind === 'forge' ? input.repo : input.kind === 'peer' ? input.peer : machine} names nobody who can give it`;
        return calls.answer(jobId, machine, { kind: 'error', text: `it did not run: ${why}.` });
      }

      const { author, chat } = await tickets.rootOf(await tickets.get(job.ticket));
      const offersHosts = request.offersHosts === true && where === 'server' && isOnlyForHosts(action);
      const approval = only(
        await sql<Approval>`
        INSERT INTO approvals (id, job, ticket, machine, action, "where", threads, "expiresAt", "offersHosts")
        VALUES (${id}, ${jobId}, ${job.ticket}, ${machine}, ${json(action)}, ${where}, '{}', ${expiresAt}, ${offersHosts}) RETURNING *`,
      );
      wake({ workflow: 'approvalExpiry', reason: 'message', id });
      await calls.answer(jobId, machine, request);
      await audit.add(author, 'approval asked for', id, { job: jobId, machine, action }, chat);
      await approvalRequests(session).send(approval, deciders);
    },

    /** Takes a person's verdict on the server. Whoever asked for the work may also deny it. */
    async decide(approval: Approval, verdict: Decision, by: string, words?: string): Promise<void> {
      const { id, machine, state, where, expiresAt } = approval;
      if (state !== 'pending') throw new Refusal(isClosed(id, state));
      if (expiresAt <= new Date()) throw new Refusal({ en: `${id} has expired.`, zh: `${id} 已过期。` });
      if (verdict !== 'denied' && where === 'machine') {
        throw new Refusal({
          en: `${machine} takes no approvals from the server. Run \`super-agent approve ${id}\` on that machine.`,
          zh: `${machine} 不接受来自服务器的批准。请在那台机器上运行 \`super-agent approve ${id}\`。`,
        });
      }
      const deciders = await approvers(approval);
      if (!mayDecide(by, verdictOf(verdict), deciders, await askers(approval))) {
        const names = eitherOf(await settingsTable(session).current(), deciders);
        throw new Refusal({
          en: `Only ${names || 'an approver'} can decide on ${id}.`,
          zh: `只有 ${names || '审批人'} 能决定 ${id}。`,
        });
      }
      const keepers = verdict === 'host' ? await hostKeepers(approval) : undefined;
      if (keepers && !keepers.includes(by))
        throw new Refusal(mayNotKeepHosts(approval, eitherOf(await settingsTable(session).current(), keepers)));
      await close(approval, verdict, by, words);
      if (!deciders.includes(by)) await approvalRequests(session).takeBack(approval, by);
    },

    /** Records a verdict that was given on the machine itself. */
    async record(machine: string, id: string, verdict: Verdict): Promise<void> {
      const approval = await withId(id);
      if (approval?.machine === machine && approval.state === 'pending') await close(approval, verdict, null);
    },

    /** Returns null if no approval is pending. Like `expire`, this uses the database's clock. */
    async msUntilNextExpiry(): Promise<number | null> {
      const next = await sql<{ ms: number | null }>`
        SELECT ceil(extract(epoch FROM min("expiresAt") - now()) * 1000)::float8 AS ms FROM approvals WHERE state = 'pending'`;
      return only(next).ms;
    },

    async expire(): Promise<void> {
      const overdue = await sql<Approval>`SELECT * FROM approvals WHERE state = 'pending' AND "expiresAt" <= now()`;
      for (const approval of overdue) await close(approval, 'expired', null);
    },
  };
}
