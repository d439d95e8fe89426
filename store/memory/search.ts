import { type CountedProbe, MAX_RARE, planSearch, type Probe, probesOf } from '../../domain/memory/search.js';
import type { Message } from '../../domain/messages/triggers.js';
import type { Reader } from '../../domain/people/reader.js';
import { sharedSummary } from '../../domain/tickets/sharing.js';
import { json, only, type Session } from '../sql.js';
import { ticketsTable } from '../tickets/tickets.js';
import type { DocumentKind } from './documents.js';

export interface Hit extends Omit<Message, 'thread' | 'chat'> {
  kind: DocumentKind;
  /** A memory has no Thread, and what is shared of a Ticket leads to none. */
  thread: string | null;
  /** A Ticket's title. */
  title?: string;
}

interface SearchOptions {
  reader: Reader;

  kind?: 'memory';
  limit: number;
  skip?: number;
}

/** However common a query's words are, its matches among this many of the newest documents of each kind are scored. */
const RECENT = { messages: 1000, others: 2000, matches: 100 };
/** A Ticket's summary or a memory says more than a message with the same words. */
const SUMMARY_BOOST = 1.3;

export function searchView(session: Session) {
  const { sql } = session;

  /** Gives a Ticket its title, and puts what is shared in the place of a summary that the reader may not read. */
  async function asSeenBy(reader: Reader, hit: Hit): Promise<Hit[]> {
    if (hit.kind !== 'ticket') return [hit];
    const ticket = await ticketsTable(session).findVisible(hit.id, reader);
    if (!ticket) return [];
    const { title, withheld, author } = ticket;
    return [{ ...hit, title, ...(withheld && { from: author, text: sharedSummary(ticket) }) }];
  }

  async function countDocuments(words: Probe[][]): Promise<{ counted: CountedProbe[][]; total: number }> {
    const probes = words.flat();
    const { counts, total } = only(
      await sql<{ counts: number[]; total: number }>`
        SELECT (SELECT coalesce(max(position), 0) FROM documents) AS total, ARRAY(
          SELECT (SELECT coalesce(sum(documents), 0)::int FROM terms WHERE term BETWEEN low AND high)
          FROM unnest(${probes.map(({ term }) => term)}::text[],
                      ${probes.map(({ term, prefix }) => (prefix ? `${term}\u{10FFFF}` : term))}::text[])
            WITH ORDINALITY AS probe (low, high, n)
          ORDER BY n) AS counts`,
    );
    const counted = words.map((each) => each.map((probe) => ({ ...probe, documents: counts.shift() ?? 0 })));
    return { counted, total };
  }

  return {
    /** Best match first: rare words count for more than common ones, and short texts for more than long ones. */
    async find(query: string, { reader, kind, limit, skip = 0 }: SearchOptions): Promise<Hit[]> {
      const { counted, total } = await countDocuments(probesOf(query));
      const plan = planSearch(counted, total);
      if (!plan) return [];
      const { scored, selective, any } = plan;

      // The limits on `recent` also keep the planner from the index, in which a common word is slow to look up.
      // Whoever may read a shared Ticket in full finds it by its own summary, and not a second time.
      const hits = await sql<Hit>`
        WITH matches AS (
          SELECT n AS way, ${MAX_RARE}::int AS most, d.*
          FROM unnest(${kind ? [] : selective}::tsquery[]) WITH ORDINALITY AS selective (query, n), documents_matching(query) d
          UNION ALL
          SELECT -array_position('{message,memory,ticket}', kind), ${RECENT.matches}, position, kind, thread, private_to, guest FROM (
            (SELECT * FROM documents ORDER BY position DESC LIMIT ${kind ? 0 : RECENT.messages})
            UNION ALL (SELECT * FROM documents WHERE kind = 'memory' ORDER BY position DESC LIMIT ${RECENT.others})
            UNION ALL (SELECT * FROM documents WHERE kind = 'ticket' ORDER BY position DESC LIMIT ${kind ? 0 : RECENT.others})
          ) recent WHERE terms @@ ${any}::tsquery
        ), readable AS (
          SELECT position, row_number() OVER (PARTITION BY way ORDER BY position DESC) <= most AS wanted FROM matches
          WHERE (${reader.readsGuests ?? false} OR NOT guest) AND (${kind}::text IS NULL OR kind = ${kind}) AND may_read(${json(reader)}, private_to, thread)
        ), best AS (
          SELECT coalesce(shared_ticket, id) AS id, kind, thread, position,
            (SELECT sum(weight) FROM unnest(${scored.map(({ query }) => query)}::tsquery[],
                                            ${scored.map(({ weight }) => weight)}::float8[]) AS word (query, weight)
             WHERE terms @@ query)
            * CASE kind WHEN 'message' THEN 1 ELSE ${SUMMARY_BOOST}::float8 END
            / (1 + 0.3 * ln(1 + length(terms)::float8 / 50)) AS score
          FROM documents WHERE position = ANY (ARRAY(SELECT position FROM readable WHERE wanted))
            AND (shared_ticket IS NULL
                 OR NOT (SELECT may_read(${json(reader)}, t.chat, t.thread) FROM tickets t WHERE t.id = shared_ticket))
          ORDER BY score DESC, position DESC LIMIT ${limit} OFFSET ${skip}
        )
        SELECT best.id, kind, best.thread, source.* FROM best, LATERAL (
          SELECT "from", role, text, files, "forModels", at FROM messages WHERE id = best.id
          UNION ALL SELECT author, NULL, summary, '[]', NULL, updated_at FROM tickets WHERE id = best.id
          UNION ALL SELECT author, NULL, text, '[]', NULL, at FROM memories WHERE id = best.id
          LIMIT 1) source
        ORDER BY score DESC, position DESC`;
      const seen: Hit[] = [];
      for (const hit of hits) seen.push(...(await asSeenBy(reader, hit)));
      return seen;
    },
  };
}
