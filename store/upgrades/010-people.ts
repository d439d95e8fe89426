/** Gives everyone an id, and puts it wherever format 8 had their name. */
import type pg from 'pg';
import { type History, keyOf, readHistory, type Version } from './010-history.js';
import { rewriteJson, run } from './rows.js';

/** `present` marks a person's present spelling. Only keys with that are changed, since two spellings could make one key. */
const REPLACE_NAMES = String.raw`
CREATE FUNCTION id_of(given text) RETURNS text LANGUAGE sql STABLE
AS $$ SELECT coalesce((SELECT id FROM spellings WHERE name = given), given) $$;

CREATE FUNCTION rekeyed(channel text, key text, chat text) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT coalesce((
    SELECT CASE channel
      WHEN 'web' THEN overlay(key PLACING id FROM strpos(key, E'\n') + 1 FOR length(name))
      WHEN 'email' THEN replace(key, '/' || name || '/', '/' || id || '/')
      ELSE id || substr(key, length(name) + 1) END
    FROM spellings WHERE present AND CASE channel
      WHEN 'web' THEN name = split_part(key, E'\n', 2) AND NOT starts_with(key, E'bridge\n')
      WHEN 'email' THEN name = chat
      WHEN 'calendar' THEN name = chat AND starts_with(key, name || '/') END), key)
$$;

UPDATE threads SET key = rekeyed(channel, key, chat), chat = id_of(chat) WHERE chat IS NOT NULL;
UPDATE triggers SET key = rekeyed(channel, key, chat), chat = id_of(chat),
  author = CASE WHEN role IN ('owner', 'member') OR event = 'routine' THEN id_of(author) ELSE author END
WHERE chat IS NOT NULL OR role IN ('owner', 'member') OR event = 'routine' OR strpos(key, E'\n') > 0;
UPDATE outbox SET chat = id_of(chat) WHERE chat IS NOT NULL;
UPDATE outbox o SET key = left(key, -length(s.name)) || s.id FROM spellings s
WHERE s.present AND key ~ '^(budget|offline):' AND right(key, length(s.name) + 1) = ':' || s.name;
UPDATE outbox o SET key = 'mcp:' || s.id || right(key, 65) FROM spellings s
WHERE s.present AND starts_with(key, 'mcp:') AND left(key, -65) = 'mcp:' || s.name;
UPDATE documents SET private_to = id_of(private_to) WHERE private_to IS NOT NULL;
UPDATE memories SET author = id_of(author), private_to = id_of(private_to);
UPDATE routines SET author = id_of(author);
UPDATE subscriptions s SET person = id_of(person) FROM tickets t
WHERE t.id = s.ticket AND (t.mandate ->> 'role' <> 'guest' OR t.mandate ->> 'recipient' = s.person);
UPDATE tickets SET
  author = CASE WHEN mandate ->> 'role' IN ('owner', 'member') OR adopted_by IS NOT NULL THEN id_of(author) ELSE author END,
  paused_by = CASE WHEN paused_by = 'watchdog' THEN paused_by ELSE id_of(paused_by) END;
UPDATE approvals SET "by" = id_of("by") WHERE "by" IS NOT NULL;
UPDATE drafts SET owner = id_of(owner);
UPDATE incidents SET "privateTo" = id_of("privateTo"), "acknowledgedBy" = id_of("acknowledgedBy");
UPDATE audit SET actor = id_of(actor) WHERE actor IN (SELECT name FROM spellings) AND event !~ ' ended$|^machine joined$';

UPDATE tokens t SET ends_at = '-infinity'
WHERE kind IN ('person', 'link', 'session') AND name <> '(owner)'
  AND NOT EXISTS (SELECT FROM spellings s JOIN people p USING (id) WHERE s.name = t.name AND s.since <= t.at AND (p.listed OR p.operator));
UPDATE tokens SET name = CASE WHEN name = '(owner)' THEN (SELECT id FROM people WHERE operator) ELSE id_of(name) END
WHERE kind IN ('person', 'link', 'session');

DROP FUNCTION id_of, rekeyed;
DROP TABLE spellings;`;

