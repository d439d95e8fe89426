import type { Ask, AskProgress } from '../../domain/peers/asks.js';
import { withShapes } from '../../domain/secrets.js';
import { wellFormed } from '../../domain/text.js';
import { count, json, type Session } from '../sql.js';

/** Where the Jobs that ask peers stand. Their words and results are in `calls`, like those of any Job. */
export function asksTable({ sql, wake, redact }: Session) {
  async function find(job: string): Promise<Ask | undefined> {
    const [ask] = await sql<Ask>`
      SELECT c.*, c.disk IS NOT NULL AS attempted, a.state, a.files, a.context, a.task, a.question, a.repeated,
        a.sent_at AS "sentAt", a.failing_since AS "failingSince", a.told_of_failure AS "toldOfFailure"
      FROM asks a JOIN calls c ON c.id = a.job WHERE a.job = ${job}`;
    return ask;
  }

  return {
    find,

    withoutSecrets: (text: string): string => withShapes(redact)(wellFormed(text)),

    async add(job: string, { state, files }: Pick<AskProgress, 'state' | 'files'>): Promise<void> {
      await sql`INSERT INTO asks (job, state, files) VALUES (${job}, ${state}, ${json(files)})`;
    },

    async update(job: string, changes: Partial<AskProgress>): Promise<void> {
      const before = (await find(job))!;
      const { state, files, context, task, question, repeated, sentAt, failingSince, toldOfFailure } = {
        ...before,
        ...changes,
      };
      await sql`
        UPDATE asks SET state = ${state}, files = ${json(files)}, context = ${context}, task = ${task},
          question = ${question}, repeated = ${repeated}, sent_at = ${sentAt}, failing_since = ${failingSince},
          told_of_failure = ${toldOfFailure}
        WHERE job = ${job}`;
      if (before.state === 'collecting') wake({ workflow: 'peerCall', key: job, reason: 'message' });
    },

    async countOf(ticket: string): Promise<number> {
      return count(await sql`SELECT count(*) FROM calls WHERE ticket = ${ticket} AND kind = 'peer'`);
    },

    async hasSentAny(messages: string[]): Promise<boolean> {
      return (await sql`SELECT FROM asks WHERE job = ANY (${messages})`).length > 0;
    },

    /** Has the peers cancel the tasks of one of the Ticket's asks, or of all. That includes tasks that await an answer. */
    async withdraw(ticket: string, job?: string): Promise<void> {
      const withdrawn = await sql<{ job: string }>`
        UPDATE asks a SET state = 'withdrawn', failing_since = NULL, due_at = now() FROM calls c
        WHERE c.id = a.job AND c.ticket = ${ticket} AND a.job = coalesce(${job}, a.job)
          AND a.state NOT IN ('withdrawn', 'ended')
        RETURNING a.job`;
      for (const { job: key } of withdrawn) wake({ workflow: 'peerCall', key, reason: 'stop' });
    },

    async expectLookWithin(job: string, ms: number): Promise<void> {
      await sql`UPDATE asks SET due_at = now() + ${ms} * interval '1 ms' WHERE job = ${job}`;
    },

    /** The asks whose workflow is late by this much. Without an age, all that need a workflow. The sweep uses this. */
    async unattended(ageMs: number): Promise<string[]> {
      const rows = await sql<{ job: string }>`
        SELECT job FROM asks a
        WHERE state IN ('unsent', 'working', 'withdrawn') AND (${ageMs} = 0 OR due_at <= now() - ${ageMs} * interval '1 ms')
          AND NOT EXISTS (SELECT FROM approvals WHERE job = a.job AND state = 'pending')`;
      return rows.map(({ job }) => job);
    },
  };
}
