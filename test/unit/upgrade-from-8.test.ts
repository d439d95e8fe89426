/** Rows as format 8 wrote them, in situations that the recorded database does not have. */
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import pg from 'pg';
import { isId } from '../../domain/ids.js';
import { nameOnMachine } from '../../domain/machines/names.js';
import { describeOutcomes, fateOf } from '../../domain/messages/outcomes.js';
import { readerAs } from '../../domain/people/access.js';
import { nameOf, personNamed } from '../../domain/people/people.js';
import { EVERYTHING } from '../../domain/people/reader.js';
import type { Settings } from '../../domain/settings/settings.js';
import { closingReportOf } from '../../domain/tickets/loop.js';
import { migrate } from '../../store/migrate.js';
import { createEmptyDatabase, type EmptyDatabase, openStore, serveEmbeddedDatabase } from '../support/store.js';

const settings = (day: number, people: string) => `('people: [${people}]', 'the API', '2026-01-0${day}')`;
const mandate = (trigger: string, author: string) =>
  `{"trigger":"${trigger}","author":"${author}","role":"member","origin":"requested"}`;
const REPORTED =
  '{"answers":[{"toolCall":"c1","text":"Reported.","closes":true}],"begun":true,"heard":"trg_bo","owed":["trg_bo"]}';
const PULL = '{"repo":"a/b","thread":"thr_team","open":true,"inReview":true,"reviewer":"Bo","failed":[]}';
const OUTCOME =
  'a candidate, because rule 1 matched (settings version 2); sent to the Router; would have said "no; wait", but policy p only observes';

/** id, status, waits_for, paused_by, budget, takeover, pull, loop */
const TICKETS = [
  `'tkt_answer', 'waiting', NULL, NULL, NULL, NULL, NULL, '${REPORTED}'`,
  `'tkt_review', 'waiting', NULL, NULL, NULL, NULL, '${PULL}', '${REPORTED}'`,
  `'tkt_machine', 'waiting', 'machine', NULL, NULL, NULL, NULL, '{"answers":[{"toolCall":"c1","call":"job_1"}],"begun":true}'`,
  `'tkt_budget', 'waiting', NULL, NULL, 'day', NULL, NULL, '{"answers":[]}'`,
  `'tkt_paused', 'waiting', NULL, 'Bo', NULL, NULL, NULL, '${REPORTED}'`,
  `'tkt_taken', 'waiting', NULL, 'Bo', NULL, '{"by":"Bo","at":"noon"}', NULL, '{"answers":[],"begun":true,"checkInAt":5,"checkIns":2}'`,
  `'tkt_woken', 'queued', NULL, NULL, NULL, NULL, '${PULL}', '{"answers":[],"begun":true,"rest":{"status":"waiting","unanswered":["trg_bo"]}}'`,
  String.raw`'tkt_closing', 'working', NULL, NULL, NULL, NULL, NULL, '{"answers":[],"begun":true,"closing":{"status":"done","text":"a\u0000b"}}'`,
];

