import { expect, test } from '@jest/globals';
import { cronFields, occurrenceAt, timingOf } from '../../domain/routines.js';

const timezone = 'Europe/Berlin';

test.each([
  [{ cron: '0 9 * *' }, 'five fields'],
  [{ cron: '0 0 9 * * *' }, 'five fields'],
  [{ cron: '0 25 * * *' }, 'not valid'],
  [{ cron: '0 9 30 2 *' }, 'not valid'],
  [{ cron: '0 9 L * *' }, 'cannot use'],
  [{ cron: '0 9 * * 1#2' }, 'cannot use'],
  [{ cron: '0 9 1 * MON' }, 'both'],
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
  expect(timingOf({ cron: ' 0 9  * JUL THU ', timezone })).toEqual({ cron: '0 9 * JUL THU', timezone });
  expect(cronFields('*/30 9 * JUL 5-7')).toMatchObject({ minutes: [0, 30], hours: [9], months: [7] });
  expect(cronFields('0 9 * * 5-7').weekdays.sort()).toEqual([0, 5, 6]);
});

test('the hour that comes twice when summer time ends is one occurrence', () => {
  const at = (instant: string) => occurrenceAt({ cron: '30 2 * * *', timezone }, new Date(instant));
  expect([at('2027-10-31T00:30:00Z'), at('2027-10-31T01:30:00Z')]).toEqual(Array(2).fill('Sunday 2027-10-31 02:30'));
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
