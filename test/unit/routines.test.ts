import { afterEach, expect, jest, test } from '@jest/globals';
import { cronFields } from '../../domain/routines/cron.js';
import { describeNext, nextTime, occurrenceAt, timingOf } from '../../domain/routines/routines.js';

const timezone = 'Europe/Berlin';

test.each([
  [{ cron: '0 9 * *' }, 'five fields'],
  [{ cron: '0 0 9 * * *' }, 'five fields'],
  [{ cron: '0 25 * * *' }, 'not valid'],
  [{ cron: '0 9 30 2 *' }, 'not valid'],
  [{ cron: 'H 9 * * *' }, 'cannot use H'],
  [{ cron: '0 9 15W * *' }, 'cannot use W'],
  [{ cron: '0 9 L-2 * *' }, 'L alone'],
  [{ cron: '0 9 * * L' }, '5L for its last Friday'],
  [{ cron: '0 9 * * 1#6' }, 'not valid'],
  [{ cron: '0 9 1-7 * MON' }, 'write MON#1'],
  [{ cron: '0 9 */2 * 1' }, 'both'],
  [{ cron: '0 9 L * 5' }, 'both'],
  [{ at: 'Friday' }, 'local date and time'],
  [{ at: '15:00' }, 'local date and time'],
  [{ at: '2030-02-30T09:00' }, 'local date and time'],
  [{ at: '9999-01-01T09:00' }, 'years away'],
  [{ at: `${'9'.repeat(40)}y` }, 'local date and time'],
  [{ at: '20m', cron: '* * * * *' }, 'either'],
  [{ at: '20m', timezone: 'Berlin' }, 'IANA'],
])('%j is refused', (given, reason) => {
  expect(() => timingOf({ timezone, ...given })).toThrow(reason);
});

test('names of days and months are understood, and Sunday is one day', () => {
  expect(timingOf({ cron: ' 0 9  * JUL THU ', timezone })).toMatchObject({ cron: '0 9 * JUL THU', timezone });
  expect(cronFields(timingOf({ cron: '0 9 * * Fri-Sun', timezone }).cron!).weekdays.sort()).toEqual([0, 5, 6]);
  expect(cronFields('*/30 9 * JUL 5-7')).toMatchObject({ minutes: [0, 30], hours: [9], months: [7] });
  expect(cronFields('0 9 * * 5-7').weekdays.sort()).toEqual([0, 5, 6]);
});

test('the hour that comes twice when summer time ends is one occurrence', () => {
  const at = (instant: string) => occurrenceAt({ cron: '30 2 * * *', timezone }, new Date(instant));
  expect([at('2027-10-31T00:30:00Z'), at('2027-10-31T01:30:00Z')]).toEqual(Array(2).fill('Sunday 2027-10-31 02:30'));
});

test('an hourly routine has an occurrence in each of those two hours', () => {
  const at = (instant: string) => occurrenceAt({ cron: '0 * * * *', timezone }, new Date(instant));
  expect(['00', '01', '02'].map((hour) => at(`2027-10-31T${hour}:00Z`))).toEqual([
    'Sunday 2027-10-31 02:00',
    'Sunday 2027-10-31 02:00, after the clocks went back',
    'Sunday 2027-10-31 03:00',
  ]);
});

test('a time that is skipped is an occurrence of its own, and only once it has come', () => {
  const at = (instant: string) => occurrenceAt({ cron: '30 2 * * *', timezone }, new Date(instant));
  expect([at('2027-03-28T01:29Z'), at('2027-03-28T01:30Z')]).toEqual([
    'Saturday 2027-03-27 02:30',
    'Sunday 2027-03-28 03:30',
  ]);
});

test.each([
  ['inside the hour into which 02:30 moves', '2027-03-28T01:10Z', '2027-03-28T01:30:00.000Z'],
  ['between the two 02:30s', '2027-10-31T01:10Z', '2027-11-01T01:30:00.000Z'],
])('the next 02:30, asked %s', (_, now, expected) => {
  expect(nextTime({ cron: '30 2 * * *', timezone }, new Date(now)).toISOString()).toBe(expected);
});

afterEach(() => void jest.useRealTimers());

test.each([
  ['2027-01-10', '2027-03-28T02:30', timezone, '03-28T01:30', '03:30 (Europe/Berlin)'],
  ['2027-01-10', '2027-10-31T02:30', timezone, '10-31T00:30', '02:30 (Europe/Berlin, before the clocks go back)'],
  ['2027-07-10', '2027-10-31 02:30', timezone, '10-31T00:30', '02:30 (Europe/Berlin, before the clocks go back)'],
  ['2027-10-31T00:40Z', '2027-10-31T02:30', timezone, '10-31T01:30', '02:30 (Europe/Berlin, after the clocks go back)'],
  ['2027-07-10', '2027-10-31T02:30+01:00', timezone, '10-31T01:30', '02:30 (Europe/Berlin, after the clocks go back)'],
  ['2027-10-31T00:50Z', '20m', timezone, '10-31T01:10', '02:10 (Europe/Berlin, after the clocks go back)'],
  ['2027-01-10', '2027-10-03T02:15', 'Australia/Lord_Howe', '10-02T15:45', '02:45 (Australia/Lord_Howe)'],
  ['2027-01-10', '2027-09-05T00:00', 'America/Santiago', '09-05T04:00', '01:00 (America/Santiago)'],
])('set on %s, a one-off at %s in %s', (now, at, zone, instant, confirmed) => {
  jest.useFakeTimers({ now: new Date(now) });
  const timing = timingOf({ at, timezone: zone });
  expect([timing.at, describeNext(timing).replace(/^\S+ \S+ /, '')]).toEqual([`2027-${instant}:00.000Z`, confirmed]);
});

test('all that were missed come to the newest', () => {
  expect(occurrenceAt({ cron: '0 9 * * 1-5', timezone }, new Date('2027-01-10T12:00Z'))).toBe(
    'Friday 2027-01-08 09:00',
  );
});

test('a delay may have several parts', () => {
  const before = Date.now();
  const minutes = (Date.parse(timingOf({ at: '1h 30m', timezone: 'UTC' }).at!) - before) / 60_000;
  expect(Math.round(minutes)).toBe(90);
});
