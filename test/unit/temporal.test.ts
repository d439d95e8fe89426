import { afterEach, describe, expect, test } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { nextMidnight } from '../../activities/timers.js';
import { callsSummary, stepSummary } from '../../domain/summaries.js';
import { newId } from '../../domain/ids.js';
import { SearchAttributes } from '../../runtime/search-attributes.js';
import { leaseNamespace } from '../support/shared.js';
import { startFront } from '../support/temporal-front.js';
import { ATTRIBUTES, fillWithKeywords, KEYWORD } from '../support/temporal.js';

describe('registering the search attributes', () => {
  const cleanUps: (() => unknown)[] = [];
  afterEach(async () => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  });

  function clientOf(address: string, namespace: string): Client {
    const connection = Connection.lazy({ address, interceptors: [] });
    cleanUps.push(() => connection.close());
    return new Client({ connection, namespace });
  }

  async function newNamespace() {
    const lease = await leaseNamespace();
    cleanUps.push(() => lease.release());
    const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace } = lease.env;
    const admin = clientOf(address, namespace);
    const { operatorService } = admin.connection as Connection;
    const add = (searchAttributes: Record<string, number>) =>
      operatorService.addSearchAttributes({ namespace, searchAttributes });
    const list = async () => (await operatorService.listSearchAttributes({ namespace })).customAttributes;

    /** A client behind a proxy that answers the calls that match with a gRPC status, as an authorizer does. */
    async function refused(refusal: { calls: RegExp; status: number }): Promise<Client> {
      const front = await startFront(address, {
        refusal: (headers) => (refusal.calls.test(headers[':path']!) ? refusal.status : undefined),
      });
      cleanUps.push(() => front.close());
      return clientOf(front.address, namespace);
    }
    return { admin, add, list, refused };
  }

  async function register(temporal: Client) {
    const notices: string[] = [];
    const attributes = new SearchAttributes(temporal, (notice) => notices.push(notice));
    await attributes.register();
    return { attributes, notices };
  }

  const ALL = Object.fromEntries(ATTRIBUTES.map((name) => [name, KEYWORD]));

  test('several Temporal workers that start at once add the missing ones, and say nothing', async () => {
    const { admin, add, list } = await newNamespace();
    await add({ TicketMachine: KEYWORD });
    for (const { attributes, notices } of await Promise.all([admin, admin, admin].map(register)))
      expect([attributes.usable(), notices]).toEqual([true, []]);
    expect(await list()).toEqual(ALL);
  });

  test.each([
    ['denies', 7],
    ['does not offer', 12],
  ])(
    "where Temporal %s the operator's calls, one notice is given, and attributes made by hand are used",
    async (_, status) => {
      const { add, refused } = await newNamespace();
      const { attributes, notices } = await register(await refused({ calls: /OperatorService/, status }));
      await attributes.register();
      expect([attributes.usable(), notices]).toEqual([false, [expect.stringContaining('(Request unauthorized.)')]]);
      await add(ALL);
      await attributes.register();
      expect([attributes.usable(), notices.length]).toEqual([true, 1]);
    },
  );

  test.each([
    ['a name has another type', { TicketOrigin: 3 }, 'TicketOrigin exists with another type'],
    ['the namespace has no room', undefined, 'Keyword'],
  ])('if %s, the notice says so', async (_, existing, why) => {
    const { admin, add } = await newNamespace();
    await (existing ? add(existing) : fillWithKeywords(admin));
    const { attributes, notices } = await register(admin);
    expect([attributes.usable(), notices]).toEqual([false, [expect.stringMatching(`\\(.*${why}.*\\)\\. Everything`)]]);
  });

  test.each([
    ['every call', /./],
    ["the operator's calls", /OperatorService/],
  ])('an outage of %s gets no notice, and changes nothing that was known', async (_, calls) => {
    const { refused } = await newNamespace();
    const outage = { calls, status: 14 };
    const { attributes, notices } = await register(await refused(outage));
    expect(attributes.usable()).toBe(false);
    outage.calls = /^$/;
    await attributes.register();
    outage.calls = calls;
    await attributes.register();
    expect([attributes.usable(), notices]).toEqual([true, []]);
  });
});

test.each([
  ['UTC', '2027-01-01T00:00:00.000Z', '2027-01-02T00:00:00.000Z'],
  ['UTC', '2027-01-01T23:59:59.999Z', '2027-01-02T00:00:00.000Z'],
  ['Asia/Kathmandu', '2027-01-01T18:14:00.000Z', '2027-01-01T18:15:00.000Z'],
  // These days have 23 and 25 hours.
  ['Europe/Berlin', '2024-03-30T23:00:00.000Z', '2024-03-31T22:00:00.000Z'],
  ['Europe/Berlin', '2024-10-26T22:00:00.000Z', '2024-10-27T23:00:00.000Z'],
  // Here the clocks skip midnight, repeat the hour before it, and repeat the hour after it.
  ['America/Santiago', '2024-09-07T12:00:00.000Z', '2024-09-08T04:00:00.000Z'],
  ['America/Santiago', '2024-09-08T12:00:00.000Z', '2024-09-09T03:00:00.000Z'],
  ['America/Santiago', '2024-04-06T12:00:00.000Z', '2024-04-07T04:00:00.000Z'],
  ['America/Havana', '2024-11-02T12:00:00.000Z', '2024-11-03T04:00:00.000Z'],
])('in %s, the day that holds %s ends at %s', (zone, now, midnight) => {
  expect(new Date(nextMidnight(zone, Date.parse(now))).toISOString()).toBe(midnight);
});

test('the longest summaries are within the 400 bytes that Temporal takes', () => {
  const calls = Array.from({ length: 1000 }, () => newId('call'));
  const ofCalls = callsSummary(calls, Object.fromEntries(calls.map((id) => [id, 'close'])));
  expect(ofCalls).toMatch(/ and 996 more$/);
  const ofStep = stepSummary(['call', 'restart', 'sweep', 'message', 'stop', 'status', 'slots']);
  for (const summary of [ofCalls, ofStep]) expect(Buffer.byteLength(summary)).toBeLessThan(350);
});
