import { mayRead } from '../../domain/people/access.js';
import type { Origin, Reader } from '../../domain/people/reader.js';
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
    /** `chat` is set if the details hold words of a private Ticket. */
    async add(
      actor: string,
      event: string,
      subject: string,
      details: object = {},
      chat?: string | null,
    ): Promise<void> {
      await sql`
        INSERT INTO audit (actor, event, subject, details, chat) VALUES (${actor}, ${event}, ${subject}, ${json(details)}, ${chat})`;
    },

    /**
     * Lists entries, newest first. One about someone else's private Ticket keeps only whose it is and where it happened.
     */
    async list(reader: Reader, before: number | undefined, limit: number): Promise<AuditEntry[]> {
      const rows = await sql<AuditEntry & Origin>`
        SELECT * FROM audit WHERE ${before}::bigint IS NULL OR position < ${before} ORDER BY position DESC LIMIT ${limit}`;
      return rows.map(({ chat, ...entry }) => {
        if (mayRead(reader, { chat })) return entry;
        const { ticket, job, machine } = entry.details as Record<string, unknown>;
        return { ...entry, actor: chat ?? entry.actor, details: { ticket, job, machine, private: true } };
      });
    },
  };
}
