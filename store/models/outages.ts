import type { Session } from '../sql.js';

export interface Outage {
  /** The model's name, with its provider's host. */
  model: string;
  fault: string;
  problem: string;
  since: Date;
  failedAt: Date;
}

/** Twice the longest pause of a workflow. If no call has failed for this long, nothing is waiting for the model. */
const LAPSE_MS = 600_000;

/**
 * The fault of a row that holds a provider's `Retry-After`. Such a row lapses when the wait is over. It is apart from
 * the model's outage, which any call that was already under way may end or overwrite.
 */
const RETRY_AFTER = 'retry-after';

/**
 * Only the end of a longer wait wakes work early. Otherwise a provider that always names a short wait would defeat the
 * usual backoff.
 */
const LONG_WAIT_MS = 10_000;

/** How the models' newest calls went, and how long providers have asked to wait, whichever process made the calls. */
export function outagesTable({ sql, redact, wake }: Session) {
  return {
    async note(model: string, fault: string, problem: string, retryAfterMs = 0): Promise<void> {
      await sql`
        INSERT INTO outages (model, fault, problem, "lapsesAt")
        VALUES (${model}, ${fault}, ${redact(problem)}, now() + ${LAPSE_MS + retryAfterMs} * interval '1 ms')
        ON CONFLICT (model) DO UPDATE SET fault = excluded.fault, problem = excluded.problem, "failedAt" = now(),
          "lapsesAt" = excluded."lapsesAt", since = CASE WHEN outages."lapsesAt" < now() THEN now() ELSE outages.since END`;
    },

    async end(model: string): Promise<void> {
      await sql`DELETE FROM outages WHERE model = ${model}`;
    },

    current: () =>
      sql<Outage>`SELECT * FROM outages WHERE "lapsesAt" > now() AND fault <> ${RETRY_AFTER} ORDER BY model`,

    /** Notes that no call may be made under this key for so long. A wait that ends later stays as it is. */
    async beginWait(key: string, problem: string, waitMs: number): Promise<void> {
      await sql`
        INSERT INTO outages (model, fault, problem, "lapsesAt")
        VALUES (${key}, ${RETRY_AFTER}, ${redact(problem)}, now() + ${waitMs} * interval '1 ms')
        ON CONFLICT (model) DO UPDATE SET problem = excluded.problem, "failedAt" = now(), "lapsesAt" = excluded."lapsesAt"
        WHERE outages."lapsesAt" < excluded."lapsesAt"`;
    },

    /** The wait that holds under this key, if any. The database's clock measures it, so all hosts agree. */
    async waitOf(key: string): Promise<{ problem: string; leftMs: number } | undefined> {
      const [wait] = await sql<{ problem: string; leftMs: number }>`
        SELECT problem, ceil(extract(epoch FROM "lapsesAt" - now()) * 1000)::int AS "leftMs"
        FROM outages WHERE model = ${key} AND "lapsesAt" > now()`;
      return wait;
    },

    /**
     * Forgets the waits that are over, and wakes the work that they held up. Each message that came meanwhile has doubled
     * its workflow's pause, which would otherwise outlast the wait by minutes.
     */
    async endWaits(): Promise<void> {
      const ended = await sql<{ long: boolean }>`
        DELETE FROM outages WHERE fault = ${RETRY_AFTER} AND "lapsesAt" <= now()
        RETURNING "lapsesAt" - "failedAt" > ${LONG_WAIT_MS} * interval '1 ms' AS long`;
      if (ended.some(({ long }) => long)) wake({ workflow: 'sweep', reason: 'restart' });
    },
  };
}
