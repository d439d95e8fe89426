/** Events in the forms that calendar programs write. The samples are made up, after the shapes of real exports. */
import { describe, expect, test } from '@jest/globals';
import { DateTime } from 'luxon';
import { replyToInvitation } from '../../channels/calendar/answer.js';
import { readCalendar } from '../../channels/calendar/events.js';

const YEAR = { start: Date.parse('2027-01-01T12:00Z'), end: Date.parse('2027-12-31T12:00Z') };
const BERLIN = 'Europe/Berlin';

/** Takes lines that are separated by " | ". */
const block = (name: string, lines: string) => [`BEGIN:${name}`, ...lines.split(' | '), `END:${name}`].join('\r\n');
const event = (lines: string, uid = 'one') => block('VEVENT', `UID:${uid} | ${lines}`);
const calendar = (...parts: string[]) => block('VCALENDAR', parts.join(' | '));

/** Each occurrence as "03-01" if it is all day, else as "03-01T09:00", on the reader's clock; with `ends`, also its end. */
async function read(ics: string, zone = BERLIN, ends = false): Promise<string> {
  const { events, unreadable } = await readCalendar(ics, zone, YEAR);
  expect(unreadable).toEqual([]);
  const show = (at: number, allDay: boolean) =>
    DateTime.fromMillis(at, { zone })
      .toFormat("MM-dd'T'HH:mm")
      .replace(allDay ? 'T00:00' : '', '');
  return events
    .filter(({ cancelled }) => !cancelled)
    .flatMap(({ occurrences, allDay }) =>
      occurrences.map(({ start, end }) => show(start, allDay) + (ends ? `/${show(end, allDay)}` : '')),
    )
    .sort()
    .join(' ');
}

const ALL_DAY = 'DTSTART;VALUE=DATE:20270301';
const AT_NINE = 'DTSTART;TZID=Europe/Berlin:20270301T090000';
const nineOn = (...days: string[]) => days.map((day) => `${day}T09:00`).join(' ');

describe('UNTIL', () => {
  test.each([
    ['a date', '20270303'],
    ["Exchange's midnight in Berlin", '20270302T230000Z'],
    ["Exchange's midnight in Los Angeles", '20270303T080000Z'],
    ["Exchange's midnight in Kolkata", '20270302T183000Z'],
    ["Exchange's midnight in Sydney", '20270302T130000Z'],
    ['midnight in UTC', '20270303T000000Z'],
    ['the last second in UTC', '20270303T235959Z'],
    ['the last minute in UTC', '20270303T235900Z'],
    ['the last second in Berlin', '20270303T225959Z'],
    ['the last second in Los Angeles', '20270304T075959Z'],
    ['a time without a zone', '20270303T230000'],
  ])('as %s ends an all-day series on 3 March, wherever it is read', async (_, until) => {
    for (const zone of [BERLIN, 'America/Los_Angeles', 'Asia/Tokyo'])
      expect(await read(event(`${ALL_DAY} | RRULE:FREQ=DAILY;UNTIL=${until}`), zone)).toBe('03-01 03-02 03-03');
  });

  test("New Zealand's midnight is told from Samoa's by the zone that the calendar defines", async () => {
    const zone = block('VTIMEZONE', `TZID:New Zealand Standard Time | ${block('STANDARD', 'TZOFFSETTO:+1200')}`);
    const series = event(`${ALL_DAY} | RRULE:FREQ=DAILY;UNTIL=20270302T110000Z`);
    expect(await read(calendar(zone, series))).toBe('03-01 03-02 03-03');
    expect(await read(series, 'Pacific/Pago_Pago')).toBe('03-01 03-02');
  });

  test.each([
    ['UNTIL=20270303', 3],
    ['UNTIL=20270303T080000Z', 3],
    ['UNTIL=20270303T075959Z', 2],
    ['UNTIL=20270303T090000', 3],
    ['UNTIL=20270303T083000', 2],
    ['UNTIL=20270303;COUNT=2', 2],
    ['UNTIL=20270303;COUNT=9', 3],
    ['UNTIL=20270303;COUNT=-1', 3],
    ['UNTIL=20270301T000000Z', 1],
    ['UNTIL=20270228T225959Z', 0],
  ])('%s leaves a daily meeting at nine %i days', async (end, days) => {
    const expected = nineOn(...['03-01', '03-02', '03-03'].slice(0, days));
    expect(await read(event(`${AT_NINE} | RRULE:FREQ=DAILY;${end}`))).toBe(expected);
  });

  test("as a date, it is a day in the event's zone", async () => {
    const late = 'DTSTART;TZID=America/Los_Angeles:20270301T200000 | RRULE:FREQ=DAILY;UNTIL=20270302';
    expect(await read(event(late))).toBe('03-02T05:00 03-03T05:00');
  });
});

