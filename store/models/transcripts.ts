import type { Entry } from '../../domain/models/transcript.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { json, only, type Session } from '../sql.js';

export interface StoredEntry {
  seq: number;
  entry: Entry;
  at: Date;
}

/** What a model is shown of a transcript: the newest summary, if there is one, and the entries since. */
export interface Context {
  summary?: StoredEntry;
  entries: StoredEntry[];
  /** The seq of the next row, which is also the id of the next step. */
  nextSeq: number;
}

export interface NewRow {
  entry: Entry;
  /** For a summary: the seq of the first entry that it does not replace. */
  tailStart?: number;
}

export function transcriptsTable({ sql }: Session) {
  return {
    async context(conversation: string): Promise<Context> {
      const rows = await sql<StoredEntry & { tail_start: number | null }>`
        WITH newest AS (
          SELECT seq, tail_start FROM entries WHERE conversation = ${conversation} AND tail_start IS NOT NULL
          ORDER BY seq DESC LIMIT 1)
        SELECT seq, entry, at, tail_start FROM entries
        WHERE conversation = ${conversation} AND seq >= coalesce((SELECT least(seq, tail_start) FROM newest), 0)
        ORDER BY seq`;
      return {
        summary: rows.findLast((row) => row.tail_start !== null),
        entries: rows.filter((row) => row.tail_start === null),
        nextSeq: (rows.at(-1)?.seq ?? -1) + 1,
      };
    },

    /** Returns false, and stores nothing, if another attempt at the same step has been stored first. */
    async append(conversation: string, firstSeq: number, rows: NewRow[]): Promise<boolean> {
      const { taken } = only(
        await sql<{
          taken: boolean;
        }>`SELECT EXISTS (SELECT FROM entries WHERE conversation = ${conversation} AND seq = ${firstSeq}) AS taken`,
      );
      if (taken) return false;
      await sql`
        INSERT INTO entries (conversation, seq, entry, tail_start)
        SELECT ${conversation}, ${firstSeq} + n::int - 1, entry::json, tail_start
        FROM unnest(${rows.map(({ entry }) => json(entry))}::text[], ${rows.map(({ tailStart }) => tailStart ?? null)}::int[])
          WITH ORDINALITY AS added (entry, tail_start, n)`;
      return true;
    },

    /** The context of a conversation whose every turn starts afresh. */
    async emptyContext(conversation: string): Promise<Context> {
      const { next } = only(
        await sql<{
          next: number;
        }>`SELECT coalesce(max(seq) + 1, 0) AS next FROM entries WHERE conversation = ${conversation}`,
      );
      return { entries: [], nextSeq: next };
    },

    /** The newest entries, oldest first. */
    async tail(conversation: string, limit: number) {
      const rows = await sql<{ seq: number; entry: Entry }>`
        SELECT seq, entry FROM entries WHERE conversation = ${conversation} ORDER BY seq DESC LIMIT ${limit}`;
      return rows.reverse();
    },

    async page({ id: conversation, withheld }: Ticket, afterSeq: number, limit: number): Promise<StoredEntry[]> {
      if (withheld) return [];
      return sql<StoredEntry>`
        SELECT seq, entry, at FROM entries WHERE conversation = ${conversation} AND seq > ${afterSeq} ORDER BY seq LIMIT ${limit}`;
    },
  };
}