const FORMAT_8 = String.raw`
INSERT INTO settings (yaml, source, at) VALUES
  ${settings(1, '{name: Bo}')},
  ${settings(2, '{name: ada, role: owner}, {name: Bo}, {name: cy}, {name: Di}')},
  ${settings(3, '{name: Ada, role: owner}, {name: Bo}, {name: Cy}')},
  ${settings(4, '{name: Ada, role: owner}, {name: Bo}')},
  ${settings(5, '{name: Ada, role: owner}, {name: Bo, slack: U1}, {name: Cy, slack: U1}')};
INSERT INTO threads (id, channel, key, chat) VALUES
  ('thr_ada', 'web', 'thr_ada', 'ada'), ('thr_bo', 'web', 'thr_bo', 'Bo'), ('thr_cy', 'web', 'thr_cy', 'cy'), ('thr_di', 'web', 'thr_di', 'Di'),
  ('thr_team', 'web', 'team', NULL), ('thr_watchdog', 'web', E'watchdog\nAda', 'Ada'), ('thr_meeting', 'calendar', 'Bo/uid', 'Bo'),
  ('thr_mail', 'email', 'agent@example.test/Bo/digest', 'Bo');
INSERT INTO triggers (id, thread, chat, channel, key, kind, event, author, role, text, images, outcome) VALUES
  ('trg_ada', 'thr_ada', 'ada', 'web', NULL, 'request', 'message', 'ada', 'owner', 'hers', '{}', NULL),
  ('trg_bo', 'thr_bo', 'Bo', 'web', E'person\nBo\nk1', 'request', 'message', 'Bo', 'member', 'his', '{}', 'a request, because it was addressed to the agent (settings version 2); stopped tkt_x'),
  ('trg_cy', 'thr_cy', 'cy', 'web', NULL, 'request', 'message', 'cy', 'member', 'the first Cy''s', '{}', NULL),
  ('trg_di', 'thr_di', 'Di', 'web', NULL, 'request', 'message', 'Di', 'member', 'gone', '{}', NULL),
  ('trg_guest', 'thr_team', NULL, 'web', E'bridge\nBo\nk1', 'candidate', 'message', 'Bo', 'guest', 'a bot', '{}', '${OUTCOME}');
UPDATE triggers SET policy = 'helper' WHERE id = 'trg_guest';
INSERT INTO tickets (id, status, waits_for, paused_by, budget, takeover, pull, loop, thread, author, mandate, speculative, goal) VALUES
  ${TICKETS.map((row) => `(${row}, 'thr_bo', 'Bo', '${mandate('trg_bo', 'Bo')}', false, 'his goal')`).join(',\n')};
INSERT INTO tokens (id, hash, kind, name, at) VALUES
  ${[
    ['person', 'ada', 2],
    ['person', 'Bo', 1],
    ['person', 'cy', 2],
    ['person', 'Cy', 5],
    ['session', '(owner)', 1],
    ['bridge', 'Bo', 1],
  ]
    .map(
      ([kind, name, day]) =>
        `('tok_${kind}_${name}', encode(sha256('${kind} ${name}'), 'hex'), '${kind}', '${name}', '2026-01-0${day} 12:00')`,
    )
    .join(',\n')};
INSERT INTO machines (name, owner, terms) VALUES ('early', 'owner', '{"workspaces":[],"labels":[],"people":["BO","@zed"]}');
INSERT INTO images (id, type, bytes) VALUES ('img_shot', 'image/png', '');
INSERT INTO calls (id, ticket, machine, kind, input, result) VALUES ('job_1', 'tkt_answer', 'early', 'read', '{}', '{"kind":"text","text":"","images":["img_shot"]}');
INSERT INTO audit (actor, event, subject, details) VALUES ('Bo', 'command asked for', 'job_1', '{"ticket":"tkt_answer","command":"his command"}');
INSERT INTO deliveries (recipient, trigger) VALUES ('router', 'trg_ada'), ('router', 'trg_bo'), ('candidates', 'trg_guest');
INSERT INTO approvals (id, job, ticket, machine, action, "where", threads, state, "expiresAt") VALUES
  ('apr_1', 'job_1', 'tkt_answer', 'early', '{}', 'server', '{thr_ada,thr_bo}', 'once', now());
INSERT INTO outbox (id, thread, chat, channel, text, state) VALUES
  ('msg_ada', 'thr_ada', 'ada', 'web', 'his command: approve apr_1', 'sent'), ('msg_bo', 'thr_bo', 'Bo', 'web', 'his command: deny apr_1', 'sent');
INSERT INTO memories (id, text, author, private_to) VALUES ('mem_kept', 'Likes tea.', 'Bo', 'Bo');
INSERT INTO entries (conversation, seq, entry) VALUES
  ('router', 0, '{"role":"user","cards":[{"id":"mem_kept","kind":"memory","text":"Likes tea."},{"id":"mem_gone","kind":"memory","text":"The code is 4711.","author":"Bo","source":null}]}');`;