test.each([
  ['0130', 'FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1;COUNT=3', '01-30 02-28 03-30'],
  ['0131', 'FREQ=MONTHLY;BYDAY=SU,MO,TU,WE,TH,FR,SA;BYSETPOS=-1;COUNT=3', '01-31 02-28 03-31'],
  ['0129', 'FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;COUNT=3', '01-29 02-26 03-31'],
  ['0112', 'FREQ=MONTHLY;INTERVAL=2;BYDAY=TU;BYSETPOS=2;COUNT=3', '01-12 03-09 05-11'],
  ['0509', 'FREQ=YEARLY;BYDAY=SU;BYMONTH=5;BYSETPOS=2', '05-09'],
  ['0305', 'FREQ=WEEKLY;BYDAY=MO,WE,FR;BYSETPOS=-1;COUNT=2', '03-05 03-12'],
  ['0129', 'FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;UNTIL=20270315', '01-29 02-26'],
  ['0131', 'FREQ=MONTHLY;COUNT=3', '01-31 03-31 05-31'],
  ['0131', 'RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=BACKWARD;COUNT=3', '01-31 02-28 03-31'],
  ['0310', 'RSCALE=CHINESE;FREQ=MONTHLY;COUNT=2', '03-10 04-09'],
  ['0305', 'FREQ=YEARLY;BYMONTHDAY=5', '03-05'],
  ['0302', 'FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;WKST=SU;COUNT=3', '03-02 03-14 03-16'],
  ['0302', 'FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;WKST=MO;COUNT=3', '03-02 03-07 03-16'],
  ['0301', 'FREQ=WEEKLY;BYDAY=WE;COUNT=3', '03-01 03-03 03-10'],
  ['0301', 'FREQ=WEEKLY;BYDAY=WE;COUNT=1', '03-01'],
  ['0301', 'FREQ=WEEKLY;BYDAY=MO, TU;COUNT=2;', '03-01 03-02'],
  ['0301', 'freq=daily;count=2;interval=0;byday=;x-evolution-enddate=20270302', '03-01 03-02'],
  ['0301', 'FREQ=DAILY;COUNT=2;BYHOUR=9,10', '03-01 03-02'],
  ['0301', 'FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30', '03-01'],
  ['0301', '', '03-01'],
])('from %s, RRULE:%s', async (day, rule, expected) => {
  expect(await read(event(`DTSTART;VALUE=DATE:2027${day} | RRULE:${rule}`))).toBe(expected);
});

