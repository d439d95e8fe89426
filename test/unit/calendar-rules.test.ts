/** Compares the reading of random rules with rrule, a port of Python's dateutil that shares no code with ours. */
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { DateTime } from 'luxon';
import rrule from 'rrule';
import { readCalendar } from '../../channels/calendar/events.js';
import { DAY_MS } from '../../domain/time.js';

const DAYS = ['MO', 'TU', 'WE', 'TH', 'FR', 'SA', 'SU'];
const day = fc.constantFrom(...DAYS);
const listOf = <T>(name: string, item: fc.Arbitrary<T>, maxLength: number) =>
  fc.uniqueArray(item, { minLength: 1, maxLength }).map((values) => `;${name}=${values.join()}`);
const maybe = (part: fc.Arbitrary<string>) => fc.oneof(fc.constant(''), part);
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((each) => each.join(''));
const upTo = (max: number) => fc.integer({ min: 1, max });

const weekdays = listOf('BYDAY', day, 5);
const nthWeekdays = listOf('BYDAY', joined(fc.constantFrom('1', '2', '4', '5', '-1', '-2'), day), 2);
const monthDays = listOf('BYMONTHDAY', fc.oneof(upTo(28), fc.constantFrom(28, 29, 30, 31, -1, -2)), 4);
const months = listOf('BYMONTH', upTo(12), 4);
const positions = maybe(listOf('BYSETPOS', fc.constantFrom(1, 2, -1, -2), 2));
/** Among few days, positions are kept simple: rrule wrongly finds a last but one where there is only one. */
const onePosition = maybe(listOf('BYSETPOS', fc.constantFrom(1, 2, -1), 1));
const inMonth = fc.oneof(fc.constant(''), nthWeekdays, joined(weekdays, positions), joined(monthDays, onePosition));

const rule = joined(
  fc.oneof(
    joined(fc.constant('FREQ=DAILY'), maybe(weekdays), maybe(months)),
    joined(fc.constant('FREQ=WEEKLY'), maybe(weekdays), maybe(months)),
    joined(fc.constant('FREQ=MONTHLY'), inMonth, maybe(months)),
    joined(fc.constant('FREQ=MONTHLY'), inMonth),
    joined(fc.constant('FREQ=YEARLY'), months, inMonth),
    joined(fc.constant('FREQ=YEARLY'), listOf('BYYEARDAY', fc.constantFrom(1, 60, 200, 366, -1), 3)),
    joined(fc.constant('FREQ=YEARLY'), listOf('BYWEEKNO', fc.integer({ min: 2, max: 51 }), 2), weekdays),
  ),
  maybe(upTo(4).map((interval) => `;INTERVAL=${interval}`)),
  maybe(day.map((first) => `;WKST=${first}`)),
);

const WITHIN = { start: Date.parse('2027-01-01'), end: Date.parse('2029-01-01') };
const written = (at: Date | number) => new Date(at).toISOString().replace(/[-:]|\.\d+Z/g, '');

/** The other library is given wall times as if they were UTC. */
const expand = (text: string, start: Date) => rrule.rrulestr(`DTSTART:${written(start)}Z\nRRULE:${text}`);

test('a rule gives the same days and times as in an independent library', async () => {
  let compared = 0;
  const property = fc.asyncProperty(
    rule,
    upTo(1500),
    fc.oneof(fc.constant({}), fc.record({ count: upTo(60) }), fc.record({ lasts: upTo(1500) })),
    fc.constantFrom('Europe/Berlin', 'America/Los_Angeles', 'Australia/Lord_Howe', 'all day'),
    async (text, days, { count, lasts }: { count?: number; lasts?: number }, zone) => {
      const allDay = zone === 'all day';
      // The other library does not count a start that is not on the rule, so the series starts on one that is.
      const near = new Date(Date.parse(`2024-06-01T${allDay ? '00' : '09'}:00Z`) + days * DAY_MS);
      const [start] = expand(`${text};UNTIL=${written(WITHIN.end)}Z`, near).all((_, index) => index < 1);
      fc.pre(start !== undefined);
      const until = lasts && written(start.getTime() + lasts * DAY_MS).slice(0, 8);
      const ending = count ? `;COUNT=${count}` : until ? `;UNTIL=${until}` : '';
      const expected = expand(`${text}${ending}${until ? 'T235959Z' : ''}`, start)
        .between(new Date(WITHIN.start), new Date(WITHIN.end - 1), true)
        .map(written);

      const reader = allDay ? 'Asia/Tokyo' : zone;
      const begins = allDay ? `VALUE=DATE:${written(start).slice(0, 8)}` : `TZID=${zone}:${written(start)}`;
      const local = (at: number) => DateTime.fromMillis(at, { zone: 'UTC' }).setZone(reader, { keepLocalTime: true });
      const { events, unreadable } = await readCalendar(
        `BEGIN:VEVENT\nUID:one\nDTSTART;${begins}\nRRULE:${text}${ending}\nEND:VEVENT`,
        reader,
        { start: local(WITHIN.start).toMillis(), end: local(WITHIN.end).toMillis() },
      );
      expect(unreadable).toEqual([]);
      const shown = events[0]!.occurrences.map(({ start }) => DateTime.fromMillis(start, { zone: reader }));
      expect(shown.map((each) => each.toFormat("yyyyMMdd'T'HHmmss"))).toEqual(expected);
      compared += expected.length;
    },
  );
  await fc.assert(property, { seed: 7400, numRuns: 200 });
  expect(compared).toBeGreaterThan(3000);
});
