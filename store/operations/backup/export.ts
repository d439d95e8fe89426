/** One space, as the backup of an instance that has no other. The directory is made anew, of what is that space's alone. */
import type pg from 'pg';
import { Refusal } from '../../../domain/errors.js';
import { newId } from '../../../domain/ids.js';
import type { DatabaseRecord } from '../../../domain/operations/backup.js';
import { nameKey, type PersonRecord, UNNAMED_OPERATOR } from '../../../domain/people/people.js';
import { parseStoredSettings } from '../../../domain/settings/stored.js';
import { FIRST_SPACE } from '../../../domain/spaces/keys.js';
import { type Listing, ownText } from '../../../domain/spaces/own-part.js';
import { noSpaceCalled, spaceNamed } from '../../../domain/spaces/spaces.js';
import { bareSession } from '../../bare-session.js';
import { formatOf, migrate } from '../../migrate.js';
import { auditTable } from '../../people/audit.js';
import { peopleTable } from '../../people/people.js';
import { ownSettingsView } from '../../settings/own-part.js';
import { settingsTable } from '../../settings/settings.js';
import { firstSchemaOf, prepareSpace } from '../../spaces/prepare.js';
import { beginIn, DIRECTORY, enter } from '../../spaces/schemas.js';
import { query } from '../../sql.js';
import { BEGIN } from '../../transactions.js';
import { BEGIN_SNAPSHOT, type Dump, recordsOfSchema } from './dump.js';

/** These entries of the audit log are about the directory, and may name anyone's people, tokens and spaces. */
const DIRECTORY_EVENTS = /^(settings changed|operator named|signed in|token \w+|space \w+)$/;
const PERSON_ID = /per_[a-z0-9]{12}/g;

type Rows = Extract<DatabaseRecord, { kind: 'rows' }>;

function rowsIn(table: string, rows: Record<string, string | boolean>[]): Rows {
  return {
    kind: 'rows',
    table,
    columns: Object.keys(rows[0]!),
    rows: rows.map((row) => Object.values(row).map(String)),
  };
}

function withoutDirectoryEvents(record: Rows): Rows {
  if (record.table !== 'audit') return record;
  const event = record.columns.indexOf('event');
  return { ...record, rows: record.rows.filter((row) => !DIRECTORY_EVENTS.test(row[event]!)) };
}

/** Members are listed. Anyone else whom the space's own rows speak of keeps their name, as someone who has left does. */
function directoryOf(listing: Listing, everyone: PersonRecord[], mentioned: Set<string>): Rows[] {
  const yaml = ownText(listing);
  const members = parseStoredSettings(yaml).people.map(({ name }) => ({ name, id: listing.ids[nameKey(name)]! }));
  const others = everyone.filter(({ id }) => mentioned.has(id) && !members.some((member) => member.id === id));
  const earlier = everyone.find((person) => person.operator)!;
  // The new instance's token must not speak as someone of another space.
  const staysOperator = !earlier.listed || members.some(({ id }) => id === earlier.id);
  const operator = staysOperator ? earlier.id : newId('per');
  const known = [...members, ...others];
  const people = [
    ...known,
    ...(known.some(({ id }) => id === operator) ? [] : [{ id: operator, name: UNNAMED_OPERATOR }]),
  ];
  const ids = Object.fromEntries(members.map(({ name, id }) => [nameKey(name), id]));
  return [
    rowsIn('spaces', [{ key: FIRST_SPACE }]),
    rowsIn('settings', [{ yaml, source: 'an export', people: JSON.stringify(ids) }]),
    rowsIn(
      'people',
      people.map(({ id, name }, index) => ({ id, name, listed: index < members.length, operator: id === operator })),
    ),
  ];
}

async function* recordsOfSpace(client: pg.ClientBase, key: string): AsyncGenerator<DatabaseRecord> {
  const session = bareSession(client, key);
  const listing = (await ownSettingsView(session).listing())!;
  const everyone = await peopleTable(session).all();
  const mentioned = new Set<string>();
  if (key !== FIRST_SPACE) await query(client, enter(key));
  for await (const record of recordsOfSchema(client, DIRECTORY)) {
    if (record.kind !== 'rows') {
      yield record;
      continue;
    }
    const own = withoutDirectoryEvents(record);
    for (const value of own.rows.flat()) for (const id of value?.match(PERSON_ID) ?? []) mentioned.add(id);
    if (own.rows.length > 0) yield own;
  }
  yield* directoryOf(listing, everyone, mentioned);
  await query(client, 'COMMIT');
}

/** Finds the space, notes the export in the audit log, and brings the space to the directory's format. */
async function beginExport(client: pg.ClientBase, given: string): Promise<{ key: string; name: string }> {
  await query(client, BEGIN);
  await migrate(client);
  const session = bareSession(client);
  const { whole, spaces } = await settingsTable(session).directory();
  const space = spaceNamed(spaces, given);
  if (!space) throw noSpaceCalled(given, spaces);
  const { key, name, deleting } = space;
  if (deleting) throw new Refusal(`${name} is being deleted, so it is no longer whole; take it from a backup.`);
  await auditTable(session).add(whole.operator, 'space exported', name!);
  await query(client, 'COMMIT');
  if (key !== FIRST_SPACE) {
    const first = await firstSchemaOf(client);
    await query(client, beginIn(key));
    await prepareSpace(client, key, first);
    await query(client, 'COMMIT');
  }
  return { key, name: name! };
}

export async function exportSpace(client: pg.ClientBase, given: string): Promise<Dump & { key: string; name: string }> {
  const space = await beginExport(client, given);
  await query(client, BEGIN_SNAPSHOT);
  return { ...space, format: await formatOf(client), records: recordsOfSpace(client, space.key) };
}