test.each([
  ['DTSTART:20270301', '03-01/03-02'],
  ['DTSTART:20270301 | DTEND:20270301 | RRULE: | EXDATE: | RDATE: | RECURRENCE-ID:', '03-01/03-02'],
  ['DTSTART:20270301 | DTEND:20270303', '03-01/03-03'],
  ['DTSTART:2027-03-01 | DTEND: | DURATION:P1W', '03-01/03-08'],
  ['DTSTART;TZID=Asia/Tokyo:20270301', '03-01/03-02'],
  ['DTSTART;VALUE=DATE:20270301T000000 | DTEND:20270302T235959', '03-01/03-03'],
  ['DTSTART;VALUE=DATE:20270328 | DURATION:PT24H', '03-28/03-29'],
  [
    'DTSTART;TZID=Tokyo Standard Time:20270301T000000 | DTEND;TZID=Tokyo Standard Time:20270302T000000 | X-MICROSOFT-CDO-ALLDAYEVENT:TRUE',
    '03-01/03-02',
  ],
  ['DTSTART:20270301T050000Z | DTEND:20270302T050000Z | X-MICROSOFT-CDO-ALLDAYEVENT:TRUE', '03-01/03-02'],
  ['DTSTART:20270301T0900 | DTEND:2027-03-01T09:00:00Z', '03-01T09:00/03-01T10:00'],
  ['dtstart;value=date-time:20270301t090000+0200  | duration:+PT90M', '03-01T08:00/03-01T09:30'],
  ['DTSTART;TZID=Europe/London:20270301T090000 | DTEND:20270301T100000', '03-01T10:00/03-01T11:00'],
  ['DTSTART;TZID=Europe/Berlin:20270327T090000 | DURATION:P1DT1H', '03-27T09:00/03-28T10:00'],
  [`${AT_NINE} | DTEND:20270301T070000Z`, '03-01T09:00/03-01T09:00'],
  [`${AT_NINE} | RDATE;VALUE=PERIOD:20270302T100000Z/PT2H`, '03-01T09:00/03-01T09:00 03-02T11:00/03-02T13:00'],
  [`${AT_NINE} | DURATION:PT1H | RDATE:20270305Z`, '03-01T09:00/03-01T10:00 03-05T09:00/03-05T10:00'],
  ['DTSTART:19510301 | RRULE:FREQ=YEARLY', '03-01/03-02'],
  ['DTSTART:16040301 | RRULE:FREQ=YEARLY', '03-01/03-02'],
  ['DTSTART:20261220 | DTEND:20270105 | RRULE:FREQ=YEARLY', '12-20/01-05 12-20/01-05'],
  [`${block('VALARM', 'UID:alarm | DURATION:PT5M')} | ${AT_NINE}`, '03-01T09:00/03-01T09:00'],
  [`X-APPLE-STRUCTURED-LOCATION;X-TITLE="Main St | Berlin":geo:52,13 | ${AT_NINE}`, '03-01T09:00/03-01T09:00'],
  [`DESCRIPTION:one | two | ATTENDEE;CN="Bo:mailto:b@x.test | DTSTAMP:0 | ${AT_NINE}`, '03-01T09:00/03-01T09:00'],
])('%s', async (lines, expected) => {
  expect(await read(event(lines), BERLIN, true)).toBe(expected);
});

