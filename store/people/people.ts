/** The ids of people. Settings say who is on the team, and saving them brings this table in step. */

import { type Person, type PersonRecord, UNNAMED_OPERATOR } from '../../domain/people/people.js';
import { only, type Session } from '../sql.js';
import { moveBelongings } from './belongings.js';
import { tokensTable } from './tokens.js';

export function peopleTable(session: Session) {
  const { sql, newestSettings } = session;

  async function hasWritten(person: string): Promise<boolean> {
    const row = await sql<{ written: boolean }>`
      SELECT EXISTS (SELECT FROM triggers WHERE chat = ${person})
        OR EXISTS (SELECT FROM triggers WHERE author = ${person} AND kind = 'request')
        OR EXISTS (SELECT FROM memories WHERE author = ${person}) AS written`;
    return only(row).written;
  }

  return {
    /** Lists everyone, oldest first, including those who have left. */
    all: () => sql<PersonRecord>`SELECT id, name, listed, operator FROM people ORDER BY position`,

    hasWritten,

    /** Whether someone has written as this person, or holds a token or a sign-in of theirs. */
    async isInUse(person: string): Promise<boolean> {
      const tokens = await tokensTable(session).list();
      return tokens.some(({ name }) => name === person) || hasWritten(person);
    },

    /** Anyone who is no longer listed loses their tokens for good, even if they come back. */
    async relist(listed: Pick<Person, 'id' | 'name'>[], operator: string): Promise<void> {
      newestSettings.end();
      const gone = await sql<{ id: string }>`
        UPDATE people SET listed = false WHERE listed AND id <> ALL (${listed.map(({ id }) => id)}) RETURNING id`;
      await tokensTable(session).revokePeople(gone.map(({ id }) => id));
      await sql`
        INSERT INTO people (id, name, listed)
        SELECT id, name, true FROM unnest(${listed.map(({ id }) => id)}::text[], ${listed.map(({ name }) => name)}::text[]) AS given (id, name)
        ON CONFLICT (id) DO UPDATE SET name = excluded.name, listed = true WHERE people.name <> excluded.name OR NOT people.listed`;
      await sql`UPDATE people SET operator = false WHERE operator AND id <> ${operator}`;
      await sql`
        INSERT INTO people (id, name, listed, operator) VALUES (${operator}, ${UNNAMED_OPERATOR}, false, true) ON CONFLICT DO NOTHING`;
    },

    /** The unlisted operator has said that they are this listed person, so the two ids become one. */
    async mergeOperator(from: string, to: string): Promise<void> {
      newestSettings.end();
      await moveBelongings(session, from, to);
      await sql`DELETE FROM people WHERE id = ${from}`;
      await sql`UPDATE people SET operator = true WHERE id = ${to}`;
    },
  };
}
