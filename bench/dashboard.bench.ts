import { expect, test } from '@jest/globals';
import { NEW_LOOP } from '../domain/tickets/loop.js';
import { useAgent } from '../test/support/agent.js';
import { sees, useBrowser, visit } from '../test/support/browser.js';
import { withSql } from '../test/support/history.js';
import { printTimings, repeat, timeOf } from './report.js';

const agent = useAgent({ settings: { watchdog: { every: '1h' } } });
const browser = useBrowser(agent);

const TICKETS = 10_000;
const RUNS = 40;
const PAGE_LOADS = 10;

const idOf = (name: string) => `(SELECT id FROM people WHERE name = '${name}')`;

/** A hundred a day. A third are from Ada's chat, a third from Bo's, and a third from the team's Threads. */
const each = `FROM generate_series(1, ${TICKETS}) n, LATERAL (SELECT lpad(n::text, 12, '0') AS id, (ARRAY[${idOf('Ada')}, ${idOf('Bo')}, NULL])[n % 3 + 1] AS chat,
  (ARRAY[${idOf('Ada')}, ${idOf('Bo')}])[n % 3 % 2 + 1] AS who, now() - (${TICKETS} - n) * interval '864 s' AS at) row ORDER BY n`;
const HISTORY = [
  `INSERT INTO threads (id, channel, key, chat) SELECT 'thr_' || id, 'web', id, chat ${each}`,
  `INSERT INTO triggers (id, thread, chat, channel, kind, event, author, role, text, images, outcomes, at)
   SELECT 'trg_' || id, 'thr_' || id, chat, 'web', 'request', 'message', who, 'member', 'Please look into case ' || n, '{}', 
     jsonb_build_array(jsonb_build_object('kind', 'started', 'ticket', 'tkt_' || id)), at ${each}`,
  `INSERT INTO tickets (id, phase, thread, chat, author, mandate, speculative, goal, loop, result, report, summary, created_at, updated_at)
   SELECT 'tkt_' || id, CASE n % 50 WHEN 0 THEN '{"status": "waiting", "for": "answer"}' WHEN 1 THEN '{"status": "failed"}'
     WHEN 2 THEN '{"status": "stopped"}' ELSE '{"status": "done"}' END::jsonb, 'thr_' || id, chat, who,
     json_build_object('trigger', 'trg_' || id, 'author', who, 'role', 'member', 'origin', 'requested'), false, 'Look into case ' || n,
     '${JSON.stringify(NEW_LOOP)}', repeat('What was found. ', 20), 'trg_' || id, repeat('What was found. ', 25), at, at ${each}`,
  // As the embedded database does each hour.
  'VACUUM (ANALYZE)',
];

async function time(name: string, runs: number, run: () => Promise<unknown>) {
  printTimings(name, await repeat(runs, () => timeOf(run)));
}

test(`the dashboard's lists among ${TICKETS} Tickets`, async () => {
  for (const statement of HISTORY) await withSql(agent, statement);
  for (const path of [
    '/needs',
    '/board',
    '/board?q=case+777',
    '/board/done?limit=100&after=tkt_000000001000',
    '/triggers?limit=50',
    '/conversation?limit=50',
  ]) {
    await time(`GET /v1${path}`, RUNS, async () => expect(await agent.list(path)).not.toEqual([]));
  }

  const page = await browser.signIn();
  await visit(page, '/tickets');
  await time('Loading the board in Chromium', PAGE_LOADS, async () => {
    await page.reload({ waitUntil: 'commit' });
    await sees(page, `Look into case ${TICKETS - 1}`);
  });
  await browser.inspect(page, 'large-board');
  await visit(page, '/tickets?status=done');
  await sees(page, 'Show more');
  await browser.inspect(page, 'large-list');
}, 600_000);
