import { beforeEach, expect, test } from '@jest/globals';
import { assessFailure } from '../../activities/conversation/failures.js';
import { callAndRecord } from '../../activities/conversation/record.js';
import { withFallback } from '../../activities/model/fallback.js';
import { parseSettings } from '../../domain/settings/settings.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { asActivity } from '../support/activity.js';
import { useModelClient } from '../support/model-client.js';
import type { Ask } from '../support/model.js';
import { useStore } from '../support/store.js';
import { until } from '../support/wait.js';

const { db, sql, wakeups } = await useStore();
const client = useModelClient();
beforeEach(async () => {
  await sql('DELETE FROM outages');
  wakeups.length = 0;
});

const answer = (ask: Ask) => ask.reply('Hello.');
const limit =
  (seconds: number, status = 429, message = 'Slow down') =>
  (ask: Ask) =>
    ask.fail(status, { message }, { 'retry-after': String(seconds) });

function call(respond: (ask: Ask) => void, changes: Partial<Endpoint> = {}, role = 'router') {
  const endpoint = client.endpoint(changes);
  const caller = { role, conversation: role, account: { speculative: false } };
  return callAndRecord(db, caller, endpoint, parseSettings(''), () => client.call(respond, { endpoint }));
}

const failureOf = (work: Promise<unknown>) => work.catch((error: unknown) => error);
const setbackOf = (error: unknown) => asActivity(() => Promise.resolve(assessFailure(error, 'router')));
/** Matches a wait of so many seconds, less the time that the test has taken. */
const within = (seconds: number) => expect.closeTo(seconds * 1000 - 25_000, -4.7);

async function letPass(seconds: number): Promise<void> {
  await sql(`UPDATE outages SET "lapsesAt" = "lapsesAt" - $1::interval, "failedAt" = "failedAt" - $1::interval`, [
    `${seconds} s`,
  ]);
}

test.each([
  [429, 'Slow down'],
  [429, 'insufficient_quota'],
  [503, 'Overloaded'],
  [500, 'Oops'],
])('after %i "%s" with a Retry-After, no role calls before that time', async (status, message) => {
  await expect(call(limit(600, status, message))).rejects.toThrow(message);
  await letPass(300);
  for (const role of ['router', 'worker', 'watchdog']) {
    // Work that was never sent is no suspect.
    expect(await setbackOf(await failureOf(call(answer, {}, role)))).toEqual({
      problem: { en: expect.stringContaining(message), zh: expect.stringContaining(message) },
      final: false,
      suspect: false,
      retryAfterMs: within(300),
    });
  }
  expect(client.server.asks).toHaveLength(1);
  expect(await db.read.outages.current()).toMatchObject([{ model: expect.stringMatching(/^scripted at /) }]);

  await letPass(300);
  await call(answer);
  expect(await db.read.outages.current()).toEqual([]);
});

test('a server that asks to wait is not tried by another API', async () => {
  await expect(call(limit(600, 502), { model: 'gpt-5.5' })).rejects.toThrow('Slow down');
  expect(client.server.asks).toHaveLength(1);
});

test('another model or another key is called at once', async () => {
  await failureOf(call(limit(600)));
  await call(answer, { model: 'other' });
  await expect(call(answer, { apiKey: 'another-key' })).rejects.toThrow('refused the model key');
  await expect(call(answer)).rejects.toThrow('Slow down');
});

test.each([
  ['succeeds', answer],
  ['fails', (ask: Ask) => ask.fail(503, { message: 'Overloaded' })],
  ['is told a shorter time', limit(1)],
])('a call that was under way does not end the wait when it %s', async (_name, respond) => {
  const earlier = failureOf(call(() => {}));
  const held = await until('the earlier call', () => client.server.asks[0]);
  await failureOf(call(limit(600)));
  respond(held);
  await earlier;
  expect(await failureOf(call(answer))).toMatchObject({ retryAfterMs: within(600) });
});

test('a fallback stands in, and if it must wait too, the work waits for whichever is first', async () => {
  // Each call has an endpoint of its own, as another process would.
  const withOther = (respond: (ask: Ask) => void) =>
    withFallback(client.endpoint({ fallback: client.endpoint({ model: 'other' }) }), 1, (to) => call(respond, to));
  await failureOf(call(limit(600)));
  await withOther(answer);
  expect(await setbackOf(await failureOf(withOther(limit(3000))))).toMatchObject({ retryAfterMs: within(600) });
  expect(client.server.asks.map(({ body }) => body.model)).toEqual(['scripted', 'other', 'other']);
});

test('the end of a long wait wakes the work once, and that of a short one does not', async () => {
  await failureOf(call(limit(600)));
  await failureOf(call(limit(5), { model: 'other' }));
  await letPass(5);
  await db.read.outages.endWaits();
  expect(wakeups).toEqual([]);
  await letPass(600);
  await db.read.outages.endWaits();
  await db.read.outages.endWaits();
  expect(wakeups).toEqual([{ space: '', workflow: 'sweep', reason: 'restart' }]);
});
