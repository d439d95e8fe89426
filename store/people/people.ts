import { personNamed, sameName, tokenHolder, UNNAMED_OWNER } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Session } from '../sql.js';
import { tokensTable } from './tokens.js';

/**
 * Whoever has worked under the instance's token before settings named them keeps their chat, and all that came of it.
 */
async function nameFirstOwner({ sql }: Session, from: string, to: string): Promise<void> {
  await sql`UPDATE threads SET chat = ${to} WHERE chat = ${from}`;
  await sql`UPDATE triggers SET chat = ${to} WHERE chat = ${from}`;
  await sql`UPDATE triggers SET author = ${to} WHERE author = ${from} AND role = 'owner'`;
  await sql`UPDATE outbox SET chat = ${to} WHERE chat = ${from}`;
  await sql`UPDATE documents SET private_to = ${to} WHERE private_to = ${from}`;
  await sql`UPDATE memories SET private_to = ${to} WHERE private_to = ${from}`;
  await sql`UPDATE memories SET author = ${to} WHERE author = ${from}`;
  await sql`UPDATE tickets SET author = ${to} WHERE author = ${from} AND mandate ->> 'role' = 'owner'`;
  await sql`UPDATE subscriptions SET person = ${to} WHERE person = ${from}`;
  await sql`UPDATE routines SET author = ${to} WHERE author = ${from}`;
  await sql`UPDATE incidents SET "privateTo" = ${to} WHERE "privateTo" = ${from}`;
}

/** What goes with a change of the people in settings. */
export async function followPeople(session: Session, before: Settings, after: Settings): Promise<void> {
  if (tokenHolder(before).name === UNNAMED_OWNER && personNamed(after, UNNAMED_OWNER).role === 'guest')
    await nameFirstOwner(session, UNNAMED_OWNER, tokenHolder(after).name);
  const gone = before.people
    .map(({ name }) => name)
    .filter((name) => !after.people.some((each) => sameName(each.name, name)));
  if (gone.length > 0) await tokensTable(session).revokePeople(gone);
}
