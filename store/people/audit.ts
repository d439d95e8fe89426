import { json, type Session } from '../sql.js';

export interface AuditEntry {
  position: number;
  at: Date;
  actor: string;
  event: string;
  subject: string;
  details: object;
}

/** Who did what. An entry is written by the transaction that does the thing. */
export function auditTable({ sql }: Session) {
  return {
    async add(actor: string, event: string, subject: string, details: object = {}): Promise<void> {
      await sql`INSERT INTO audit (actor, event, subject, details) VALUES (${actor}, ${event}, ${subject}, ${json(details)})`;
    },

    /** Newest first. */
    list(before: number | undefined, limit: number): Promise<AuditEntry[]> {
      return sql<AuditEntry>`
        SELECT * FROM audit WHERE ${before}::bigint IS NULL OR position < ${before} ORDER BY position DESC LIMIT ${limit}`;
    },
  };
}