describe('an occurrence is named', () => {
  const DAILY = 'RRULE:FREQ=DAILY;COUNT=3';

  test.each([
    ';VALUE=DATE:20270302',
    ':20270302',
    ':20270302T000000',
    ':20270302T000000Z',
    ':20270301T230000Z',
    ';TZID=Tokyo Standard Time:20270302T000000',
    ';TZID=Pacific Standard Time:20270302T000000',
  ])('in an all-day series by %s', async (id) => {
    for (const zone of [BERLIN, 'America/New_York']) {
      expect(await read(event(`${ALL_DAY} | ${DAILY} | EXDATE${id}`), zone)).toBe('03-01 03-03');
      const moved = event(`RECURRENCE-ID${id} | DTSTART;VALUE=DATE:20270305`);
      expect(await read(calendar(moved, event(`${ALL_DAY} | ${DAILY}`)), zone)).toBe('03-01 03-03 03-05');
    }
  });

  test.each([
    ';TZID=Europe/Berlin:20270302T090000',
    ';TZID=Europe/London:20270302T080000',
    ':20270302T080000Z',
    ':20270302T090000',
    ';VALUE=DATE:20270302',
    ':20270302',
    ';TZID=W. Europe Standard Time:20270302T000000',
  ])('in a timed series by %s', async (id) => {
    expect(await read(event(`${AT_NINE} | ${DAILY} | EXDATE${id}`), 'UTC')).toBe('03-01T08:00 03-03T08:00');
    const moved = event(`RECURRENCE-ID${id} | DTSTART:20270305T120000Z`);
    expect(await read(calendar(event(`${AT_NINE} | ${DAILY}`), moved), 'UTC')).toBe(
      '03-01T08:00 03-03T08:00 03-05T12:00',
    );
  });

  test.each([
    [';TZID=Europe/Berlin:20270302T090000', ';TZID=Europe/Berlin:20270302T090000'],
    [':20270302T080000Z', ':20270302T080000Z'],
    [':20270302', ';VALUE=DATE:20270302'],
  ])('in an answer as it was in the invitation: %s', async (given, answered) => {
    const { events } = await readCalendar(event(`RECURRENCE-ID${given} | ${AT_NINE}`), BERLIN, YEAR);
    const meeting = { uid: 'one', sequence: 0, occurrence: events[0]!.occurrenceId, organizer: 'eve@x.test', when: '' };
    const reply = replyToInvitation({ ...meeting, response: 'accept' }, 'ada@x.test', new Date());
    expect(reply).toContain(`\r\nRECURRENCE-ID${answered}\r\n`);
  });
});

describe('a changed occurrence', () => {
  const WEEKLY = 'RRULE:FREQ=WEEKLY;COUNT=3';
  const SECOND = 'RECURRENCE-ID:20270308T080000Z | DTSTART;TZID=Europe/Berlin:20270309T090000';

  test.each([
    ['that repeats the rule', WEEKLY, `${SECOND} | ${WEEKLY}`, ['03-01', '03-09', '03-15']],
    [
      'that repeats the added and excluded dates',
      `${WEEKLY} | RDATE:20270320T080000Z | EXDATE:20270309T080000Z`,
      `${SECOND} | RDATE:20270320T080000Z | EXDATE:20270309T080000Z`,
      ['03-01', '03-09', '03-15', '03-20'],
    ],
    ['that is also excluded', `${WEEKLY} | EXDATE:20270308T080000Z`, SECOND, ['03-01', '03-09', '03-15']],
    ['that was deleted later', `${WEEKLY} | EXDATE:20270308T080000Z | SEQUENCE:1`, SECOND, ['03-01', '03-15']],
    ['whose series was cut short later', 'RRULE:FREQ=WEEKLY;UNTIL=20270307 | SEQUENCE:1', SECOND, ['03-01']],
    [
      'that was added after the rule ended',
      'RRULE:FREQ=WEEKLY;UNTIL=20270307 | RDATE:20270308T080000Z | SEQUENCE:1',
      SECOND,
      ['03-01', '03-09'],
    ],
    ['whose series is cancelled', `${WEEKLY} | STATUS:CANCELLED`, SECOND, []],
  ])('%s', async (_, series, change, days) => {
    expect(await read(calendar(event(change), event(`${AT_NINE} | ${series}`)))).toBe(nineOn(...days));
  });

  test('without its series is one meeting', async () => {
    expect(await read(event(`${SECOND} | ${WEEKLY}`))).toBe(nineOn('03-09'));
  });

  test('with THISANDFUTURE moves the later ones too, up to the next such change', async () => {
    const from = (day: string) => `RECURRENCE-ID;RANGE=THISANDFUTURE;TZID=Europe/Berlin:2027${day}T090000`;
    const ics = calendar(
      event(`${AT_NINE} | RRULE:FREQ=WEEKLY`),
      event(`${from('0308')} | DTSTART;TZID=Europe/Berlin:20270309T140000 | RRULE:FREQ=WEEKLY`),
      event('RECURRENCE-ID:20270315T080000Z | DTSTART:20270315T060000Z'),
      event(`${from('0405')} | DTSTART;TZID=Europe/Berlin:20270405T090000 | STATUS:CANCELLED`),
    );
    expect(await read(ics)).toBe('03-01T09:00 03-09T14:00 03-15T07:00 03-23T14:00 03-30T14:00');
  });

  test('with THISANDFUTURE and a rule of its own goes by that rule', async () => {
    const change = `${SECOND.replace(':', ';RANGE=THISANDFUTURE:')} | RRULE:FREQ=DAILY;COUNT=2`;
    expect(await read(calendar(event(`${AT_NINE} | ${WEEKLY}`), event(change)))).toBe(
      nineOn('03-01', '03-09', '03-10'),
    );
  });
});

