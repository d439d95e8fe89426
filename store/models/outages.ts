import type { Session } from '../sql.js';

export interface Outage {
  /** With its provider's host. */
  model: string;
  fault: string;
  problem: string;
  since: Date;
  failedAt: Date;
}

/** Twice the longest pause of a workflow. If no call has failed for this long, nothing is waiting for the model. */
const LAPSE_MS = 600_000;

/** How the models' newest calls went, whichever process made them. */
export function outagesTable({ sql, redact }: Session) {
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

    current: () => sql<Outage>`SELECT * FROM outages WHERE "lapsesAt" > now() ORDER BY model`,
  };
}
