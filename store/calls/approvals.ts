import { askForApproval, askToMerge, VERDICT_WORDS } from '../../domain/calls/approval-texts.js';
import { type Approval, approvalOf, type Verdict } from '../../domain/calls/approvals.js';
import type { ResultOf } from '../../domain/calls/results.js';
import { type Call, SERVER } from '../../domain/calls/calls.js';
import { Refusal } from '../../domain/errors.js';
import { approversOf } from '../../domain/machines/machines.js';
import { entitled, timeZoneOf } from '../../domain/people/people.js';
import { oneLine } from '../../domain/text.js';
import { localTime } from '../../domain/time.js';
import { auditTable } from '../people/audit.js';
import { callsTable } from './calls.js';
import { jobsView } from './jobs.js';
import { machinesView } from '../machines/machines.js';
import { outboxTable } from '../messages/outbox.js';
import { settingsTable } from '../settings/settings.js';
import { json, only, type Session } from '../sql.js';
import { threadsTable } from '../messages/threads.js';
import { ticketsTable } from '../tickets/tickets.js';
import { triggersTable } from '../messages/triggers.js';

const MAX_LISTED = 200;

/** Asking people, and taking their answer. No model has a part in either, and no role's slice of the store has this. */
export function approvalsTable(session: Session) {
  const { sql, wake } = session;
  const audit = auditTable(session);
  const calls = callsTable(session);
  const threads = threadsTable(session);
  const tickets = ticketsTable(session);

  async function approvers({ machine, job }: Pick<Approval, 'machine' | 'job'>): Promise<string[]> {
    const settings = await settingsTable(session).current();
    if (machine !== SERVER) return approversOf(await machinesView(session).get(machine), settings);
    const { input } = (await jobsView(session).find(job)) ?? {};
    const repo = settings.repos.find(({ name }) => input?.kind === 'forge' && name === input.repo);
    return repo ? entitled(settings, repo.approvers) : [];
  }

  async function find(id: string): Promise<Approval | undefined> {
    return (await sql<Approval>`SELECT * FROM approvals WHERE id = ${id}`)[0];
  }

  async function close(
    { id, job, ticket, machine }: Approval,
    state: Verdict | 'expired',
    by: string | null,
    words?: string,
  ): Promise<void> {
    await sql`UPDATE approvals SET state = ${state}, "by" = ${by} WHERE id = ${id}`;
    await audit.add(by ?? machine, `approval ${VERDICT_WORDS[state]}`, id, { job, machine });
    if (state === 'once' || state === 'ticket') await calls.reopen(job);
    else
      await calls.answer(job, machine, {
        kind: 'error',
        text: `it did not run, because it was ${VERDICT_WORDS[state]}${words ? ` (${by} wrote ${JSON.stringify(oneLine(words, 1000))})` : ''}. Do not try to reach the same end another way: do without, or report that you are blocked.`,
      });
    wake({ workflow: 'ticket', key: ticket, reason: 'message', id });
  }

  return {
    find,
    approvers,

    /** Oldest first. */
    pending(): Promise<Approval[]> {
      return sql<Approval>`SELECT * FROM approvals WHERE state = 'pending' ORDER BY position LIMIT ${MAX_LISTED}`;
    },

    /** What was last asked for in a Thread, or anywhere in a person's chat. Newest first. */
    askedIn({ thread, chat }: { thread?: string; chat?: string }): Promise<Approval[]> {
      return sql<Approval>`
        SELECT * FROM approvals a
        WHERE EXISTS (SELECT FROM threads t WHERE t.id = ANY (a.threads) AND (t.id = ${thread} OR t.chat = ${chat}))
        ORDER BY position DESC LIMIT ${MAX_LISTED}`;
    },

    /** Takes a machine's word, or the server's, that a Job needs approval, and asks once. */
    async ask(job: Call, request: ResultOf<'approval'>): Promise<void> {
      const { action, where, expiresAt } = request;
      const { id: jobId, machine, input } = job;
      const id = approvalOf(jobId);
      const known = await find(id);
      if (known?.state === 'pending') return;
      const deciders = await approvers({ machine, job: jobId });
      if (known || (input.kind !== 'bash' && input.kind !== 'forge') || (where === 'server' && deciders.length === 0)) {
        const why = known
          ? `${machine} did not accept the approval`
          : `it needs approval, and ${input.kind === 'forge' ? input.repo : machine} names nobody who can give it`;
        return calls.answer(jobId, machine, { kind: 'error', text: `it did not run: ${why}.` });
      }

      const own = await tickets.get(job.ticket);
      const { thread: home, goal, author, loop } = await tickets.rootOf(own);
      // A merge is asked about where it was last spoken of, which is mostly the pull request.
      const thread =
        input.kind === 'forge' && loop.heard ? (await triggersTable(session).get(loop.heard)).thread : home;
      const { chat } = await threads.get(thread);
      const settings = await settingsTable(session).current();
      const askedIn = [thread];
      // Nobody else can see into a private chat, so those who decide are asked in their own.
      for (const person of chat === null || deciders.includes(chat) ? [] : deciders) {
        askedIn.push((await threads.openWith(person, settings)).id);
      }
      const approval = only(
        await sql<Approval>`
        INSERT INTO approvals (id, job, ticket, machine, action, "where", threads, "expiresAt")
        VALUES (${id}, ${jobId}, ${job.ticket}, ${machine}, ${json(action)}, ${where}, ${askedIn}, ${expiresAt}) RETURNING *`,
      );
      wake({ workflow: 'approvalExpiry', reason: 'message', id });
      await calls.answer(jobId, machine, request);
      await audit.add(author, 'approval asked for', id, { job: jobId, machine, action });

      const zone = timeZoneOf(settings, author);
      const until = `${localTime(approval.expiresAt, zone)} (${zone})`;
      const context = { goal, person: author, approvers: deciders, until };
      const text =
        input.kind === 'bash'
          ? askForApproval(approval, { ...context, why: input.why })
          : askToMerge(approval, context);
      const yes = [{ label: 'Approve', says: `approve ${id}` }];
      const buttons = [...(where === 'server' ? yes : []), { label: 'Deny', says: `deny ${id}` }];
      for (const each of askedIn) await outboxTable(session).say(each, text, { buttons });
    },

    /** A person's answer on the server. Whoever asked for the work may also say no. */
    async decide(approval: Approval, verdict: Verdict, by: string, words?: string): Promise<void> {
      const { id, machine, state, where, expiresAt } = approval;
      if (state !== 'pending') throw new Refusal(`${id} was ${VERDICT_WORDS[state]}, and is closed.`);
      if (expiresAt <= new Date()) throw new Refusal(`${id} has expired.`);
      if (verdict !== 'denied' && where === 'machine') {
        throw new Refusal(
          `${machine} takes no approvals from the server. Run \`super-agent approve ${id}\` on that machine.`,
        );
      }
      const deciders = await approvers(approval);
      const withdraws = verdict === 'denied' && by === (await tickets.get(approval.ticket)).author;
      if (!withdraws && !deciders.includes(by))
        throw new Refusal(`Only ${deciders.join(' or ') || 'an approver'} can decide on ${id}.`);
      await close(approval, verdict, by, words);
    },

    /** What a machine reports of its own approvals. */
    async record(machine: string, id: string, verdict: Verdict): Promise<void> {
      const approval = await find(id);
      if (approval?.machine === machine && approval.state === 'pending') await close(approval, verdict, null);
    },

    /** Null if no approval is pending. The time goes by the database's clock, as `expire` does. */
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