describe('zones', () => {
  const observance = (name: string, from: string, to: string, month: number) =>
    block(
      name,
      `DTSTART:16010101T020000 | TZOFFSETFROM:${from} | TZOFFSETTO:${to} | RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=${month}`,
    );
  const defined = (id: string, winter: string, summer: string) =>
    block(
      'VTIMEZONE',
      `TZID:${id} | ${observance('STANDARD', summer, winter, 10)} | ${observance('DAYLIGHT', winter, summer, 3)}`,
    );
  const twice = (id: string, uid?: string) =>
    event(`DTSTART;TZID=${id}:20270301T090000 | RRULE:FREQ=MONTHLY;INTERVAL=4;COUNT=2`, uid);

  test.each([
    ['"(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna"', '08:00', '07:00'],
    ['(UTC+01:00) Amsterdam, Berlin', '08:00', '07:00'],
    ['"(UTC-05:00) Eastern Time (US & Canada)"', '14:00', '13:00'],
    ['/freeassociation.sourceforge.net/Tzfile/America/Argentina/Buenos_Aires', '12:00', '12:00'],
    ['"tzone://Microsoft/Utc"', '09:00', '09:00'],
    ['GMT+0530', '03:30', '03:30'],
    ['"(GMT +00:00)"', '09:00', '08:00'],
    ['europe/berlin', '08:00', '07:00'],
    ['Customized Time Zone', '06:00', '05:00'],
    ['IST', '09:00', '08:00'],
  ])('nine in TZID=%s', async (id, winter, summer) => {
    const ics = calendar(
      defined('Customized Time Zone', '+0300', '+0400'),
      defined('IST', '+0000', '+0100'),
      twice(id),
    );
    const { events } = await readCalendar(ics, 'Europe/London', YEAR);
    expect(events[0]!.occurrences.map(({ start }) => new Date(start).toISOString().slice(11, 16))).toEqual([
      winter,
      summer,
    ]);
  });

  test("each of a CalDAV server's objects has definitions of its own", async () => {
    const objects = [
      calendar(defined('Custom', '+0300', '+0300'), twice('Custom', 'a')),
      calendar(twice('Custom', 'b'), defined('Custom', '-0300', '-0300')),
    ];
    expect(await read(objects.join('\n'), 'UTC')).toBe('03-01T06:00 03-01T12:00 07-01T06:00 07-01T12:00');
  });

  test("a time without a zone is in the calendar's, but a date stays a date", async () => {
    const ics = calendar('X-WR-TIMEZONE:America/New_York', event('DTSTART:20270301T090000'), event(ALL_DAY, 'b'));
    expect(await read(ics)).toBe('03-01 03-01T15:00');
  });

  test('a meeting in a skipped hour moves on, and one in a repeated hour is in the first', async () => {
    const nightly = (day: string) => event(`DTSTART;TZID=Europe/Berlin:2027${day}T023000 | RRULE:FREQ=DAILY;COUNT=3`);
    expect(await read(nightly('0327'), 'UTC')).toBe('03-27T01:30 03-28T01:30 03-29T00:30');
    expect(await read(nightly('1030'), 'UTC')).toBe('10-30T00:30 10-31T00:30 11-01T01:30');
  });
});