describe.each([
  ['the database of the suites', createEmptyDatabase],
  ['the embedded database', serveEmbeddedDatabase],
])('on %s', (_name, create) => {
  let database: EmptyDatabase;
  let db: Awaited<ReturnType<typeof openStore>>;
  let now: Settings;
  const idOf = (name: string) => personNamed(now, name).id;
  const as = (name: string) => readerAs(personNamed(now, name));

  beforeAll(async () => {
    database = await create();
    const client = new pg.Client(database.url);
    await client.connect();
    await migrate(client, 8);
    await client.query(FORMAT_8);
    await client.end();
    db = await openStore(database.url);
    now = await db.read.settings.current();
  });

  afterAll(async () => {
    await db.close();
    await database.remove();
  });

  test("each person keeps their chat, gets back what a change of case had hidden, and has no namesake's", async () => {
    const chatOf = async (name: string) =>
      (await db.read.triggers.list({ reader: as(name), kind: 'request', limit: 9 })).map(({ text }) => text);
    expect([await chatOf('Ada'), await chatOf('Bo'), await chatOf('Cy')]).toEqual([['hers'], ['his'], []]);
    expect(await db.read.memories.list({ reader: as('Bo'), limit: 9 })).toMatchObject([
      { author: idOf('Bo'), privateTo: idOf('Bo') },
    ]);
    const authors = (await db.read.triggers.list({ reader: EVERYTHING, limit: 9 })).map(({ author }) => [
      isId('per', author),
      nameOf(now, author),
    ]);
    expect(authors).toEqual([
      [false, 'Bo'],
      [true, 'Di'],
      [true, 'Cy (former)'],
      [true, 'Bo'],
      [true, 'Ada'],
    ]);
    expect(now.operator).toBe(idOf('Ada'));
  });

  test("tokens go on as their holders', but not that of an earlier namesake", async () => {
    const holderOf = async (secret: string) => (await db.read.tokens.find(secret, 'person', 'session', 'bridge'))?.name;
    const secrets = ['person ada', 'person Bo', 'person cy', 'person Cy', 'session (owner)', 'bridge Bo'];
    expect(await Promise.all(secrets.map(holderOf))).toEqual([
      idOf('Ada'),
      idOf('Bo'),
      undefined,
      idOf('Cy'),
      idOf('Ada'),
      'Bo',
    ]);
  });

  test('the keys that kept a message from counting twice still do', async () => {
    const { threads, triggers } = db.read;
    expect([
      await triggers.withKey('web', `person\n${idOf('Bo')}\nk1`),
      await triggers.withKey('web', 'bridge\nBo\nk1'),
      await threads.withKey('web', `watchdog\n${idOf('Ada')}`),
      await threads.withKey('calendar', `${idOf('Bo')}/uid`),
      await threads.withKey('email', `agent@example.test/${idOf('Bo')}/digest`),
    ]).toMatchObject(['trg_bo', 'trg_guest', 'thr_watchdog', 'thr_meeting', 'thr_mail'].map((id) => ({ id })));
  });

  test('a machine that joined before its owner was named is hers, under the name that its daemon knows', async () => {
    const machine = await db.read.machines.get('early');
    expect(machine).toMatchObject({ owner: idOf('Ada'), people: [idOf('Bo'), '@zed'] });
    expect(nameOnMachine(machine, idOf('Ada'), now)).toBe('owner');
  });

  test('every kind of open Ticket has its phase, and its Worker its turn', async () => {
    const waiting = (reason: string, more = {}) => ({ status: 'waiting', for: reason, ...more });
    const bo = idOf('Bo');
    const tickets = (await db.read.tickets.list({ reader: as('Bo'), limit: 99 })).reverse();
    expect(tickets.map(({ phase, loop }) => [phase, loop.turn.state])).toEqual([
      [waiting('answer'), 'calling'],
      [waiting('review'), 'calling'],
      [waiting('machine'), 'calling'],
      [waiting('budget', { period: 'day' }), 'new'],
      [waiting('resume', { by: bo, idle: waiting('answer') }), 'calling'],
      [waiting('resume', { by: bo, takeover: { by: bo, at: 'noon' } }), 'sleeping'],
      [{ status: 'queued' }, 'calling'],
      [{ status: 'working' }, 'closing'],
    ]);
    expect(tickets[1]).toMatchObject({
      author: bo,
      chat: bo,
      mandate: { author: bo },
      pull: { reviewer: bo },
      loop: { requests: { heard: 'trg_bo', owed: ['trg_bo'] } },
    });
    expect(tickets[6]!.loop.woken).toEqual({ from: waiting('review'), unanswered: ['trg_bo'] });
    expect(closingReportOf(tickets[7]!.loop)?.text).toBe('a\0b');
  });

  test("a private Ticket's images and commands are private too", async () => {
    expect([await db.read.images.has('img_shot', as('Bo')), await db.read.images.has('img_shot', as('Ada'))]).toEqual([
      true,
      false,
    ]);
    expect(await db.read.audit.list(as('Ada'), undefined, 9)).toMatchObject([
      { actor: idOf('Bo'), details: { private: true } },
    ]);
  });

  test("what waited for the one Router waits for its own context's, and none of them has the old transcript", async () => {
    const { deliveries, transcripts } = db.read;
    const waiting = async (lane: string, context: string) =>
      (await deliveries.pending(lane, 9, context)).map(({ id }) => id);
    expect(await Promise.all(['', idOf('Ada'), idOf('Bo')].map((context) => waiting('router', context)))).toEqual([
      [],
      ['trg_ada'],
      ['trg_bo'],
    ]);
    expect(await waiting('candidates', '')).toEqual(['trg_guest']);
    expect((await transcripts.context('router')).entries).toEqual([]);
  });

  test("the command that an approver was shown of another's private Ticket is kept from the approver's models", async () => {
    expect(await db.read.messages.find('msg_ada', as('Ada'))).toMatchObject({
      forModels: expect.stringContaining('withheld'),
    });
    expect(await db.read.messages.find('msg_bo', as('Bo'))).toMatchObject({ forModels: null });
  });

  test('records keep their words, and can still be filtered', async () => {
    const [withheld, ...others] = await db.read.triggers.list({ reader: EVERYTHING, withheld: true, limit: 9 });
    expect([describeOutcomes(withheld!.outcomes), withheld!.outcomes.length, others]).toEqual([OUTCOME, 3, []]);
    expect(fateOf((await db.read.triggers.get('trg_bo')).outcomes, false)).toBe('obeyed');
  });

  test('what was forgotten before is kept from models', async () => {
    expect(await db.read.memories.forgotten()).toMatchObject([{ ids: ['mem_gone'], text: 'The code is 4711.' }]);
  });
});