async function addPeople(client: pg.ClientBase, { people, operator, bySpelling }: History): Promise<void> {
  const rows = people.map((person) => ({ ...person, operator: person === operator }));
  await run(
    client,
    `INSERT INTO people (id, name, listed, operator)
     SELECT * FROM json_to_recordset($1) AS given (id text, name text, listed boolean, operator boolean)`,
    [JSON.stringify(rows)],
  );
  const ids = Object.fromEntries(people.filter(({ listed }) => listed).map(({ id, name }) => [keyOf(name), id]));
  await run(client, 'UPDATE settings SET people = $1 WHERE version = (SELECT max(version) FROM settings)', [
    JSON.stringify(ids),
  ]);

  const spellings = [...bySpelling].map(([name, person]) => ({ ...person, name, present: person.name === name }));
  await run(client, 'CREATE TABLE spellings (name text PRIMARY KEY, id text, since timestamptz, present boolean)');
  await run(client, 'INSERT INTO spellings SELECT * FROM json_populate_recordset(NULL::spellings, $1)', [
    JSON.stringify(spellings),
  ]);
}

type Document = Record<string, unknown>;

async function replaceInDocuments(client: pg.ClientBase, { bySpelling }: History): Promise<void> {
  const idOf = (name: string) => bySpelling.get(name)?.id ?? name;
  const withIdsIn = (document: Document, ...fields: string[]) => ({
    ...document,
    ...Object.fromEntries(
      fields.flatMap((field) => (typeof document[field] === 'string' ? [[field, idOf(document[field])]] : [])),
    ),
  });
  const rewrite = (table: string, column: string, change: (document: Document) => Document) =>
    rewriteJson<{ id: string }>(client, { table, column }, (row) => change((row as Document)[column] as Document));

  await rewrite('tickets', 'mandate', (mandate) =>
    withIdsIn(mandate, 'recipient', ...(mandate.role === 'owner' || mandate.role === 'member' ? ['author'] : [])),
  );
  await rewrite('tickets', 'takeover', (takeover) => withIdsIn(takeover, 'by'));
  await rewrite('tickets', 'pull', (pull) => withIdsIn(pull, 'reviewer'));
  await rewrite('incidents', 'threads', (threads) =>
    Object.fromEntries(Object.entries(threads).map(([owner, thread]) => [idOf(owner), thread])),
  );
}

/** Machines compared names without regard to case, so each name goes to whoever it admitted. */
async function tellMachinesApart(client: pg.ClientBase, { people, bySpelling }: History): Promise<void> {
  const meant = (name: string) =>
    (people.find((person) => person.listed && keyOf(person.name) === keyOf(name)) ?? bySpelling.get(name))?.id;
  const machines = await run<{
    name: string;
    owner: string | null;
    terms: { people?: string[] | string; approvers?: string[] } | null;
  }>(client, 'SELECT name, owner, terms FROM machines');
  for (const { name, owner, terms } of machines) {
    const named = [...(Array.isArray(terms?.people) ? terms.people : []), ...(terms?.approvers ?? [])];
    const known = named.flatMap((each) => (meant(each) ? [[keyOf(each), meant(each)] as const] : []));
    await run(client, 'UPDATE machines SET owner = $2, known_names = $3 WHERE name = $1', [
      name,
      owner && (meant(owner) ?? owner),
      JSON.stringify({ owner: owner ?? undefined, people: Object.fromEntries(known) }),
    ]);
  }
}

export async function giveIdsToPeople(client: pg.ClientBase): Promise<void> {
  const history = readHistory(await run<Version>(client, 'SELECT yaml, at FROM settings ORDER BY version'));
  await addPeople(client, history);
  await run(client, REPLACE_NAMES);
  await replaceInDocuments(client, history);
  await tellMachinesApart(client, history);
}
