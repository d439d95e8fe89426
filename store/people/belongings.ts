import type { Session } from '../sql.js';

/**
 * Puts one person's id in the place of another's, wherever one is stored. A test looks for any place that this misses.
 * Slots stay with the Router that started their Tickets, which must hear of their release.
 */
export async function moveBelongings({ sql }: Session, from: string, to: string): Promise<void> {
  await sql`UPDATE threads SET chat = ${to} WHERE chat = ${from}`;
  await sql`UPDATE triggers SET chat = ${to} WHERE chat = ${from}`;
  await sql`UPDATE triggers SET author = ${to} WHERE author = ${from}`;
  await sql`UPDATE deliveries SET context = ${to} WHERE context = ${from}`;
  // Two transcripts cannot be joined, so a Router that has one of its own keeps that.
  await sql`
    DELETE FROM entries e WHERE strpos(conversation, ${from}) > 0
      AND EXISTS (SELECT FROM entries WHERE conversation = replace(e.conversation, ${from}, ${to}))`;
  await sql`UPDATE entries SET conversation = replace(conversation, ${from}, ${to}) WHERE strpos(conversation, ${from}) > 0`;
  await sql`UPDATE usage SET conversation = replace(conversation, ${from}, ${to}) WHERE strpos(conversation, ${from}) > 0`;
  await sql`UPDATE outbox SET chat = ${to} WHERE chat = ${from}`;
  await sql`UPDATE documents SET private_to = ${to} WHERE private_to = ${from}`;
  await sql`UPDATE memories SET private_to = ${to} WHERE private_to = ${from}`;
  await sql`UPDATE memories SET author = ${to} WHERE author = ${from}`;
  await sql`UPDATE subscriptions SET person = ${to} WHERE person = ${from}`;
  await sql`UPDATE routines SET author = ${to} WHERE author = ${from}`;
  await sql`UPDATE drafts SET owner = ${to} WHERE owner = ${from}`;
  await sql`UPDATE approvals SET "by" = ${to} WHERE "by" = ${from}`;
  await sql`UPDATE images SET uploader = ${to} WHERE uploader = ${from}`;
  await sql`UPDATE files SET uploader = ${to} WHERE uploader = ${from}`;
  await sql`UPDATE tokens SET name = ${to} WHERE name = ${from} AND kind <> 'bridge'`;
  await sql`UPDATE audit SET actor = ${to} WHERE actor = ${from}`;
  await sql`UPDATE audit SET chat = ${to} WHERE chat = ${from}`;
  await sql`UPDATE tickets SET givers = array_replace(givers, ${from}, ${to}) WHERE ${from} = ANY (givers)`;
  // An id is random and long, so it can be replaced as text within a document.
  await sql`
    UPDATE tickets SET author = replace(author, ${from}, ${to}), chat = replace(chat, ${from}, ${to}),
      mandate = replace(mandate::text, ${from}, ${to})::json, phase = replace(phase::text, ${from}, ${to})::jsonb
    WHERE strpos(concat(author, chat, mandate, phase), ${from}) > 0`;
  await sql`
    UPDATE incidents SET "privateTo" = replace("privateTo", ${from}, ${to}),
      "acknowledgedBy" = replace("acknowledgedBy", ${from}, ${to}), threads = replace(threads::text, ${from}, ${to})::json
    WHERE strpos(concat("privateTo", "acknowledgedBy", threads), ${from}) > 0`;
  await sql`
    UPDATE machines SET owner = replace(owner, ${from}, ${to}), known_names = replace(known_names::text, ${from}, ${to})::json
    WHERE strpos(concat(owner, known_names), ${from}) > 0`;
  await sql`
    UPDATE settings SET people = replace(people::text, ${from}, ${to})::json WHERE strpos(people::text, ${from}) > 0`;
}