describe('a file', () => {
  const ics = calendar(
    event(`${AT_NINE} | RRULE:FREQ=DAI\r\n LY;COUNT=3 | EXRULE:FREQ=WEEKLY;BYDAY=TU`),
    event(ALL_DAY, 'b'),
  );

  test.each<[string, string]>([
    ['with LF', ics.replaceAll('\r', '')],
    ['with CR', ics.replaceAll('\n', '')],
    ['with CR CR LF', ics.replaceAll('\r', '\r\r')],
    ['with a byte-order mark', `\uFEFF${ics}`],
    ['with blanks at the ends of lines', ics.replace(/\r\n(?! )/g, ' \r\n')],
    ['that lacks an END', ics.replace('END:VEVENT\r\n', '')],
    ['whose events share one UID', ics.replace('UID:b', 'UID:one')],
    ['whose events have no UID', ics.replace(/UID:.*\r\n/g, '')],
  ])('%s reads the same', async (_, text) => {
    expect(await read(text)).toBe(`03-01 ${nineOn('03-01', '03-03')}`);
  });
});

describe('bounds', () => {
  test.each([
    ['SUMMARY:no start', 'it has no start'],
    ['DTSTART:20270230T090000Z', '"20270230T090000Z" is no date or time'],
    [`${AT_NINE} | EXDATE:tomorrow`, '"tomorrow" is no date or time'],
    [`${AT_NINE} | DURATION:an hour`, '"an hour" is no duration'],
    ['DTSTART;TZID="Europe/Berlin:20270301T090000', 'is not iCalendar'],
    [`${AT_NINE} | RRULE:FREQ=WEEKLY;UNTL=20270401`, 'UNTL'],
    [`${AT_NINE} | RRULE:FREQ=FORTNIGHTLY`, 'RRULE.FREQ'],
    [`${AT_NINE} | RRULE:FREQ=MONTHLY;BYMONTHDAY=32`, 'RRULE.BYMONTHDAY'],
    [`${AT_NINE} | RRULE:FREQ=WEEKLY;BYDAY=MONDAY`, 'RRULE.BYDAY'],
  ])('%s is reported, and costs no other event', async (lines, why) => {
    const { events, unreadable } = await readCalendar(calendar(event(lines, 'bad'), event(ALL_DAY)), BERLIN, YEAR);
    expect(events.map(({ uid }) => uid)).toEqual(['one']);
    expect(unreadable).toEqual([{ uid: 'bad', why: expect.stringContaining(why) }]);
  });

  test.each([
    ['FREQ=SECONDLY', 1000],
    ['FREQ=MINUTELY', 1000],
    ['FREQ=HOURLY;BYDAY=MO,TU,WE,TH,FR', 1000],
    ['FREQ=SECONDLY;COUNT=5', 0],
    ['FREQ=DAILY;COUNT=999999', 364],
    ['FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR', 260],
  ])('%s since 1990 has %i occurrences in a year', async (rule, count) => {
    const { events } = await readCalendar(event(`DTSTART:19900101T090000Z | RRULE:${rule}`), BERLIN, YEAR);
    expect(events[0]!.occurrences).toHaveLength(count);
  });

  test('a rule with more times than can be gone through is reported', async () => {
    const sixty = [...Array(60).keys()];
    const rule = `FREQ=DAILY;BYHOUR=${sixty.slice(0, 24).join()};BYMINUTE=${sixty.join()};BYSECOND=${sixty.join()}`;
    const { unreadable } = await readCalendar(event(`${AT_NINE} | RRULE:${rule}`), BERLIN, YEAR);
    expect(unreadable).toEqual([{ uid: 'one', why: 'its repetition takes too long to work out' }]);
  });

  test('the events that are left when a reading is ended are reported', async () => {
    const ending = new AbortController();
    const reading = readCalendar(calendar(event(ALL_DAY), event(AT_NINE, 'two')), BERLIN, YEAR, ending.signal);
    ending.abort();
    expect(await reading).toMatchObject({
      events: [{ uid: 'one' }],
      unreadable: [{ uid: 'two', why: 'the events before it took too long to work out' }],
    });
  });
});
